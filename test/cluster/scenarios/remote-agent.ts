import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { hasExpired, lease } from '../manifests/lease.ts';
import { binding, controllerRules, manage, role, rule } from '../manifests/rbac.ts';
import { setCondition } from '../operator/controller.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { operatorProgram } from '../operator/program.ts';
import { defineScenario } from '../scenario.ts';

const type = customType('tides.example.com', 'Gauge');
const hub = defineOperator({
  namespace: 'tides-system',
  manager: 'tides-hub',
  controllers: [{ type, finalizer: 'tides.example.com/retire', cleanup: () => false }],
});

/** An agent in another cluster, which has a namespace here for its Lease and its objects. */
function agentFor(namespace) {
  const lock = lease(namespace, 'heartbeat');
  const rights = role(namespace, 'agent', [...controllerRules(type), rule(lock, manage)]);
  const object = type.named('pier-1', namespace);
  const sync = (gauge, { api }) =>
    setCondition(api, gauge, { type: 'Ready', status: 'True', reason: 'Measuring', message: 'Measuring' });
  let life = null;
  async function install(cluster) {
    life = new AbortController();
    cluster.onStop(life.abort.bind(life));
    await createNamespace(cluster, namespace);
    await cluster.apply(rights, binding('agent', rights, namespace));
    const program = { name: 'shore-agent', manager: 'shore-agent', leaseName: 'heartbeat' };
    const run = operatorProgram(cluster, { ...program, controllers: [{ type, namespace, sync }] });
    const pod = { metadata: { namespace, name: `${namespace}-host` } };
    void run({ ...(await cluster.authority.user(namespace)), pod, log: () => {}, signal: life.signal });
    await createManaged(cluster, [object]);
    await cluster.waitCondition(object, 'Ready');
  }
  return { object, lock, install, stop: () => life.abort() };
}

const [stopped, working] = ['tides-west', 'tides-east'].map(agentFor);

/** The hub added the finalizer and still watches. Of two agents with one field manager, one has stopped. */
export const remoteAgent = defineScenario({
  name: 'remote-agent',
  crds: [type.crd],
  async install(cluster) {
    await hub.install(cluster);
    await Promise.all([stopped.install(cluster), working.install(cluster)]);
  },
  async trigger(cluster) {
    stopped.stop();
    await cluster.waitFor(stopped.lock, hasExpired);
    for (const { object } of [stopped, working]) await cluster.delete(object);
  },
  expected: [
    {
      code: 'controller-missing',
      confidence: 'possible',
      objects: [stopped.object],
      mentions: ['shore-agent'],
    },
  ],
  twins: [working.object],
  targets: [stopped.object],
});
