import { describe, expect, test } from 'vitest';
import { styleFor } from '../../src/cli/session.ts';
import { suspectsIn } from '../../src/diagnosis/culprits.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { invoke } from '../../src/model/command.ts';
import { render } from '../../src/report/formats.ts';
import { styleOf } from '../../src/report/style.ts';
import { run } from '../cli/run.ts';
import { scenarios } from '../cluster/scenarios/all.ts';
import { recordingOf } from '../recordings/recording.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { expectInertInLogs, forHostileText, reportSaying } from './hostile.ts';
import { printed } from './printed.ts';
import { manyCauses } from './samples.ts';

const replay = async (command, name, ...args) =>
  JSON.parse(
    (await run([command, '--from', recordingOf(name), '--stuck-after=0s', '-ojson', ...args])).stdout,
  );
const keysIn = ({ causes }) => causes.map(({ key }) => key);

test.for(scenarios)(
  'a key of $name is the same in a narrower scope, and picks its cause',
  async ({ name, targets }) => {
    const whole = await replay('diagnose', name);
    expect(keysIn(whole)).toEqual(expect.arrayContaining(keysIn(await replay('diagnose', name, ...targets))));
    for (const cause of whole.causes.slice(0, 1))
      expect((await replay('diagnose', name, `--cause=${cause.key}`)).causes).toEqual([cause]);
  },
);

describe('an object with two causes', () => {
  test('is not promised to go when one is picked, and the other is named', async () => {
    const { causes } = await replay('diagnose', 'leftover-webhook');
    const [missing, webhook] = ['controller-missing', 'webhook-unavailable'].map((wanted) =>
      causes.find(({ code }) => code === wanted),
    );
    const { notes } = await replay('diagnose', 'leftover-webhook', `--cause=${missing.key}`);
    expect(notes).toEqual([expect.stringContaining(webhook.key)]);
    const { steps } = await replay(
      'unblock',
      'leftover-webhook',
      `--cause=${missing.key}`,
      '--dry-run',
      '--max-risk=skip-cleanup',
    );
    expect(steps).toMatchObject([{ cause: 'controller-missing', frees: [], status: 'held-back' }]);
  });
});

test('a key that matches nothing never reads as a clean cluster', async () => {
  const { code, stdout } = await run(['diagnose', '--demo', '--cause=000000']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^No such cause was seen\..*there are 3 causes/s);
});

test('a culprit leads to the keys of its causes, and is no scope for unblock', async () => {
  const target = ['--demo', 'deploy/hostpath-provisioner-operator'];
  const { causes } = JSON.parse((await run(['diagnose', ...target, '-ojson'])).stdout);
  expect(causes).toMatchObject([{ code: 'rbac-gap' }]);
  expect((await run(['diagnose', ...target])).stdout).toContain(`unblock --cause=${causes[0].key} --demo`);
  expect(JSON.parse((await run(['unblock', ...target, '--dry-run', '-ojson'])).stdout).steps).toEqual([]);
});

test('at 80 by 24, the overview and the next command are the last screen', async () => {
  const style = styleFor({}, { env: {}, program: 'stuckctl' }, { columns: 80, rows: 24 });
  const lines = (await render('text', manyCauses(22), style, [])).split('\n');
  const screen = lines.slice(-24);
  expect(screen[0]).toBe('22 objects are stuck, from 22 causes.');
  expect(screen.join('\n')).toMatch(/And 5 more.*\n\nIn full: .*--cause=.*\nNext: .*\n$/);
  expect(lines.filter((line) => /^\d+\. /.test(line))).toHaveLength(3);
});

test.for([60, 80, 120])('text and table follow a width of %i', async (columns) => {
  const widest = async (format) => {
    const { stdout } = await run(['diagnose', '--demo', '-o', format], { COLUMNS: String(columns) });
    return Math.max(...stdout.split('\n').map(({ length }) => length));
  };
  expect(await widest('text')).toBe(columns);
  expect(await widest('table')).toBeLessThanOrEqual(columns);
});

test.for(['text', 'json', 'yaml', 'markdown', 'junit'])('commands carry --context in %s', async (format) => {
  const { stdout } = await run(['diagnose', '--demo', '--context=prod', '-o', format], { CI: 'true' });
  expect(new Set(stdout.match(/kubectl \S+/g))).toEqual(new Set(['kubectl --context=prod']));
});

test("Helm's commands get Helm's flags", () => {
  const connection = Object.entries({ context: 'a b', as: 'kim', kubeconfig: 'k' });
  expect(printed(invoke('helm', 'uninstall', 'x'), { connection })).toBe(
    "helm uninstall x '--kube-context=a b' --kube-as-user=kim --kubeconfig=k",
  );
});

test('the teardown order leads in a pipeline, and stays out of the way elsewhere', async () => {
  expect((await run(['diagnose', '--demo'])).stdout).not.toContain('teardown');
  const { stdout } = await run(['diagnose', '--demo', '-n', 'cnv', '-omarkdown'], { CI: 'true' });
  expect(/^### .*/m.exec(stdout)[0]).toContain('teardown order');
  expect([...stdout.matchAll(/^kubectl delete (\w+)/gm)].map(([, type]) => type)).toEqual([
    'dataimportcrons',
    'hyperconvergeds',
    'deployments',
  ]);
});

test.for(['table', 'wide', 'name'])('hostile text stays on its row in %s', (format) =>
  forHostileText(async (text) => {
    const output = await render(format, reportSaying(text), styleOf(false), []);
    expectInertInLogs(output);
    expect(output.split('\n')).toHaveLength(3);
  }, 50),
);

test('an object that is marked hands-off gets a manual step, and no --force-finalizer', () => {
  const remediesWith = (annotations) => {
    const held = terminating(object('v1', 'ConfigMap', 'shop/held'), ['example.net/keep'], { annotations });
    return printed(diagnosisOf(snapshotOf([held])).report).causes[0].remedies;
  };
  expect(remediesWith({}).at(-1).command).toContain('--force-finalizer');
  expect(remediesWith({ 'stuckctl.io/hands-off': 'ask Kim' }).at(-1)).toMatchObject({
    summary: expect.stringContaining('ask Kim'),
    command: expect.stringMatching(/^kubectl patch/),
    risk: 'skip-cleanup',
    automatic: false,
  });
});

test('a deleted Deployment is the culprit where only its ServiceAccount is tied to the finalizer', () => {
  const rbac = operator('ops/manager', [rule('example.com', ['widgets', 'widgets/status'], ['*'])]).slice(
    0,
    3,
  );
  const event = object('v1', 'Event', 'ops/scaled', {
    involvedObject: { kind: 'Deployment', namespace: 'ops', name: 'manager' },
    reason: 'ScalingReplicaSet',
    lastTimestamp: ago(900),
  });
  const widget = terminating(object('example.com/v1', 'Widget', 'shop/w1'), ['example.com/cleanup']);
  const { view } = diagnosisOf(snapshotOf([...rbac, event, widget]));
  const scope = scopeOf(['deployment/manager'], { namespace: 'ops' });
  const { report } = diagnose(view, {
    scope: { ...scope, mayBeGone: true },
    stuckAfter: 0,
    suspects: suspectsIn(view, scope),
  });
  expect(report.causes).toMatchObject([{ code: 'controller-missing', subject: { kind: 'ServiceAccount' } }]);
});
