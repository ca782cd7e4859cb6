import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/apply/clock.ts';
import { withReports } from '../../src/cli/run-reports.ts';
import { invoke } from '../../src/model/command.ts';
import { UserError } from '../../src/model/errors.ts';
import { runSummaryWithin } from '../../src/report/incident-note.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { rigFor } from '../apply/rig.ts';
import { parseXml } from '../report/xml.ts';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { run } from './run.ts';

const FORMATS = ['junit', 'markdown', 'json', 'text'];

function pipeline() {
  const folder = mkdtempSync(join(tmpdir(), 'stuckctl-reports-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const read = (name) => readFileSync(join(folder, 'out', name), 'utf8');
  const report = FORMATS.map((format) => `${format}=${join(folder, 'out', format)}`);
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: join(folder, 'out', 'summary') };
  const log = [];
  const io = { program: 'stuckctl', env, clock: systemClock, stderr: { write: (text) => log.push(text) } };
  const failures = () =>
    parseXml(read('junit')).flatMap(({ name, attributes }) => (name === 'failure' ? attributes.type : []));
  const args = report.map((each) => `--report=${each}`);
  const as = (command, work, flags = {}) => withReports(command, { report, ...flags }, io, work);
  return { folder, read, args, env, log, failures, as };
}

/** A run that removes the finalizer of a deleted operator. */
function removal(onWrite?) {
  const things = [terminating(object('departed.dev/v1', 'Thing', 'shop/a'), ['departed.dev/hold'])];
  const rest = [
    object('departed.dev/v1', 'Thing', 'shop/bystander'),
    ...operator('departed/manager', [rule('departed.dev', ['things'], ['watch', 'update'])], { gone: true }),
  ];
  return rigFor({
    scan: () => diagnosisOf(snapshotOf([...things, ...rest])),
    stored: () => things[0],
    onWrite: (_, rig) => (onWrite ? onWrite(rig) : things.pop()),
  });
}

const ending = (outcome, code) => async (keep) => {
  keep(outcome);
  return code;
};

test('unblock writes every report, the summary and annotations, and leaves stdout to the document', async () => {
  const { args, env, read, failures } = pipeline();
  const { code, stdout, stderr } = await run(['unblock', '--demo', '--dry-run', '-ojson', ...args], env);
  expect(code).toBe(2);
  expect(JSON.parse(read('json'))).toEqual(JSON.parse(stdout));
  expect(failures()).toContain('controller-missing');
  expect(stderr).toMatch(/^::error title=.*controller-missing/m);
  expect(read('text')).toContain('Step 1');
  expect(read('summary')).toContain(read('markdown'));
  expect(read('summary')).toContain('**Best fix**');
});

test('a dry run that has a step for every cause has no failure', async () => {
  const { args, env, failures } = pipeline();
  const { code, stderr } = await run(
    ['unblock', '--demo', '--dry-run', '--max-risk=data-loss', ...args],
    env,
  );
  expect([code, failures()]).toEqual([0, []]);
  expect(stderr).not.toContain('::error');
});

test('a run that cleared its scope passes, and warns of resources that may be orphaned', async () => {
  const { as, failures, log, read } = pipeline();
  expect(await as('unblock', ending(await removal().run(), 0))).toBe(0);
  expect(failures()).toEqual([]);
  expect(read('junit')).toMatch(/<skipped message="Thing shop\/a/);
  expect(log.join('')).toMatch(/^::warning title=stuckctl%3A may be orphaned/m);
});

test.for([
  [0, 0],
  [1, 1],
  [2, 0],
  [3, 0],
  [130, 130],
])('--exit-zero turns %i into %i, and hides no failure from JUnit', async ([code, expected]) => {
  const { as, failures } = pipeline();
  expect(await as('unblock', ending(await removal().run(), code), { exitZero: true })).toBe(expected);
  expect(failures().length > 0).toBe(code !== 0 && code !== 3);
});

test.for([
  [false, 0, []],
  [true, 2, ['leftover']],
])('leftovers are shown, and with --fail-on-leftovers=%s', async ([failOnLeftovers, code, expected]) => {
  const { as, failures, read, log } = pipeline();
  const command = invoke('kubectl', 'delete', 'clusterrole/stray');
  const leftovers = [{ id: 'x', kind: 'ClusterRole', name: 'stray', reason: 'Nothing binds it.', command }];
  await as('delete', ending({ ...(await removal().run()), leftovers }, code), { failOnLeftovers });
  expect(failures()).toEqual(expected);
  for (const text of [...['junit', 'markdown', 'json', 'summary'].map(read), log.join('')])
    expect(text).toMatch(/Nothing binds it.*kubectl delete clusterrole\/stray/s);
  expect(read('markdown')).toMatch(/^## stuckctl `delete/);
});

test('a refusal before the first write is a failure', async () => {
  const { as, failures, read } = pipeline();
  const outcome = await removal().run(0, { maxRisk: 'repair', force: [] });
  await as('delete', ending({ ...outcome, refused: [{ reason: 'Two would be stranded.' }] }, 2));
  expect(failures()).toEqual(['controller-missing', 'no-more-steps', 'refused']);
  expect(read('markdown')).toContain('Two would be stranded.');
});

test('an error is in every report, with the writes before it', async () => {
  const { as, failures, read } = pipeline();
  const outcome = { ...(await removal().run()), ended: 'failed' };
  const work = async (keep) => {
    keep(outcome);
    throw new UserError('the token has expired');
  };
  await expect(as('unblock', work, { exitZero: true })).rejects.toThrow('expired');
  expect(failures()).toEqual(['failed', 'error']);
  for (const name of [...FORMATS, 'summary']) {
    expect(read(name)).toContain('the token has expired');
    expect(read(name)).toContain('departed.dev/hold');
  }
});

test('an error before the cluster was read is in every report too', async () => {
  const { args, env, failures, read } = pipeline();
  expect((await run(['unblock', '--yes', '--exit-zero', ...args], env)).code).toBe(1);
  expect(failures()).toEqual(['error']);
  for (const name of [...FORMATS, 'summary']) expect(read(name)).toContain('--yes');
});

test('a killed run leaves a failure in the reports, and a second Ctrl-C adds the changes so far', async () => {
  const { as, failures, read } = pipeline();
  await as('unblock', ending(await removal().run(), 0));
  const rig = removal(({ abandon }) => abandon());
  await as('unblock', async (keep) => {
    expect(failures()).toEqual(['error']);
    await rig.run(0);
    keep(rig.reportAborted);
    expect(JSON.parse(read('json'))).toMatchObject({
      ended: 'interrupted',
      steps: [{ status: 'uncertain' }],
    });
    expect(failures()).toEqual(['interrupted']);
    return 130;
  });
});

test.for(['junit=FILE/x.xml', 'junit=FOLDER', 'dot=FOLDER/x', 'junit='])(
  '--report %s is refused before the run starts',
  async (given) => {
    const { as, folder } = pipeline();
    writeFileSync(join(folder, 'file'), '');
    const report = [given.replace('FILE', 'FOLDER/file').replace('FOLDER', folder)];
    await expect(as('unblock', () => expect.unreachable(), { report })).rejects.toThrow(UserError);
  },
);

test('the job summary fits in the bytes that are left', async () => {
  const ended = { command: 'unblock', outcome: await removal().run(0, { maxRisk: 'repair', force: [] }) };
  for (let room = 0; room < 4000; room += 37)
    expect(Buffer.byteLength(runSummaryWithin(ended, NO_ROUTE, room))).toBeLessThanOrEqual(room);
  expect(runSummaryWithin(ended, NO_ROUTE, 300)).toContain('cut to fit');
});
