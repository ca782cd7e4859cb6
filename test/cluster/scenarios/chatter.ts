import { configMap, createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { controllerRules } from '../manifests/rbac.ts';
import { drain, setCondition } from '../operator/controller.ts';
import { createManaged } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { sleep } from '../wait.ts';

const [carType, depotType, lineType] = ['Tramcar', 'Depot', 'TramLine'].map((kind) =>
  customType('tramway.example.com', kind),
);
const HOOK = 'tramway.example.com/prevent-deletion';

const unwell = {
  type: 'SignalsReady',
  status: 'False',
  reason: 'NotReady',
  message: 'Waiting for the first signal box',
};
const deleting = (reason, message) => ({ type: 'Deleting', status: 'True', reason, message });

async function retireTram(tram, context) {
  const { api, log, record } = context;
  await record(tram, 'TimetableSkipped', 'Cannot plan the next trip: the tram is being withdrawn', 'Normal');
  if (tram.spec.drainSeconds) return drain(tram, context);
  for (const car of await api.list(carType, { namespace: tram.metadata.namespace }))
    if (!car.metadata.deletionTimestamp && car.metadata.ownerReferences[0].uid === tram.metadata.uid)
      await api.delete(car);
  if (tram.spec.timesOut) throw new Error('context deadline exceeded');
  await setCondition(api, tram, deleting('WaitingForCars', 'Waiting for Tramcar to be deleted'));
  log({ object: tram, message: 'Tram still has cars, requeuing' });
  throw new Error('error getting client: the link to the control room is down');
}

function retireCar(car, { log }) {
  if (!car.spec.needsDepot)
    throw new Error('2 errors occurred:\n\t* brake test is overdue\n\t* permit 77 is still open\n\n');
  log({ object: car, message: 'Depot is not available yet' });
  return false;
}

/** A second reconciler of the same kind, whose error is always the newest line. */
async function background({ api, log }) {
  for (const object of await api.list(project.type))
    log({
      object,
      reconciler: 'telemetry',
      message: 'Connect failed',
      error: `Secret "${object.metadata.name}-radio" not found`,
    });
}

const configMaps = { apiVersion: 'v1', kind: 'ConfigMap' };
const project = sampleProject('tramway', 'Tram', {
  logShape: 'klog-runtime',
  background,
  extraRules: [depotType, lineType].flatMap(controllerRules),
  controller: { cleanup: retireTram, sync: (tram, { api }) => setCondition(api, tram, unwell) },
  controllers: [
    { type: carType, finalizer: 'tramway.example.com/car', cleanup: retireCar },
    {
      type: configMaps,
      namespace: 'tramway-east',
      finalizer: 'tramway.example.com/keep',
      cleanup: () => false,
      covers: ({ metadata }) => metadata.name === 'routes',
    },
  ],
});

const tramIn = (namespace, name, spec, metadata) => project.type.named(name, namespace, { spec, metadata });
const waiting = tramIn('tramway', 'no-4', {}, { annotations: { [HOOK]: 'true' } });
const timingOut = tramIn('tramway-east', 'no-9', { timesOut: true });
const depotless = tramIn('tramway', 'no-12', { tramLineName: 'coast' });
const namesake = tramIn('tramway-west', 'no-4', slowly);
const trams = [waiting, timingOut, depotless];
const line = lineType.named('coast', 'tramway', { spec: { depotRef: { name: 'harbour' } } });
const routes = configMap('tramway-east', 'routes');
const carOf = ({ metadata }) =>
  carType.named(`${metadata.name}-a`, metadata.namespace, {
    spec: { needsDepot: metadata.name === 'no-12' },
  });

/**
 * One program with several reconcilers and realistic noise. A background error is the newest log line about every Tram,
 * a Normal event starts with "Cannot", and a condition reports an old wait. One Tram has a deletion protection that its
 * cleanup has not reached yet. The real causes are on the Tramcars: a joined error, and a missing Depot that only the
 * TramLine of the owning Tram refers to.
 */
export const chatter = defineScenario({
  name: 'chatter',
  crds: [...project.crds, carType.crd, depotType.crd, lineType.crd],
  async install(cluster) {
    for (const name of ['tramway-east', 'tramway-west']) await createNamespace(cluster, name);
    await project.install(cluster, ...trams, namesake, routes);
    await cluster.apply(line);
    for (const tram of trams) {
      const { apiVersion, kind, metadata } = await cluster.get(tram);
      const car = carOf(tram);
      const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
      await createManaged(cluster, [{ ...car, metadata: { ...car.metadata, ownerReferences } }]);
    }
    await cluster.waitCondition(namesake, 'SignalsReady', 'False');
  },
  async trigger(cluster) {
    // Timestamps have whole seconds.
    await sleep(1500);
    for (const object of [...trams, namesake, routes]) await cluster.delete(object);
    for (const tram of [waiting, depotless]) await cluster.waitCondition(tram, 'Deleting', 'True');
    for (const tram of trams) await project.operator.logged(cluster, `/${tram.metadata.name}-a"`);
    await project.operator.logged(cluster, 'deadline exceeded');
  },
  expected: [
    {
      code: 'controller-error',
      confidence: 'confirmed',
      objects: [waiting, timingOut, routes],
      mentions: ['permit 77'],
    },
    {
      code: 'prerequisite-missing',
      confidence: 'likely',
      objects: [depotless],
      mentions: ['Depot tramway/harbour'],
    },
  ],
  twins: [namesake],
  targets: [waiting, depotless],
});
