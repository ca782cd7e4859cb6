import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';

const { plugins } = parse(
  readFileSync(new URL('../../packaging/integrations/k9s.yaml', import.meta.url), 'utf8'),
);

const directory = mkdtempSync(join(tmpdir(), 'stuckctl-k9s-'));
afterAll(() => rmSync(directory, { recursive: true }));
writeFileSync(join(directory, 'stuckctl'), `#!/bin/sh\nprintf '%s\\n' "$KUBECONFIG" "$@"\n`, { mode: 0o755 });

const SHOWN = {
  KUBECONFIG: '',
  CONTEXT: 'default',
  CLUSTER: 'east',
  NAMESPACE: 'shop',
  NAME: 'w1',
  RESOURCE_NAME: 'widgets',
  RESOURCE_GROUP: 'example.com',
};

describe.each(['diagnose', 'unblock'])('the k9s plugin for %s', (name) => {
  const { command, args } = plugins[`stuckctl-${name}`];

  /** Returns stuckctl's arguments. k9s fills in placeholders in upper or lower case, and leaves unknown ones alone. */
  function press(shown, inherited = '') {
    const values = { ...SHOWN, ...shown };
    const filled = args.map((arg) =>
      arg.replace(/\$([\w-]+)/g, (all, key) => values[key.toUpperCase()] ?? all),
    );
    expect(filled[1], 'the script contains no placeholder').toBe(args[1]);
    const env = { PATH: `${directory}:${process.env.PATH}`, KUBECONFIG: inherited };
    const [variable, ...given] = execFileSync(command, filled, { env, input: '\n', encoding: 'utf8' }).split(
      '\n',
    );
    return { variable, given: given.slice(0, -2).filter((arg) => arg !== '--exit-zero') };
  }
  const usual = [name, 'widgets.example.com/w1', '--context=default', '--cluster=east', '--namespace=shop'];

  test.each(['config', "my team's config", 'east:1'])('passes the file %s as a flag', (file) => {
    const path = join(directory, file);
    writeFileSync(path, '');
    expect(press({ KUBECONFIG: path }, '/another/config').given).toEqual([...usual, `--kubeconfig=${path}`]);
  });

  test.each(['', '/a b/one:/two'])('passes %j as the variable', (list) => {
    expect(press({ KUBECONFIG: list }, list)).toEqual({ variable: list, given: usual });
  });

  test("does not fall back on the environment's cluster when the file does not exist", () => {
    const gone = join(directory, 'gone');
    expect(press({ KUBECONFIG: gone }, '/another/config').variable).toBe(gone);
  });

  test.each(['', '-'])('names no namespace for %j', (NAMESPACE) => {
    expect(press({ NAMESPACE }).given).toEqual(usual.slice(0, -1));
  });

  test('passes names as they are', () => {
    const odd = 'a "b" $(echo c); *';
    expect(press({ NAME: odd, CONTEXT: odd, CLUSTER: odd, NAMESPACE: odd }).given).toEqual([
      name,
      ...['widgets.example.com/', '--context=', '--cluster=', '--namespace='].map((start) => start + odd),
    ]);
  });
});
