import { describe, expect, test } from 'vitest';
import { ApiError } from '../../src/kube/api-error.ts';
import { ownerReference, pluralOf } from '../cluster/api/ref.ts';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { policy, rigFor } from './rig.ts';

const thing = (project, name = 'a', finalizers = [`${project}.dev/hold`]) =>
  terminating(object(`${project}.dev/v1`, 'Thing', `shop/${name}`), finalizers);
const operatorOf = (project, options) =>
  operator(`${project}/manager`, [rule(`${project}.dev`, ['things'], ['watch', 'update'])], options);
const storedIn = (manifests) => (address) =>
  manifests().find(
    (each) =>
      pluralOf(each) === address.resource &&
      each.metadata.name === address.name &&
      each.metadata.namespace === address.namespace,
  );

/** Builds a rig that records each scan and write in order, with its time. */
function traced(manifests, hooks = {}) {
  const trace = [];
  const rig = rigFor({
    scan({ clock }) {
      trace.push({ what: 'scan', at: clock.time });
      return diagnosisOf(snapshotOf(manifests(clock.time)));
    },
    stored: storedIn(() => manifests(rig.clock.time)),
    ...hooks,
    onWrite(write, rig) {
      trace.push({
        what: `${write.address.resource} ${write.address.namespace ?? ''}`.trim(),
        at: rig.clock.time,
      });
      return hooks.onWrite?.(write, rig);
    },
  });
  return { rig, trace, first: (count) => trace.slice(0, count).map(({ what }) => what) };
}

describe('the scan that a write is based on', () => {
  const owner = thing('owners', 'owner', ['foregroundDeletion']);
  const child = object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'child', {
    metadata: { ownerReferences: [{ ...ownerReference(owner), blockOwnerDeletion: true }] },
  });
  const uninstalled = ['one', 'two'].flatMap((name) => [
    thing(name, name),
    ...operatorOf(name, { gone: true }),
  ]);

  test('is newer than the prompt, even for a reversible change', async () => {
    const { rig, first } = traced(() => [owner, child], { confirm: () => 'yes' });
    await rig.run(0);
    expect(first(3)).toEqual(['scan', 'scan', 'clusterroles']);
  });

  test('is shared by the steps of an unattended run', async () => {
    const { rig, first } = traced(() => uninstalled);
    await rig.run(0);
    expect(first(3)).toEqual(['scan', 'things shop', 'things shop']);
  });

  test('is at most 10 s old when a step starts', async () => {
    const { rig, first } = traced(() => uninstalled, { onWrite: (_, { clock }) => clock.sleep(10_001) });
    await rig.run(0);
    expect(first(4)).toEqual(['scan', 'things shop', 'scan', 'things shop']);
  });

  test('is newer than a step that started a workload', async () => {
    const down = ['one', 'two'].flatMap((name) => [thing(name, name), ...operatorOf(name, { replicas: 0 })]);
    const { rig, first } = traced(() => down);
    await rig.run(0);
    expect(first(4)).toEqual(['scan', 'deployments one', 'scan', 'deployments two']);
  });
});

describe('after a scale-up whose pod is ready 50 s later', () => {
  function starting(project, { clock, scaled }) {
    const manifests = operatorOf(project, { replicas: scaled ? 1 : 0 });
    const deployment = manifests.find(({ kind }) => kind === 'Deployment');
    deployment.status = { readyReplicas: scaled && clock >= 50_000 ? 1 : 0 };
    return manifests;
  }
  const run = (manifests, onWrite, force = []) => {
    const world = { scaled: false };
    const { rig, trace } = traced((clock) => [...manifests, ...starting('slow', { clock, ...world })], {
      onWrite(write, rig) {
        world.scaled ||= write.address.namespace === 'slow';
        return onWrite?.(write, rig);
      },
    });
    const timesOf = (what) => trace.flatMap((each) => (each.what === what ? each.at : []));
    return rig.run(300_000, { ...policy, force }).then(() => timesOf);
  };
  const uninstalled = operatorOf('gone', { gone: true });

  test('a removal from the same object waits until the controller has had 30 s', async () => {
    const shared = thing('slow', 'a', ['slow.dev/hold', 'gone.dev/hold']);
    const timesOf = await run([shared], undefined, ['gone.dev/hold']);
    expect(timesOf('things shop')[0]).toBeGreaterThanOrEqual(75_000);
  });

  test('a removal from an object that the controller cannot unblock does not wait', async () => {
    const timesOf = await run([thing('slow'), thing('gone', 'b'), ...uninstalled]);
    expect(timesOf('things shop')[0]).toBe(0);
  });

  test('a refused write is retried only once the pod is ready, and then at intervals', async () => {
    const refused = ({ address }) =>
      address.namespace === 'waiting' && Promise.reject(new ApiError('no', { status: 500 }));
    const timesOf = await run(
      [thing('slow'), thing('waiting', 'b'), ...operatorOf('waiting', { replicas: 0 })],
      refused,
    );
    const [first, second, third, ...more] = timesOf('deployments waiting');
    expect([first, second >= 50_000, third - second >= 20_000, more]).toEqual([0, true, true, []]);
  });
});
