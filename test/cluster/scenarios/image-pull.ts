import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('certs', 'Issuer', { name: 'manager', elects: false });
const { operator } = project;
const issuer = project.object('internal');
const image = operator.image.replace('v1.4.2', 'v1.4.3-typo');

export const imagePull = defineScenario({
  name: 'image-pull',
  crds: project.crds,
  sibling: project.sibling('Bundle'),
  install: (cluster) => project.install(cluster, issuer),
  async trigger(cluster) {
    cluster.kubelet.images.set(image, { state: 'unpullable' });
    await operator.rollOut(cluster, { image });
    await operator.silent(cluster);
    await operator.hasPod(cluster, 'ImagePullBackOff');
    await cluster.delete(issuer);
  },
  expected: [{ code: 'controller-down', objects: [issuer], mentions: ['certs-system', 'ImagePullBackOff'] }],
  targets: [issuer],
});
