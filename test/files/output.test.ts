import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { commandEnvironment, stuckctlBin } from '../cluster/command.ts';

const scratch = mkdtempSync(join(tmpdir(), 'stuckctl-output-'));
afterAll(() => rmSync(scratch, { recursive: true }));

describe.for(['json', 'snapshot'])('a %s file', (format) => {
  const at = (name) => join(scratch, `${format}-${name}`);
  const write = async (path) =>
    (await run(['diagnose', '--demo', '--exit-zero', `--report=${format}=${path}`])).code;

  test('replaces an existing file atomically, and leaves no temporary file', async () => {
    writeFileSync(at('old'), 'old');
    chmodSync(at('old'), 0o664);
    const { ino } = statSync(at('old'));
    expect(await write(at('old'))).toBe(0);
    expect(statSync(at('old')).ino).not.toBe(ino);
    expect(statSync(at('old')).mode & 0o777).toBe(format === 'json' ? 0o664 : 0o600);
    expect(readdirSync(scratch).filter((name) => name.endsWith('.tmp'))).toEqual([]);
  });

  test('is written through symlinks, whether or not their target exists', async () => {
    symlinkSync(`${format}-target`, at('inner'));
    symlinkSync(at('inner'), at('outer'));
    for (const _ of ['absent', 'present']) {
      expect(await write(at('outer'))).toBe(0);
      expect(['outer', 'inner'].map((name) => lstatSync(at(name)).isSymbolicLink())).toEqual([true, true]);
      expect(JSON.parse(readFileSync(at('target'), 'utf8'))).toHaveProperty('objects');
    }
  });

  test('is written into a FIFO without replacing the FIFO', async () => {
    execFileSync('mkfifo', [at('fifo')]);
    const [text, code] = await Promise.all([readFile(at('fifo'), 'utf8'), write(at('fifo'))]);
    expect(JSON.parse(text)).toHaveProperty('objects');
    expect([code, statSync(at('fifo')).isFIFO()]).toEqual([0, true]);
  });

  test('is refused for a loop of symlinks', async () => {
    symlinkSync(at('loop'), at('loop'));
    expect(await write(at('loop'))).toBe(1);
  });
});

describe('stdout', () => {
  const shell = (script) =>
    spawnSync(
      'bash',
      ['-c', `demo() { "$0" '${stuckctlBin}' diagnose --demo -ojson "$@"; }; ${script}`, process.execPath],
      {
        cwd: scratch,
        env: commandEnvironment(),
        encoding: 'utf8',
      },
    );

  test
    .skipIf(!existsSync('/dev/full'))
    .for(['demo >/dev/full', "trap '' XFSZ; ulimit -f 1; demo --exit-zero >short"])(
    'exits 1 if the write fails: %s',
    (script) => {
      expect(shell(script)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('cannot write to stdout'),
      });
    },
  );

  test('keeps the exit code if it is a closed pipe', () => {
    expect(shell('set -o pipefail; demo | true')).toMatchObject({ status: 2, stderr: '' });
  });

  test('is not replaced by a report to /dev/fd/1 if it is a file', () => {
    shell('demo --report=dot=/dev/fd/1 >both');
    expect(readFileSync(join(scratch, 'both'), 'utf8')).toMatch(/schemaVersion.*digraph/s);
  });
});
