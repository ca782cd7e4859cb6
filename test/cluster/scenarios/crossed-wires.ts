import { configMap } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const kiln = customType('pottery.example.com', 'Kiln');
const recipe = configMap('pottery', 'glaze-recipe', { metadata: { finalizers: ['example.net/archive'] } });

// These log lines have no field that identifies their object.
function coolDown({ metadata }, { log }) {
  log({ message: `${metadata.name} is waiting for ConfigMap pottery/glaze-recipe to be deleted` });
  return false;
}

function unmount({ spec }) {
  if (spec.jammed) throw new Error('the wheel head is jammed');
  return false;
}

const project = sampleProject('pottery', 'Wheel', {
  logShape: 'klog',
  args: ['--glaze-class=matte'],
  controller: { cleanup: unmount, reports: ['condition'] },
  controllers: [{ type: kiln, finalizer: 'pottery.example.com/cool-down', cleanup: coolDown }],
});
const waiting = kiln.named('kiln-1', 'pottery');
const jammed = project.object('kick', { clayClassName: 'stoneware', jammed: true });
const bystander = project.object('electric', { clayClassName: 'porcelain' });

/** A log line about a Kiln must not be read as a wait of a Wheel, nor --glaze-class as a filter on `clayClassName`. */
export const crossedWires = defineScenario({
  name: 'crossed-wires',
  crds: [...project.crds, kiln.crd],
  async install(cluster) {
    await project.install(cluster, waiting, jammed, bystander);
    await cluster.apply(recipe);
  },
  async trigger(cluster) {
    for (const object of [recipe, waiting, jammed, bystander]) await cluster.delete(object);
    await project.operator.logged(cluster, 'glaze-recipe');
    await cluster.waitCondition(jammed, 'Ready', 'False');
  },
  expected: [
    { code: 'controller-missing', confidence: 'possible', objects: [waiting, recipe] },
    { code: 'controller-error', objects: [jammed], mentions: ['jammed'] },
  ],
  twins: [bystander],
  targets: [waiting, jammed],
});
