import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('search', 'SearchCluster');
const { operator } = project;
const search = project.object('catalog');
const image = operator.image.replace('v1.4.2', 'v1.5.0');
const output = [
  'panic: runtime error: invalid memory address or nil pointer dereference',
  'goroutine 1 [running]:',
  'main.main()',
  '\t/workspace/cmd/main.go:88 +0x5c4',
];

/** An upgrade brings a version that panics at start. */
export const crashLoop = defineScenario({
  name: 'crash-loop',
  crds: project.crds,
  sibling: project.sibling('Analyzer'),
  install: (cluster) => project.install(cluster, search),
  async trigger(cluster) {
    cluster.kubelet.images.set(image, { state: 'crashing', output });
    await operator.rollOut(cluster, { image });
    await operator.silent(cluster);
    await operator.hasPod(cluster, 'CrashLoopBackOff');
    await cluster.delete(search);
  },
  expected: [{ code: 'controller-down', objects: [search], mentions: ['search-system', 'CrashLoopBackOff'] }],
  targets: [search],
});
