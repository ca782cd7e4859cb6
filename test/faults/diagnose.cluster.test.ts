import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { grant } from '../cluster/control-plane/authorizer.ts';
import { serviceAccount } from '../cluster/manifests/core.ts';
import { customType, establish } from '../cluster/manifests/custom-type.ts';
import { binding, role } from '../cluster/manifests/rbac.ts';
import { stage } from '../cluster/scenario.ts';
import { claimInUse } from '../cluster/scenarios/claim-in-use.ts';
import { clusterAdminOperator } from '../cluster/scenarios/cluster-admin-operator.ts';
import { healthyOperators } from '../cluster/scenarios/healthy-operators.ts';
import { incidentB } from '../cluster/scenarios/incident-b.ts';
import { scaledToZero } from '../cluster/scenarios/scaled-to-zero.ts';
import { watchCountsSettled } from '../cluster/settled.ts';
import { until } from '../cluster/wait.ts';
import { mistakes } from '../diagnosis/verdict.ts';
import { faults } from './faults.ts';
import { pass, withProxy } from './proxy.ts';
import { diagnose, run, stuckIn, withoutTimes } from './run.ts';
import { misleadingResults, persistentFaultCases } from './sweep.ts';

// Every controller here exists, so "missing" is wrong for any object.
const scenarios = [healthyOperators, clusterAdminOperator, scaledToZero, incidentB(), claimInUse];
const twins = scenarios.flatMap((scenario) => scenario.twins);
const queues = 'queues.queues.example.com';
const transient = [
  'throttled',
  'plainError',
  'unavailable',
  'badGateway',
  'reset',
  'resetInBody',
  'truncated',
];
let cluster = null;
let clean = null;

const through = (inject, ...args) =>
  withProxy(cluster, inject, async ({ kubeconfig, calls }) => ({
    ...(await diagnose(kubeconfig, ...args)),
    calls,
  }));

function expectClean({ report, stderr, calls }) {
  expect(stderr).toBe('');
  expect(withoutTimes(report)).toEqual(withoutTimes(clean.report));
  expect(calls.some(({ faulted }) => faulted)).toBe(true);
}

beforeAll(async () => {
  cluster = await startCluster({ scenarios });
  await stage(cluster, scenarios);
  // Wait until the watch counts are conclusive. A report mentions when they are not, so it would change between tests.
  const crds = await cluster.list({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
  });
  await watchCountsSettled(cluster, crds);
  clean = await through(() => {});
  expect(scenarios.flatMap((scenario) => mistakes(clean.report, scenario))).toEqual([]);
});
afterAll(() => cluster?.stop());

describe('a transient fault does not change the report', () => {
  test.concurrent.each([1, 2, 3])('15 in 100 requests fail at random, seed %i', async (seed) => {
    const rolls = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 2000 });
    const inject = ({ type }) => {
      const roll = rolls.pop();
      const name = transient[roll % transient.length];
      // No client can tell half of a log from a short one.
      return roll < 150 && faults[name === 'truncated' && type === 'pods/log' ? 'resetInBody' : name];
    };
    expectClean(await through(inject));
  });

  test('a continue token expires', async () => {
    const compacted = await cluster.run(cluster.binaries.etcdctl, [
      `--endpoints=${cluster.etcd.url}`,
      'compact',
      '3',
    ]);
    expect(compacted.code).toBe(0);
    let expired = null;
    const inSmallPages = async (call) => {
      const query = call.url.searchParams;
      query.set('limit', '1');
      if (expired || !query.has('continue')) return pass(call);
      const token = JSON.parse(Buffer.from(query.get('continue'), 'base64url'));
      query.set('continue', Buffer.from(JSON.stringify({ ...token, rv: 2 })).toString('base64url'));
      expired = call.forward();
      return pass({ ...call, forward: () => expired });
    };
    // The cache of a built-in type is older than the compaction, and would answer in etcd's place.
    expectClean(await through(({ kind }) => kind === 'scan zones.dns.example.com' && inSmallPages));
    expect((await expired).status).toBe(410);
  });

  test('the token expires in mid-scan, and its file has a new one', async () => {
    const account = serviceAccount('default', 'renewed');
    await cluster.apply(account);
    await grant(cluster, binding('renewed', role(undefined, 'cluster-admin'), account));
    const renewed = /token: (\S+)/.exec(
      readFileSync(await cluster.serviceAccountKubeconfig('default', 'renewed'), 'utf8'),
    )[1];
    const { admin } = cluster.apiServer.tokens;
    const tokenFile = `${cluster.directory}/rotating.token`;
    writeFileSync(tokenFile, admin);
    let seen = 0;
    const inject = ({ headers }) => {
      if (++seen === 30) writeFileSync(tokenFile, renewed);
      return seen >= 30 && headers.authorization.includes(admin) && faults.expiredToken;
    };
    await withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
      const config = readFileSync(kubeconfig, 'utf8');
      writeFileSync(kubeconfig, config.replace(`token: ${admin}`, `tokenFile: ${tokenFile}`));
      expectClean({ ...(await diagnose(kubeconfig)), calls });
    });
  });

  test.each([
    ['as its objects are listed', ({ verb, type }) => verb === 'scan' && type.startsWith('fads.')],
    ['after its objects were listed', ({ verb }) => !['discover', 'scan'].includes(verb)],
  ])('a CRD is deleted %s', async (_, isMoment) => {
    const fads = customType('fads.example.com', 'Fad');
    const objects = Array.from({ length: 12 }, (_, index) =>
      fads.named(`fad-${index}`, 'default', { metadata: { finalizers: ['fads.example.com/hold'] } }),
    );
    const listed = async () => (await cluster.kubectl('api-resources')).stdout.includes(fads.group);
    await establish(cluster, [fads.crd]);
    await cluster.apply(objects);
    for (const object of objects) await cluster.delete(object);
    await until('discovery to have the type', listed);

    let removal = null;
    const remove = async () => {
      for (const object of objects) await cluster.patch(object, { metadata: { finalizers: null } });
      await cluster.delete(fads.crd);
      await cluster.waitGone(fads.crd);
      await until('discovery to drop the type', async () => !(await listed()));
    };
    const { report } = await through(async (call) => {
      if (!isMoment(call)) return;
      removal ??= remove();
      await removal;
    });
    expect(removal).not.toBeNull();
    expect(report.coverage.gaps).toEqual([]);
    expect(stuckIn(report)).toEqual(stuckIn(clean.report));
  });
});

describe('a persistent fault is reported', () => {
  test('whichever kind of request fails, no stuck object is omitted and no healthy controller is blamed', async () => {
    const cases = persistentFaultCases(clean.calls, process.env.STUCKCTL_TEST_THOROUGH);
    const found = [];
    const worker = async () => {
      while (cases.length > 0) {
        const { title, inject } = cases.pop();
        const outcome = await through(inject);
        found.push(
          ...misleadingResults(outcome, clean.report, twins).map((untruth) => `${title}: ${untruth}`),
        );
      }
    };
    await Promise.all(Array.from({ length: 6 }, worker));
    expect(found).toEqual([]);
  }, 1_800_000);

  test.concurrent.each(['silence', 'hangInBody'])('a type never answers: %s', async (name) => {
    const inject = ({ type }) => type === queues && faults[name];
    const { report, calls } = await through(inject, '--request-timeout=6s');
    expect(report.coverage.gaps).toContainEqual(
      expect.objectContaining({ resource: queues, reason: 'timeout' }),
    );
    expect(calls.filter(({ faulted }) => faulted).length).toBeLessThanOrEqual(4);
  });

  test.concurrent('the only stuck object in scope is of a type that cannot be listed', async () => {
    const inject = ({ type }) => type === 'persistentvolumeclaims' && faults.plainError;
    const { code, stdout } = await withProxy(cluster, inject, ({ kubeconfig }) =>
      run(kubeconfig, ['diagnose', '-n', 'wiki', '--stuck-after=0s']),
    );
    expect(code).toBe(3);
    expect(stdout).toContain('Nothing stuck was seen, but not everything could be read');
    expect(stdout).toContain('persistentvolumeclaims: Internal Server Error');
  });

  test.concurrent("a gateway's 404 does not count as a finished deletion", async () => {
    const inject = ({ type }) => type === queues && faults.noRoute;
    const { code, stderr } = await through(inject, ...scaledToZero.targets, '--wait=1s');
    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot read')]);
  });

  test.concurrent.each([5, 90])('the token expires permanently at request %i', async (limit) => {
    let seen = 0;
    const { code, stdout, stderr } = await through(() => ++seen >= limit && faults.expiredToken);
    const refusal = expect.stringContaining('did not accept your credentials');
    expect([code, JSON.parse(stdout).error, stderr]).toEqual([1, refusal, refusal]);
  });
});

test('the API server restarts in mid-scan', async () => {
  let restart = null;
  const { report } = await through(({ kind }) => {
    if (kind === 'scan pods') restart ??= cluster.apiServer.restart();
  });
  await restart;
  // Leases expire while the server is down, so the controllers' health may rightly differ.
  expect(report.causes.map(({ code }) => code)).not.toContain('controller-missing');
  // On a busy machine the restart can outlast the retries, and must then show as gaps.
  if (report.coverage.complete) expect(stuckIn(report)).toEqual(stuckIn(clean.report));
});
