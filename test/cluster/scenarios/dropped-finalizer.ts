import { customType } from '../manifests/custom-type.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { sleep } from '../wait.ts';

const plot = customType('garden.example.com', 'Plot');
const controllers = [{ type: plot, finalizer: 'garden.example.com/plot', cleanup: () => false }];
const before = sampleProject('garden', 'Trellis', { controllers });
const after = sampleProject('garden', 'Trellis', {
  version: 'v2.0.0',
  controller: { finalizer: undefined },
  controllers,
});
const old = before.object('east-wall');
const [oldPlot, newPlot] = [plot.named('herbs', 'garden'), plot.named('roses', 'garden')];

/** After an upgrade, new objects of one kind get no finalizer. New objects of the twin's kind still get one. */
export const droppedFinalizer = defineScenario({
  name: 'dropped-finalizer',
  crds: [...before.crds, plot.crd],
  async install(cluster) {
    await before.install(cluster, old, oldPlot);
    // Timestamps have whole seconds.
    await sleep(1000);
    await after.install(cluster);
    await after.operator.rolledOut(cluster);
    await cluster.apply(after.object('arbour'));
    await after.install(cluster, newPlot);
  },
  async trigger(cluster) {
    await cluster.delete(old);
    await cluster.delete(oldPlot);
  },
  expected: [{ code: 'controller-ignoring', objects: [old], mentions: ['retired', before.finalizer] }],
  twins: [oldPlot],
  targets: [old],
});
