import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { run } from './run.ts';

const scratch = mkdtempSync(join(tmpdir(), 'stuckctl-cli-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function file(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}
const demo = readFileSync('fixtures/demo.json', 'utf8');

test('the demo shows three causes', async () => {
  const { code, stdout } = await run(['diagnose', '--demo']);
  expect(code).toBe(2);
  await expect(stdout).toMatchFileSnapshot('golden/diagnose.txt');
});

test('the demo has a plan, with no cluster', async () => {
  const { code, stdout } = await run(['unblock', '--demo', '--dry-run']);
  expect(code).toBe(2);
  await expect(stdout).toMatchFileSnapshot('golden/plan.txt');
});

test("YAML is the same report as JSON, and kubectl's flag spellings work", async () => {
  const json = JSON.parse((await run(['-n=cnv', 'diagnose', '--demo', '-o=json'])).stdout);
  expect(json.causes).toHaveLength(1);
  expect(parse((await run(['diagnose', '--demo', '-ncnv', '-oyaml'])).stdout)).toEqual(json);
});

test.for([
  ['crd/dataimportcrons.cdi.kubevirt.io'],
  ['CDI', 'cdi-main'],
  ['cdis.cdi.kubevirt.io/cdi-main'],
  ['cdis.v1beta1.cdi.kubevirt.io/cdi-main'],
  ['dataimportcron', '-n', 'os-images'],
])('%s is a target', async (words) => {
  const { causes } = JSON.parse((await run(['diagnose', '--demo', '-ojson', ...words])).stdout);
  expect(causes.map(({ code }) => code)).toEqual(['controller-missing']);
});

test('a deletion that is more recent than --stuck-after, or outside the selector, is not stuck', async () => {
  expect(await run(['diagnose', '--demo', '--stuck-after=1h'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('not yet stuck'),
  });
  expect((await run(['diagnose', '--demo', '-l', 'team=none'])).code).toBe(0);
});

test('colour follows FORCE_COLOR, and NO_COLOR overrides it', async () => {
  expect((await run(['diagnose', '--demo'], { FORCE_COLOR: '1' })).stdout).toContain('\x1b[');
  expect((await run(['diagnose', '--demo'], { FORCE_COLOR: '1', NO_COLOR: '1' })).stdout).not.toContain(
    '\x1b',
  );
});

test('one run writes several reports, and under GitHub Actions keeps stdout parseable', async () => {
  const [junit, markdown, summary] = ['out/a.xml', 'out/a.md', 'summary.md'].map((name) =>
    join(scratch, name),
  );
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary };
  const { code, stdout, stderr } = await run(
    [
      'diagnose',
      '--demo',
      '-ojson',
      '--exit-zero',
      `--report=junit=${junit}`,
      `--report=markdown=${markdown}`,
    ],
    env,
  );
  expect(code).toBe(0);
  expect(JSON.parse(stdout).causes).toHaveLength(3);
  expect(stderr.match(/^::error/gm)).toHaveLength(3);
  expect(readFileSync(junit, 'utf8')).toContain('<failure');
  for (const path of [markdown, summary]) expect(readFileSync(path, 'utf8')).toContain('```mermaid');
});

test.for(['text', 'name', 'json', 'yaml'])('hostile text from a cluster stays text in %s', async (format) => {
  const hostile = JSON.stringify("x\x1b[2J\x9b\n::error::a ##[group]b'; touch $(id) #\u202e").slice(1, -1);
  const path = file(
    'hostile.json',
    demo.replaceAll('dataImportCronFinalizer', () => hostile).replaceAll('cdi-main', () => hostile),
  );
  for (const args of [
    ['diagnose', '-o', format],
    ['unblock', '--dry-run', '-o', format === 'json' ? 'json' : 'text'],
  ]) {
    const { code, stdout } = await run([...args, '--from', path]);
    expect(code).toBe(2);
    expect(stdout).toContain('touch');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
    expect(stdout).not.toMatch(/^\s*::/m);
  }
});

test.for([
  [['diagnose', '--nope'], "unknown option '--nope'"],
  [['diagnose', '--demo', '--stuck-after', '5'], 'with a unit'],
  [['diagnose', '--demo', '-o', 'xml'], 'Allowed choices'],
  [['diagnose', '--demo', 'gizmo/x'], 'no resource type "gizmo"'],
  [['diagnose', '--demo', 'ns/nowhere'], 'Namespace nowhere was not found'],
  [['diagnose', '--demo', 'ns/a', 'b'], 'mix the forms'],
  [['diagnose', '--demo', '-l', ''], 'not a label selector'],
  [['diagnose', '--demo', '-n', ''], 'not a namespace name'],
  [['diagnose', '--demo', '--report', 'pdf=a'], 'FORMAT=FILE'],
  [['diagnose', '--from', '/nonexistent/x.json'], '/nonexistent/x.json'],
  [['diagnose', '--from', file('cut.json', demo.slice(0, 5000))], 'cut.json'],
  [['diagnose', '--from', file('new.json', demo.replace('"version":1', '"version":99'))], 'Upgrade stuckctl'],
  [
    ['diagnose', '--from', file('odd.json', demo.replace('"objects":[', '"objects":[7,'))],
    'damaged snapshot',
  ],
  [['diagnose'], 'No cluster is configured'],
  [['unblock', '--demo'], 'Add --dry-run'],
  [['unblock', '--yes'], 'explicit scope'],
  [['unblock', '--cause=in-use', '--yes'], 'a cause code is not enough'],
  [['unblock', '--cause=7f3a9c', '--cause=in-use', '--yes'], 'explicit scope'],
  [['unblock', '--cause=', '-A', '--yes'], 'is not a cause key or code'],
  [['diagnose', '--demo', '--cause=c1'], 'is not a cause key or code'],
  [['unblock', 'ns', '--yes'], 'names no object'],
  [['unblock', 'ns', '', '--yes'], 'is not a target'],
  [['unblock', '-n', '', '--yes'], 'is not a namespace name'],
  [['unblock', 'ns', '-l', '', '--yes'], 'is not a label selector'],
  [['unblock', 'ns', '-l', 'team!=', '--yes'], 'has an empty part'],
  [['unblock', 'ns', '-l', 'ci=true,', '--yes'], 'has an empty part'],
  ...['', '-1', '1.5', '1e3', 'all'].map((value) => [['unblock', `--max-changes=${value}`], 'whole number']),
  [['unblock', 'pvc', '--force-finalizer=x'], 'named target'],
  [['preflight'], 'named objects or -f'],
])('%j is a short error', async ([args, message]) => {
  const { code, stdout, stderr } = await run(args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr.trim().split('\n').length).toBeLessThan(4);
});

test.for([
  [['diagnose', '-ojson'], /No cluster/],
  [['audit', '--output=json', '--nonsense'], /unknown option/],
  [['history', 'nope', '-o', 'json'], /nope/],
])('the error of %j is also printed as JSON', async ([args, message]) => {
  const { code, stdout } = await run(args);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ schemaVersion: 1, error: expect.stringMatching(message) });
});

test('an error after the result adds no second JSON document', async () => {
  const { code, stdout } = await run(['diagnose', '--demo', '-ojson', '--report=json=/dev/null/report']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).causes).not.toEqual([]);
});
