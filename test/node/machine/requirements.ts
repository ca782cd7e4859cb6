import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import which from 'which';
import { cacheDirectory } from '../../cluster/binaries.ts';
import { hierarchies } from './cgroups.ts';
import { COVERED, confined } from './confine.ts';

const TOOLS = ['unshare', 'nsenter', 'setpriv', 'mount', 'ip', 'tar'];
const CONTROLLERS = ['cpu', 'cpuacct', 'cpuset', 'memory', 'devices', 'freezer', 'pids'];

/** Throws, with the reason, if this machine cannot run a node. */
export function checkMachine() {
  if (process.platform !== 'linux') throw new Error('The node needs Linux.');
  if (process.getuid() !== 0)
    throw new Error('The node needs root, since a kubelet mounts volumes and makes cgroups.');
  const tools = TOOLS.filter((tool) => !which.sync(tool, { nothrow: true }));
  if (tools.length > 0) throw new Error(`Not on the PATH: ${tools.join(', ')}.`);

  const mounted = hierarchies().flatMap(({ controllers }) => controllers);
  if (mounted.length === 0) {
    throw new Error(
      'The node needs cgroup v1, and this machine has no v1 hierarchy. On cgroup v2, the node would get controllers ' +
        "only if the machine's own cgroups were changed.",
    );
  }
  const controllers = CONTROLLERS.filter((controller) => !mounted.includes(controller));
  if (controllers.length > 0)
    throw new Error(`These cgroup v1 controllers are not mounted: ${controllers.join(', ')}.`);
  if (!existsSync('/dev/kmsg')) throw new Error('A kubelet needs /dev/kmsg.');

  for (const path of [process.cwd(), process.execPath, cacheDirectory(), tmpdir()]) {
    const real = existsSync(path) ? realpathSync(path) : path;
    const cover = COVERED.find((folder) => `${real}/`.startsWith(`${folder}/`));
    if (cover) throw new Error(`The node has a ${cover} of its own, which would hide ${real}.`);
  }
}

/** Throws if the kernel refuses something that the node will ask of it. */
export function checkKernel(run) {
  const probes = {
    'namespaces, mounts and a network bridge': 'true',
    'veth interfaces': 'ip link add probe0 type veth peer name probe1',
    [`overlayfs on ${tmpdir()} (TMPDIR chooses another place)`]:
      'cd "$(mktemp -d)" && mkdir l u w m && mount -t overlay -o lowerdir=l,upperdir=u,workdir=w overlay m',
  };
  for (const [feature, script] of Object.entries(probes)) {
    const [command, ...args] = confined(run, ['sh', '-c', script]);
    const { status, stderr } = spawnSync(command, args, { encoding: 'utf8' });
    if (status !== 0) throw new Error(`The node needs ${feature}: ${stderr.trim()}`);
  }
}
