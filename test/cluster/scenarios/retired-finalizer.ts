import { createManaged } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const retired = 'finalizer.vault.example.com';
const before = sampleProject('vault', 'Keyring', { finalizer: retired });
const after = sampleProject('vault', 'Keyring', { version: 'v2.0.0' });
const old = before.object('signing');
const recent = after.object('encryption', slowly);
const untouched = after.object('transport');

/** An upgrade renamed the finalizer. The new version adds and removes only the new name. */
export const retiredFinalizer = defineScenario({
  name: 'retired-finalizer',
  crds: before.crds,
  async install(cluster) {
    await before.install(cluster, old);
    await after.install(cluster);
    await after.operator.rolledOut(cluster);
    await createManaged(cluster, [recent, untouched]);
    await cluster.waitFor(old, ({ metadata }) => metadata.finalizers.length === 2);
  },
  async trigger(cluster) {
    await cluster.delete(old);
    await cluster.delete(recent);
    await cluster.waitFor(old, ({ metadata }) => metadata.finalizers.length === 1);
  },
  expected: [{ code: 'controller-ignoring', objects: [old], mentions: [retired] }],
  twins: [recent, untouched],
  targets: [old],
});
