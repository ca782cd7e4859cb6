import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, withMetadata } from '../cluster/manifests/core.ts';
import { stage } from '../cluster/scenario.ts';
import { incidentB } from '../cluster/scenarios/incident-b.ts';
import { scaledToZero } from '../cluster/scenarios/scaled-to-zero.ts';
import { faults, replyLost } from './faults.ts';
import { withProxy } from './proxy.ts';
import { run } from './run.ts';

const rbacGap = incidentB();
const finalizer = 'nobody.test/hold';
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ scenarios: [rbacGap, scaledToZero] });
  await stage(cluster, [rbacGap, scaledToZero]);
});
afterAll(() => cluster?.stop());

function unblock(inject, ...args) {
  return withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
    const { code, stdout, stderr } = await run(
      kubeconfig,
      ['unblock', '--yes', '--stuck-after=0s', '-ojson', ...args],
      { XDG_STATE_HOME: cluster.stateHome },
    );
    const writes = calls.filter(({ verb }) => verb === 'write');
    return { code, stderr, outcome: stdout && JSON.parse(stdout), writes };
  });
}

async function stuckConfigMap(name) {
  const object = withMetadata(configMap('default', name), { finalizers: [finalizer] });
  await cluster.apply(object);
  await cluster.delete(object);
  const args = [`configmap/${name}`, `--force-finalizer=${finalizer}`, '--max-risk=skip-cleanup'];
  return { object, args };
}

const loseEveryReply = ({ verb }) => verb === 'write' && replyLost();

test.concurrent.each(['reset', 'badGateway', 'plainError'])(
  'a write that was applied, but got %s for a reply, is read back and not repeated',
  async (name) => {
    const { object, args } = await stuckConfigMap(name.toLowerCase());
    const inject = ({ verb }) => verb === 'write' && replyLost(faults[name]);
    const { code, outcome, writes } = await unblock(inject, ...args);
    expect([code, writes.length, await cluster.exists(object)]).toEqual([0, 1, false]);
    expect(outcome.steps).toMatchObject([{ status: 'applied' }]);
  },
);

test.concurrent('a write that never arrived is repeated after a read', async () => {
  const { object, args } = await stuckConfigMap('dropped');
  const verbs = [];
  const inject = ({ verb, name }) => {
    if (name === 'dropped') verbs.push(verb);
    return verb === 'write' && verbs.indexOf('write') === verbs.length - 1 && faults.reset;
  };
  const { code } = await unblock(inject, ...args);
  expect([code, await cluster.exists(object)]).toEqual([0, false]);
  expect(verbs.join(' ')).toContain('write get write');
});

test.concurrent('an object that is recreated while the reply is lost keeps its finalizer', async () => {
  const { object, args } = await stuckConfigMap('namesake');
  const replace = async (call) => {
    await cluster.create(object);
    faults.reset(call);
  };
  const { writes } = await unblock(({ verb }) => verb === 'write' && replyLost(replace), ...args);
  expect(writes).toHaveLength(1);
  expect((await cluster.get(object)).metadata.finalizers).toEqual([finalizer]);
});

test.concurrent('a controller is scaled up once, though no write is ever answered', async () => {
  const { code, writes } = await unblock(loseEveryReply, ...scaledToZero.targets);
  expect([code, writes.map(({ kind }) => kind)]).toEqual([0, ['write deployments.apps/scale']]);
});

test.concurrent('a grant is created and reverted, though no write is ever answered', async () => {
  const { code, outcome, writes } = await unblock(loseEveryReply, ...rbacGap.targets, '--allow-grants');
  expect(code).toBe(0);
  // A DELETE that races with its grant's renewal gets a 409 and is retried. A blindly repeated DELETE gets a 404.
  const isOvertaken = ({ method, lostStatus }) => method === 'DELETE' && lostStatus === 409;
  const count = (method) => writes.filter((write) => write.method === method && !isOvertaken(write)).length;
  const sent = writes.map(({ method, name, lostStatus }) => `${method} ${name} ${lostStatus}`).join('\n');
  expect([count('POST'), count('DELETE')], sent).toEqual([
    outcome.takenBack.length,
    outcome.takenBack.length,
  ]);
  const left = await cluster.kubectl(
    'get',
    'clusterroles,clusterrolebindings',
    '-l=stuckctl.io/run',
    '-oname',
  );
  expect(left).toMatchObject({ code: 0, stdout: '' });
});

test.concurrent.each(['plainError', 'noRoute'])(
  'a write that never arrived is uncertain when the read back gets %s, and is repeated after a diagnosis',
  async (name) => {
    const { object, args } = await stuckConfigMap(`unread-${name.toLowerCase()}`);
    let phase = 'before';
    const inject = ({ verb, kind }) => {
      if (verb === 'write' && phase === 'before') phase = 'reading back';
      if (verb === 'discover' && phase === 'reading back') phase = 'after';
      if (phase !== 'reading back') return;
      return verb === 'write' ? faults.reset : kind === 'get configmaps' && faults[name];
    };
    const { code, outcome } = await unblock(inject, ...args);
    expect([code, await cluster.exists(object)]).toEqual([0, false]);
    expect(outcome.steps).toMatchObject([{ status: 'uncertain' }, { status: 'applied' }]);
    expect(outcome.leaks.map(({ uncertain }) => uncertain)).toEqual([undefined]);
  },
);
