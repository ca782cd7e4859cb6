import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { controllerRules } from '../manifests/rbac.ts';
import { runController } from '../operator/controller.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';
import { watchCountsSettled } from '../settled.ts';

const [beacon, buoy] = ['Beacon', 'Buoy'].map((kind) => customType('lights.example.com', kind));
const deafness = new WeakMap();

/** The first pod's informer for Beacons can be stopped, while the rest of the operator keeps running. */
async function background(context) {
  if (deafness.has(context)) return;
  const stop = new AbortController();
  deafness.set(context, stop);
  if (!deafness.has(context.cluster)) deafness.set(context.cluster, stop);
  const signal = AbortSignal.any([context.signal, stop.signal]);
  void runController({ type: beacon, finalizer: 'lights.example.com/beacon' }, { ...context, signal });
}

const operator = defineOperator({
  namespace: 'lights-system',
  controllers: [{ type: buoy, finalizer: 'lights.example.com/buoy', cleanup: () => false }],
  extraRules: controllerRules(beacon),
  background,
});
const [unheard, watched] = [beacon.named('headland', 'lights'), buoy.named('shoal', 'lights')];

/** A Ready leader has lost its watch on one type. The twin's type is watched, and has no log lines either. */
export const notListening = defineScenario({
  name: 'not-listening',
  crds: [beacon.crd, buoy.crd],
  async install(cluster) {
    await Promise.all([operator.install(cluster), createNamespace(cluster, 'lights')]);
    await createManaged(cluster, [unheard, watched]);
  },
  async trigger(cluster) {
    deafness.get(cluster).abort();
    await cluster.delete(unheard);
    await cluster.delete(watched);
    await watchCountsSettled(cluster, [await cluster.get(buoy.crd)]);
  },
  expected: [
    {
      code: 'controller-ignoring',
      confidence: 'likely',
      objects: [unheard],
      mentions: ['does not watch Beacon objects'],
    },
  ],
  twins: [watched],
  targets: [unheard],
  // The restart also lets the twin's cleanup run, which is outside the scope.
  clearsAt: 'data-loss',
});
