import { readFileSync, statSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readJournal } from '../../src/apply/journal.ts';
import { startCluster } from '../cluster/cluster.ts';
import { assertHanging, stage, targetArguments } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';
import { lostRights } from '../cluster/scenarios/lost-rights.ts';
import { diagnose, finalizersOf, grantsIn, unblock } from '../diagnosis/commands.ts';
import { atTerminal } from './terminal.ts';

const names = [
  'incident-a',
  'incident-b',
  'incident-c',
  'slow-incident-c',
  'incident-d',
  'scaled-to-zero',
  'claim-in-use',
  'finished-pod',
  'operator-in-namespace',
  'load-balancer',
];
const [a, b, c, slow, d, scaled, inUse, finished, tracing, balancer] = names.map(scenarioNamed);
const pasted = incidentD({ prefix: 'pasted-' });
const all = [...names.map(scenarioNamed), pasted, ...lostRights];
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ scenarios: all });
  await stage(cluster, all);
});
afterAll(() => cluster?.stop());

const changes = (writes) => writes.map(({ verb, resource, name }) => `${verb} ${resource}/${name}`).sort();

async function paste(command) {
  const shell = await cluster.run(
    'bash',
    ['-ec', `kubectl() { '${cluster.binaries.kubectl}' "$@"; }\n${command}`],
    { env: { KUBECACHEDIR: cluster.directory } },
  );
  expect(shell.code, shell.stderr).toBe(0);
}

describe('nothing is written', () => {
  test('by a dry run, at any level', async () => {
    const outcome = await unblock(cluster, [
      '-A',
      '--dry-run',
      '--yes',
      '--allow-grants',
      '--max-risk=data-loss',
    ]);
    expect(outcome.steps.map(({ status }) => status)).toContain('accepted');
    expect(outcome).toMatchObject({ dryRun: true, writes: [] });
    expect(outcome.journal).toBeUndefined();
  });

  test('by a dry run, which exits with 0 only if it has a step for every cause', async () => {
    expect((await unblock(cluster, [...a.targets, '--dry-run'])).code).toBe(2);
    expect((await unblock(cluster, [...a.targets, '--dry-run', '--max-risk=skip-cleanup'])).code).toBe(0);
  });

  test('by a dry run, which reveals a permission that the caller lacks', async () => {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
    const kubeconfig = await cluster.userKubeconfig('reader', { rules });
    const { code, steps } = await unblock(cluster, [...d.targets, '--dry-run'], { kubeconfig });
    expect(steps).toMatchObject([{ status: 'refused', detail: expect.stringContaining('cannot patch') }]);
    expect(code).toBe(2);
  });

  test('with no terminal and no --yes', async () => {
    const outcome = await unblock(cluster, d.targets, { stdin: 'y\ny\n' });
    expect(outcome).toMatchObject({
      code: 1,
      writes: [],
      stderr: expect.stringContaining('without a terminal'),
    });
  });

  test('by --yes without a scope', async () => {
    expect(await unblock(cluster, ['--yes'])).toMatchObject({ code: 1, writes: [] });
  });

  test.for([
    ['no', 'n\n', 2],
    ['a bare Enter', '\n', 2],
    ['the end of input', '\x04', 2],
    ['Ctrl-C', '\x03', 130],
  ])('after %s at the prompt', async ([, keys, code]) => {
    const mark = cluster.audit.mark();
    const terminal = atTerminal(cluster, ['unblock', '--stuck-after=0s', ...d.targets]);
    await terminal.answer(keys);
    expect((await terminal.done).code).toBe(code);
    expect(terminal.output.stdout).toContain(`Context lab, server ${cluster.url}`);
    expect(cluster.audit.writes(mark)).toEqual([]);
  });

  test('when the journal cannot be written', async () => {
    const outcome = await unblock(cluster, [...d.targets, '--yes'], {
      env: { XDG_STATE_HOME: cluster.kubeconfig },
    });
    expect(outcome).toMatchObject({
      code: 1,
      writes: [],
      stderr: expect.stringContaining('cannot write the journal'),
    });
  });

  test('for a slow operator, a PVC in use, or a controller that may run outside the cluster', async () => {
    for (const { targets } of [slow, inUse, balancer]) {
      const risk = targets === inUse.targets ? 'skip-cleanup' : 'data-loss';
      expect(await unblock(cluster, [...targets, '--yes', `--max-risk=${risk}`])).toMatchObject({
        code: 2,
        writes: [],
      });
    }
  });

  test('for a grant without --allow-grants', async () => {
    const outcome = await unblock(cluster, [...b.targets, '--yes', '--max-risk=data-loss']);
    expect(outcome).toMatchObject({
      code: 2,
      writes: [],
      steps: [{ status: 'held-back', allowedBy: '--allow-grants' }],
    });
  });
});

describe('--force-finalizer', () => {
  test('refuses a namespace or a CRD that still has content', async () => {
    const cases = [
      [tracing.targets, 'kubernetes'],
      [c.targets, 'customresourcecleanup.apiextensions.k8s.io'],
    ];
    for (const [targets, finalizer] of cases) {
      const outcome = await unblock(cluster, [...targets, '--yes', `--force-finalizer=${finalizer}`]);
      expect(outcome).toMatchObject({
        code: 2,
        writes: [],
        refusals: [expect.stringContaining('it still has')],
      });
    }
  });

  test('needs data-loss for a finalizer that protects data, a named target, and a finalizer that exists', async () => {
    const force = ['--yes', '--max-risk=skip-cleanup', '--force-finalizer=kubernetes.io/pvc-protection'];
    expect(await unblock(cluster, [...inUse.targets, ...force])).toMatchObject({ code: 2, writes: [] });
    expect(await unblock(cluster, ['-n', 'wiki', ...force])).toMatchObject({ code: 1, writes: [] });
    expect(await unblock(cluster, [...slow.targets, ...force])).toMatchObject({ code: 1, writes: [] });
  });

  test("unblocks a slow operator's object on request, though the report does not suggest it", async () => {
    const [{ finalizers, remedies }] = (await diagnose(cluster, slow.targets)).causes;
    expect(JSON.stringify(remedies)).not.toContain('--force-finalizer');
    const force = ['--yes', '--max-risk=skip-cleanup', `--force-finalizer=${finalizers[0]}`];
    const outcome = await unblock(cluster, [...slow.targets, ...force]);
    expect(outcome.code).toBe(0);
    expect(changes(outcome.writes)).toEqual(['patch memcacheds/example-memcached']);
  });
});

describe('the incidents', () => {
  test('A: only the instances are patched, and the two live operators finish their own cleanup', async () => {
    expect(await unblock(cluster, [...a.targets, '--yes'])).toMatchObject({ code: 2, writes: [] });
    const mark = cluster.audit.mark();
    const outcome = await unblock(cluster, [...a.targets, '--yes', '--max-risk=skip-cleanup']);
    expect(outcome).toMatchObject({ code: 0, ended: 'cleared', remaining: [] });
    expect(outcome.gone).toHaveLength(5);
    expect(outcome.leaks[0].objects).toHaveLength(2);
    expect(changes(outcome.writes)).toEqual([
      'patch dataimportcrons/centos-image-cron',
      'patch dataimportcrons/fedora-image-cron',
    ]);
    const writers = cluster.audit
      .all(mark)
      .filter(({ write, resource }) => write && ['cdis', 'hyperconvergeds'].includes(resource));
    expect(new Set(writers.map(({ user }) => user.split(':').at(-1)))).toEqual(
      new Set(['cdi-operator', 'hco-operator']),
    );

    const { header, entries } = readJournal(outcome.journal);
    expect(statSync(outcome.journal).mode & 0o777).toBe(0o600);
    expect(header).toMatchObject({ version: 1, run: outcome.run, server: cluster.url });
    expect(entries[0].prior.finalizers).toEqual(['cdi.kubevirt.io/dataImportCronFinalizer']);
    expect(readFileSync(outcome.journal, 'utf8')).not.toContain('*/12');
  });

  test('a second run finds nothing to do', async () => {
    expect(await unblock(cluster, [...a.targets, '--yes', '--max-risk=data-loss'])).toMatchObject({
      code: 0,
      ended: 'nothing-to-do',
      writes: [],
    });
  });

  test('B: three rounds of narrow grants let the operator finish, and none is left', async () => {
    const outcome = await unblock(cluster, [...b.targets, '--yes', '--allow-grants']);
    expect(outcome.code).toBe(0);
    const roles = outcome.writes.filter(
      ({ verb, resource }) => verb === 'create' && resource === 'clusterroles',
    );
    expect(roles.map(({ body }) => body.rules)).toMatchObject(
      ['securitycontextconstraints', 'clusterrolebindings', 'clusterroles'].map((resource) => [
        { verbs: ['delete'], resources: [resource], resourceNames: ['example-hostpath'] },
      ]),
    );
    const rbacWrites = outcome.writes.filter(({ group }) => group.startsWith('rbac'));
    expect(
      rbacWrites.filter(({ name, body }) => !(name ?? body.metadata.name).startsWith('stuckctl-grant-')),
    ).toEqual([]);
    expect(await finalizersOf(cluster, [b.parts.provisioner])).toEqual([undefined]);
    for (const operand of b.parts.operands) expect(await cluster.exists(operand)).toBe(false);
    expect(await grantsIn(cluster)).toEqual([]);
  });

  test('C: the instance is patched, and its CRD is not', async () => {
    expect(await unblock(cluster, [...c.targets, '--yes'])).toMatchObject({ code: 2, writes: [] });
    await assertHanging(cluster, c);
    const outcome = await unblock(cluster, [...c.targets, '--yes', '--max-risk=skip-cleanup']);
    expect(outcome.code).toBe(0);
    expect(changes(outcome.writes)).toEqual(['patch memcacheds/example-memcached']);
  });

  test('D: a yes at the prompt unblocks the owner, and the output warns that the dependent is orphaned', async () => {
    const terminal = atTerminal(cluster, ['unblock', '--stuck-after=0s', ...d.targets]);
    await terminal.answer('y\n');
    expect((await terminal.done).code).toBe(0);
    expect(terminal.output.stdout).toMatch(/is\s+orphaned/);
    expect([await cluster.exists(d.parts.owner), await cluster.exists(d.parts.child)]).toEqual([false, true]);
  });

  test('the kubectl command that --why shows for a step can be pasted, line breaks and all', async () => {
    const { stdout } = await cluster.stuckctl([
      'unblock',
      '--dry-run',
      '--why',
      '--stuck-after=0s',
      ...pasted.targets,
    ]);
    const [command] = /^ +kubectl .*?\]'$/ms.exec(stdout);
    expect(command).toContain('\n');
    await paste(command);
    await cluster.waitGone(pasted.parts.owner);
  });

  test.concurrent.for(lostRights)(
    'the permanent fix for $name unblocks the object',
    async ({ targets, parts }) => {
      const { causes } = await diagnose(cluster, targets);
      expect(causes.map(({ code }) => code)).toEqual(['rbac-gap']);
      const { summary, command } = causes[0].remedies[parts.rank];
      expect(summary).toContain(parts.advice);
      await paste(command);
      await cluster.waitGone(parts.object, 60_000);
    },
  );

  test('a controller scaled to zero is scaled up, with a warning if GitOps will undo that', async () => {
    await cluster.patch(scaled.parts.operator.deployment, {
      metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } },
    });
    const outcome = await unblock(cluster, [...scaled.targets, '--yes']);
    expect(outcome).toMatchObject({ code: 0, steps: [{ warning: expect.stringContaining('Flux') }] });
    expect(changes(outcome.writes)).toEqual(['patch deployments/controller-manager']);
  });
});

describe('a disk that would be destroyed', () => {
  test('is retained first with --retain-volumes', async () => {
    const outcome = await unblock(cluster, [
      ...targetArguments([inUse.parts.claim]),
      '--yes',
      '--max-risk=data-loss',
      '--retain-volumes',
    ]);
    expect(outcome.code).toBe(0);
    expect(outcome.writes.map(({ verb, resource }) => `${verb} ${resource}`)).toEqual([
      'patch persistentvolumes',
      'delete pods',
    ]);
    expect((await cluster.get(inUse.parts.volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
  });

  test('is offered Retain at a terminal, and if that step is declined the PVC is not unblocked', async () => {
    const mark = cluster.audit.mark();
    const terminal = atTerminal(cluster, [
      'unblock',
      '--stuck-after=0s',
      '--max-risk=data-loss',
      ...finished.targets,
    ]);
    await terminal.answer('y\n');
    await terminal.answer('n\n');
    expect((await terminal.done).code).toBe(2);
    expect(terminal.output.stdout).toContain('Step 2 cancelled');
    expect(cluster.audit.writes(mark)).toEqual([]);
  });
});
