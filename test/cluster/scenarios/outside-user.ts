import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { binding, controllerRules, role, rule } from '../manifests/rbac.ts';
import { createManaged } from '../operator/operator.ts';
import { operatorProgram } from '../operator/program.ts';
import { defineScenario } from '../scenario.ts';

const namespace = 'spoke';

/** An operator in a management cluster: a User with a role here, but no pod, Lease or readable log. */
function outsideOperator(user, kind, cleanup) {
  const type = customType(`${user}.example.com`, kind);
  const controllers = [{ type, finalizer: `${type.group}/finalizer`, cleanup }];
  const rights = role(undefined, user, [
    ...controllerRules(type),
    rule({ apiVersion: 'v1', kind: 'Event' }, ['create', 'patch']),
  ]);
  const object = type.named('default', namespace);
  let life = null;
  async function install(cluster) {
    life = new AbortController();
    cluster.onStop(life.abort.bind(life));
    await cluster.apply(rights, binding(user, rights, user));
    const run = operatorProgram(cluster, { name: user, manager: user, controllers });
    void run({ ...(await cluster.authority.user(user)), log: () => {}, signal: life.signal });
    await createManaged(cluster, [object]);
  }
  return { type, object, install, stop: () => life.abort() };
}

async function reportProgress(object, { api, record }) {
  await record(object, 'Deprovisioning', 'Removing the remote side', 'Normal');
  const last = Date.parse(object.status?.lastSyncTime) || 0;
  if (Date.now() - last > 5000)
    await api.patch(object, { status: { lastSyncTime: new Date().toISOString() } }, 'status');
  return false;
}

const silent = outsideOperator('hub-agent', 'Placement');
const working = outsideOperator('fleet-sync', 'Enrollment', reportProgress);

/**
 * One operator outside the cluster has stopped, which nothing in the cluster can prove. The other shows signs of
 * life.
 */
export const outsideUser = defineScenario({
  name: 'outside-user',
  crds: [silent.type.crd, working.type.crd],
  async install(cluster) {
    await createNamespace(cluster, namespace);
    await Promise.all([silent.install(cluster), working.install(cluster)]);
  },
  async trigger(cluster) {
    silent.stop();
    await cluster.delete(working.object);
    const { status } = await cluster.waitFor(working.object, ({ status }) => status?.lastSyncTime);
    // By the next sync, the quiet operator's last write is clearly older than the deletion.
    await cluster.waitFor(working.object, (later) => later.status.lastSyncTime > status.lastSyncTime);
    await cluster.delete(silent.object);
  },
  expected: [
    { code: 'controller-missing', confidence: 'possible', objects: [silent.object], mentions: ['hub-agent'] },
  ],
  twins: [working.object],
  targets: [silent.object],
});
