import { expect, test } from 'vitest';
import { listAllCommand } from '../../src/actions/fetch-commands.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { viewOf } from '../../src/cli/session.ts';
import { invoke } from '../../src/model/command.ts';
import { rescuePlan } from '../../src/plan/rescue/rescue.ts';
import { forecast } from '../../src/preflight/forecast.ts';
import { run } from '../cli/run.ts';
import { recordingOf } from '../recordings/recording.ts';
import { addedBy, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { printed } from './printed.ts';

const prod = { program: 'stuckctl', connection: [['context', 'prod']] };

const replay = async (...args) =>
  JSON.parse((await run([...args, '--stuck-after=0s', '--context=prod', '-ojson'])).stdout);

function preflight() {
  const metadata = { finalizers: ['acme.io/keep'], managedFields: [addedBy('widgets', 'acme.io/keep')] };
  const snapshot = snapshotOf([
    object('v1', 'Node', 'node', { status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
    object('acme.io/v1', 'Widget', 'shop/w1', { metadata }),
    ...operator('shop/widgets', [rule('acme.io', ['widgets'], ['get', 'list', 'watch', 'update'])]),
  ]);
  const view = viewOf(snapshot, builtInCatalog);
  return printed(
    forecast(view, [view.objects.get({ type: 'namespaces', name: 'shop' })], [], 'background'),
    prod,
  );
}

function rescue() {
  const snapshot = snapshotOf([
    terminating(object('v1', 'Namespace', 'shop'), []),
    terminating(object('v1', 'PersistentVolumeClaim', 'shop/data'), ['kubernetes.io/pvc-protection']),
  ]);
  const claim = { type: 'persistentvolumeclaims', namespace: 'shop', name: 'data' };
  const view = viewOf(snapshot, builtInCatalog);
  return printed(rescuePlan({ view, unfinished: () => undefined }, [claim]).verdicts, prod);
}

/** Returns each command in the strings of a JSON document, with the name of its field. */
function callsIn(value, key) {
  if (typeof value === 'string')
    return value
      .split(/\n| \| |\$\(/)
      .flatMap((call) => (/^(kubectl|helm|stuckctl) /.test(call) ? { key, call } : []));
  return Object.entries(value ?? {}).flatMap(([name, field]) =>
    callsIn(field, Array.isArray(value) ? key : name),
  );
}

test.for([
  ['diagnose', () => replay('diagnose', '--demo'), ['command', 'commands']],
  [
    'unblock',
    () =>
      replay(
        'unblock',
        '--from',
        recordingOf('claim-in-use'),
        '-A',
        '--dry-run',
        '--retain-volumes',
        '--max-risk=data-loss',
      ),
    ['command', 'rebind'],
  ],
  ['preflight', preflight, ['deleteFirst', 'safeOrder']],
  ['rescue', rescue, ['commands']],
])('every command in the JSON of %s carries --context', async ([, document, keys]) => {
  const calls = callsIn(await document());
  expect(calls.map(({ key }) => key)).toEqual(expect.arrayContaining(keys));
  expect(calls.filter(({ call }) => !/ --(kube-)?context=prod\b/.test(call))).toEqual([]);
});

test('a substitution gets the flags, and the filters in its pipeline get none', () => {
  expect(printed(listAllCommand('shop'), prod)).toBe(
    'kubectl --context=prod get "$(kubectl --context=prod api-resources --verbs=list --namespaced -o name | grep -vx secrets | paste -sd, -)" -n shop -o yaml',
  );
});

test('a command cannot be printed without its connection flags', () => {
  const command = invoke('kubectl', 'get', 'pods');
  expect(() => `Run ${command}`).toThrow('connection flags');
  expect(() => JSON.stringify({ command })).toThrow('connection flags');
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

test('an object that is marked hands-off gets a manual step, and no --force-finalizer', () => {
  const remediesWith = (annotations) => {
    const blocked = terminating(object('v1', 'ConfigMap', 'shop/held'), ['example.net/keep'], {
      annotations,
    });
    return printed(diagnosisOf(snapshotOf([blocked])).report).causes[0].remedies;
  };
  expect(remediesWith({}).at(-1).command).toContain('--force-finalizer');
  expect(remediesWith({ 'stuckctl.io/hands-off': 'ask Kim' }).at(-1)).toMatchObject({
    summary: expect.stringContaining('ask Kim'),
    command: expect.stringMatching(/^kubectl patch/),
    risk: 'skip-cleanup',
    automatic: false,
  });
});
