import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { provideBinaries } from '../cluster/binaries.ts';
import { commandEnvironment, spawnCommand } from '../cluster/command.ts';
import { until } from '../cluster/wait.ts';
import { BUSYBOX } from './parts/images.ts';

// These runs are nested in the run that executes this file. The outer run is their machine, so nothing else changes it.

const script = (file) => [process.execPath, '--import=tsx', `test/node/${file}`];
const start = ([command, ...args], env) => spawnCommand(command, args, { env: commandEnvironment(env) });
/** Starts a complete run that ends before it starts a node. */
const shortRun = (...prefix) => start([...prefix, ...script('run.ts'), '--help'], { CI: 'true' }).done;

function machineState() {
  const commands = [
    // A new /proc shows the kernel's own values, which the outer run has covered with files.
    'unshare --mount-proc sh -c "cd /proc/sys; grep . vm/overcommit_memory vm/panic* kernel/panic* kernel/keys/*"',
    'cat /proc/self/mountinfo /proc/sys/net/ipv4/ip_forward',
    'ip -brief address',
    'find /sys/fs/cgroup -type d',
    'find /var/lib /var/log /run /etc /opt -maxdepth 2',
    'find "$TMPDIR" -maxdepth 1 -name "stuckctl-*"',
  ];
  return execFileSync('sh', ['-ec', commands.join('\n')], { encoding: 'utf8' }).split('\n');
}

test('a run does not disturb a live run, and removes everything that a killed run left', async () => {
  const before = machineState();
  const lab = start(script('lab.ts'));
  onTestFinished(() => {
    lab.child.kill('SIGTERM');
    return lab.done;
  });
  await until('the node', () => lab.output.stdout || lab.child.exitCode !== null, 600_000);
  expect(lab.child.exitCode, lab.output.stderr).toBe(null);
  const enter = lab.output.stdout.trim();
  const inside = (command) => start([enter, 'sh', '-ec', command]).done;
  const started = await inside(`kubectl run app --image=${BUSYBOX} -- sleep inf
    kubectl wait --for=condition=Ready pod/app --timeout=10m`);
  expect(started.code, started.stderr).toBe(0);

  const notOfARun = (line) => !line.includes(`stuckctl-node-${lab.child.pid}-`);
  expect(machineState().filter(notOfARun)).toEqual(before);
  expect(await shortRun()).toMatchObject({ code: 0 });
  expect(await shortRun('unshare', '--pid', '--fork', '--mount-proc')).toMatchObject({ code: 0 });
  expect(await inside('kubectl exec app -- echo alive')).toMatchObject({ stdout: 'alive\n' });

  // A frozen pod survives even the end of its PID namespace.
  const cgroups = readFileSync(join(dirname(enter), 'cgroups'), 'utf8').split('\n');
  expect(await inside('echo FROZEN >/sys/fs/cgroup/freezer/kubepods/freezer.state')).toMatchObject({
    code: 0,
  });
  lab.child.kill('SIGKILL');
  await until('the run to die', () => lab.child.signalCode);
  expect([dirname(enter), ...cgroups].filter((path) => !existsSync(path))).toEqual([]);

  expect(await shortRun()).toMatchObject({ code: 0 });
  expect(machineState()).toEqual(before);
});

const withoutCgroupV1 = ['unshare', '--mount', 'sh', '-c', 'umount -R /sys/fs/cgroup && exec "$@"', 'sh'];

test.for([
  { reason: 'The node needs root', prefix: ['unshare', '--user'] },
  { reason: 'The node needs cgroup v1', prefix: withoutCgroupV1 },
  { reason: 'The node needs namespaces', prefix: ['setpriv', '--bounding-set=-sys_admin'] },
  { reason: 'Not on the PATH: unshare', env: { PATH: '' } },
])(
  'an unsuitable machine is reported, and fails the run in CI: $reason',
  async ({ reason, prefix = [], env }) => {
    const before = machineState();
    for (const [CI, code] of [
      ['', 0],
      ['true', 1],
    ]) {
      const result = await start([...prefix, ...script('run.ts')], { ...env, CI }).done;
      expect(result).toMatchObject({ code, stderr: expect.stringContaining(reason) });
    }
    expect(machineState()).toEqual(before);
  },
);

test('an unreachable package mirror is reported', async () => {
  const env = {
    CI: 'true',
    XDG_CACHE_HOME: mkdtempSync(join(tmpdir(), 'cache-')),
    STUCKCTL_TEST_BINARIES: dirname(provideBinaries().kubectl),
    STUCKCTL_TEST_DEBIAN_MIRROR: 'file:/nonexistent',
  };
  const { code, stderr } = await start(script('run.ts'), env).done;
  expect([code, stderr]).toEqual([1, expect.stringContaining("Debian's packages could not be downloaded")]);
});
