import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { createNamespace, namespace, secret, withMetadata } from '../cluster/manifests/core.ts';
import { binding, read, role } from '../cluster/manifests/rbac.ts';
import { stage } from '../cluster/scenario.ts';
import { claimInUse } from '../cluster/scenarios/claim-in-use.ts';
import { deadWebhook } from '../cluster/scenarios/dead-webhook.ts';
import { incidentB } from '../cluster/scenarios/incident-b.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';
import { operatorInNamespace } from '../cluster/scenarios/operator-in-namespace.ts';
import { scaledToZero } from '../cluster/scenarios/scaled-to-zero.ts';
import { until } from '../cluster/wait.ts';
import { causesOf, mistakes } from '../diagnosis/verdict.ts';
import { diagnose, run, stuckIn } from '../faults/run.ts';
import { documentedCommand, documentedRoles } from './documented.ts';

const rbacGap = incidentB();
const invalidOwner = incidentD();
const scenarios = [claimInUse, scaledToZero, operatorInNamespace, deadWebhook, rbacGap, invalidOwner];
const groups = [...new Set(scenarios.flatMap(({ crds }) => crds.map(({ spec }) => spec.group)))];
const roles = documentedRoles(groups);
const [diagnoseRole] = roles;
const stuckSecret = withMetadata(secret('vault', 'held', { key: 'value' }), {
  finalizers: ['example.com/hold'],
});
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ scenarios });
  const viewable = role(undefined, 'view-custom', [{ apiGroups: groups, resources: ['*'], verbs: read }]);
  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  await cluster.apply(roles, withMetadata(viewable, { labels }));
  await createNamespace(cluster, 'vault');
  await cluster.apply(stuckSecret);
  await cluster.delete(namespace('vault'));
  await stage(cluster, scenarios);
  await cluster.waitTerminating(stuckSecret);
});
afterAll(() => cluster?.stop());

/** The authorizer learns of a binding a moment after it is made. */
async function granted(name, ...question) {
  const ask = () => cluster.kubectl('auth', 'can-i', `--as=${name}`, ...question);
  await until(`${name} to be let in`, async () => (await ask()).code === 0);
}

async function user(name, options, ...question) {
  const kubeconfig = await cluster.userKubeconfig(name, options);
  await granted(name, ...(question.length > 0 ? question : ['list', 'pods']));
  return kubeconfig;
}

const text = (kubeconfig, ...args) => run(kubeconfig, ['diagnose', '--stuck-after=0s', ...args]);
const gapLines = ({ stdout }) => /^Not everything could be read\n(.*?)(\n\n|\n$(?!.))/ms.exec(stdout)[1];
const gapText = (result) => gapLines(result).replace(/\s+/g, ' ');
const codesOf = (report, object) => causesOf(report, object).map(({ code }) => code);

describe.concurrent('the documented role for diagnose', () => {
  test('finds every cause, and lacks nothing but dry runs', async () => {
    const kubeconfig = await user('reader', { clusterRoles: ['stuckctl-diagnose'] });
    const { report } = await diagnose(kubeconfig, '--no-probe');
    expect(report.coverage.gaps).toEqual([]);
    // Only a dry run can confirm that a webhook blocks.
    const unproven = {
      ...deadWebhook,
      expected: deadWebhook.expected.map(({ confidence, ...rest }) => rest),
    };
    const checked = scenarios.map((scenario) => (scenario === deadWebhook ? unproven : scenario));
    expect(checked.flatMap((scenario) => mistakes(report, scenario))).toEqual([]);

    const probing = await diagnose(kubeconfig, ...scaledToZero.targets);
    expect(mistakes(probing.report, scaledToZero)).toEqual([]);
    expect(probing.report.coverage.gaps.map(({ needs }) => needs)).toEqual([
      'patch queues.queues.example.com',
    ]);
    expect((await diagnose(kubeconfig, '-n', 'default')).code).toBe(0);
    expect((await diagnose(kubeconfig, 'configmap/gone', '--wait=1s')).code).toBe(0);
  });

  test.each([
    ['pods/log', 'get pods/log'],
    ['subjectaccessreviews', 'create subjectaccessreviews'],
  ])(
    'without %s, the cause is no longer confirmed and the missing permission is named',
    async (resource, permission) => {
      const rules = diagnoseRole.rules.filter(({ resources }) => !resources?.includes(resource));
      const kubeconfig = await user(`no-${resource.replace('/', '-')}`, { rules });
      const result = await text(kubeconfig, '--no-probe', ...rbacGap.targets);
      expect(result.code).toBe(2);
      expect(result.stdout).not.toMatch(/, confirmed,|controller-missing/);
      expect(gapText(result)).toContain(permission);
    },
  );

  test('without Secrets, only a stuck Secret and its cause are missed', async () => {
    const env = { PATH: `${dirname(cluster.binaries.kubectl)}:${process.env.PATH}`, HOME: cluster.directory };
    const command = documentedCommand('kubectl create clusterrole stuckctl-list');
    expect(await cluster.run('sh', ['-c', command], { env })).toMatchObject({ code: 0 });
    const rules = diagnoseRole.rules.slice(1);
    const kubeconfig = await user('discreet', { rules, clusterRoles: ['stuckctl-list'] });

    const { report } = await diagnose(kubeconfig, '--no-probe');
    expect(report.coverage.gaps.map(({ needs }) => needs)).toEqual(['list secrets']);
    expect([rbacGap, scaledToZero].flatMap((scenario) => mistakes(report, scenario))).toEqual([]);
    expect(stuckIn(report)).not.toContain('secrets/vault/held');
    expect(codesOf(report, { apiVersion: 'v1', kind: 'Namespace', name: 'vault' })).toEqual(['unknown']);
    expect((await diagnose(kubeconfig, '-n', 'default')).code).toBe(3);
  });
});

describe.concurrent('limited permissions', () => {
  test('the view role finds every stuck object of its types, and reports no controller as missing', async () => {
    const kubeconfig = await user('viewer', { clusterRoles: ['view'] }, 'list', 'queues.queues.example.com');
    const { report } = await diagnose(kubeconfig);
    expect(mistakes(report, claimInUse)).toEqual([]);
    for (const object of scenarios.flatMap(({ expected }) => expected.flatMap((cause) => cause.objects))) {
      expect(codesOf(report, object)).not.toEqual([]);
    }
    expect(report.causes.map(({ code }) => code)).not.toContain('controller-missing');

    const result = await text(kubeconfig, ...scaledToZero.targets);
    expect(gapText(result)).toMatch(
      /not shown: secrets, .* Ask for (- )?list leases, roles,[^(]*\(to find the controller\)/,
    );
    expect(gapLines(await text(kubeconfig)).split('\n').length).toBeLessThanOrEqual(12);
  });

  test('the admin of a namespace gets its causes, and is told only of the permissions that matter to them', async () => {
    const kubeconfig = await cluster.userKubeconfig('tenant');
    for (const name of ['wiki', 'queues']) {
      const admin = binding('tenant', role(name, 'admin'), 'tenant');
      await cluster.apply({ ...admin, roleRef: { ...admin.roleRef, kind: 'ClusterRole' } });
      await granted('tenant', 'list', 'queues.queues.example.com', '-n', name);
    }
    expect(mistakes((await diagnose(kubeconfig, '-n', 'wiki')).report, claimInUse)).toEqual([]);
    const wiki = gapText(await text(kubeconfig, '-n', 'wiki'));
    expect(wiki).toContain('They were read only in namespace wiki, where allowed.');
    expect(wiki).toMatch(/Ask for list persistentvolumes \(to see whether a disk is at risk\)$/);

    const queues = await text(kubeconfig, '-n', 'queues');
    expect(queues.stdout).toContain('unknown, possible');
    expect(gapText(queues)).toMatch(/list deployments, pods,[^(]*\(to find the controller\)/);
    expect(gapLines(queues).split('\n').length).toBeLessThanOrEqual(10);

    const lost = await text(kubeconfig);
    expect([lost.code, gapText(lost)]).toEqual([
      3,
      expect.stringContaining('Name one of your namespaces with -n'),
    ]);
  });
});

// Not concurrent with the suites above, which need the objects that these clear.
describe('the documented roles for unblock', () => {
  const base = ['stuckctl-diagnose', 'stuckctl-unblock'];
  const unblock = (kubeconfig, { targets, clearsAt, unblockFlags = [] }) =>
    run(
      kubeconfig,
      ['unblock', ...targets, '--yes', '--stuck-after=0s', `--max-risk=${clearsAt}`, ...unblockFlags],
      { XDG_STATE_HOME: cluster.stateHome },
    );
  async function expectCleared(kubeconfig, scenario) {
    const { code, stdout, stderr } = await unblock(kubeconfig, scenario);
    expect(code, stdout + stderr).toBe(0);
    for (const object of scenario.expected.flatMap((cause) => cause.objects))
      expect(await cluster.exists(object)).toBe(false);
  }

  test.concurrent.each([scaledToZero, invalidOwner, operatorInNamespace])('clear $name', async (scenario) => {
    await expectCleared(await user(scenario.name, { clusterRoles: base }, 'patch', 'deployments'), scenario);
  });

  test.concurrent('bypass a webhook with the permission that the table names', async () => {
    const resources = ['validatingwebhookconfigurations'];
    const rules = [{ apiGroups: ['admissionregistration.k8s.io'], resources, verbs: ['get', 'patch'] }];
    await expectCleared(
      await user('hooks', { rules, clusterRoles: base }, 'patch', 'deployments'),
      deadWebhook,
    );
  });

  test.concurrent('grant only with stuckctl-grants, and revert the grant', async () => {
    const refused = await unblock(
      await user('plain', { clusterRoles: base }, 'patch', 'deployments'),
      rbacGap,
    );
    expect([refused.code, refused.stdout + refused.stderr]).toEqual([
      2,
      expect.stringContaining('forbidden'),
    ]);

    const clusterRoles = [...base, 'stuckctl-grants'];
    await expectCleared(await user('granter', { clusterRoles }, 'create', 'clusterroles'), rbacGap);
    const left = await cluster.kubectl(
      'get',
      'clusterroles,clusterrolebindings',
      '-l=stuckctl.io/run',
      '-oname',
    );
    expect(left).toMatchObject({ code: 0, stdout: '' });
  });
});
