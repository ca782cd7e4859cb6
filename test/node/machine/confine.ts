import { join } from 'node:path';

/** The host folders that a node writes to. Empty folders are mounted over them. */
export const COVERED = ['/var/lib', '/var/log', '/run'];
export const NODE_NAME = 'real-node';
/** These addresses exist only in the node's network namespace, which has no route out. */
export const NODE_ADDRESS = '10.95.0.1';
export const SERVICE_ADDRESS = '10.96.0.1';

/** A kubelet sets these for the whole machine unless they already have these values, so it is shown fake files. */
const KERNEL_SETTINGS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

export const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** In a cgroup namespace, a new mount of a hierarchy has the run's own cgroup as its root. */
function mountHierarchy({ controllers }) {
  const names = controllers.map((controller) => controller.replace('name=', ''));
  const point = `/sys/fs/cgroup/${names.join()}`;
  const options = controllers[0].startsWith('name=') ? ['none', ...controllers] : controllers;
  const links = names.length > 1 ? names.map((name) => `ln -s ${point} /sys/fs/cgroup/${name}`) : [];
  return [`mkdir ${point}`, `mount -t cgroup -o ${options.join()} cgroup ${point}`, ...links];
}

function setUp({ directory, cgroups }) {
  const own = (name) => quote(join(directory, name));
  return [
    `mkdir -p ${own('tmp')} ${own('var/lib')} ${own('var/log')}`,
    // Mount the tmpfs first, because mount stores state in /run.
    'mount -n -t tmpfs -o mode=755 tmpfs /run',
    `mount --bind ${own('var/lib')} /var/lib`,
    `mount --bind ${own('var/log')} /var/log`,
    // runc takes the first mount that it finds of a hierarchy, even a hidden one.
    'umount -R /sys/fs/cgroup',
    'mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup',
    ...cgroups.flatMap(mountHierarchy),
    ...Object.entries(KERNEL_SETTINGS).flatMap(([name, value], index) => [
      `echo ${value} >/run/sysctl-${index}`,
      `mount --bind /run/sysctl-${index} /proc/sys/${name}`,
    ]),
    // Shared again, but now only among the node and its containers, as a CSI driver's mounts need.
    'mount --make-rshared /',
    `echo ${NODE_NAME} >/proc/sys/kernel/hostname`,
    'ip link set lo up',
    `ip address add ${SERVICE_ADDRESS}/32 dev lo`,
    'ip link add node0 type bridge',
    `ip address add ${NODE_ADDRESS}/24 dev node0`,
    'ip link set node0 up',
    `export TMPDIR=${own('tmp')} STUCKCTL_NODE_DIRECTORY=${quote(directory)}`,
    // The shell stays as PID 1, to reap containerd's orphans. When it exits, every process and mount ends too.
    '"$@"',
    'exit',
  ];
}

/** Returns the command line that runs `command` in the run's cgroups and in new namespaces, until this process exits. */
export function confined(run, command) {
  const shell = (lines) => ['sh', '-ec', lines.join('\n'), 'sh'];
  const enterCgroups = run.cgroups.map(
    ({ directory }) => `echo $$ >${quote(join(directory, 'cgroup.procs'))}`,
  );
  const namespaces = ['--net', '--mount', '--uts', '--ipc', '--pid', '--cgroup'];
  return [
    ...['setpriv', '--pdeathsig', 'KILL'],
    ...shell([...enterCgroups, 'export STUCKCTL_NODE_PID=$$', 'exec "$@"']),
    ...['unshare', ...namespaces, '--propagation', 'private', '--mount-proc', '--kill-child'],
    ...shell(setUp(run)),
    ...command,
  ];
}

/** Returns the run's `directory`, and the host `pid` that identifies its namespaces. Throws outside them. */
export function confinement() {
  const { STUCKCTL_NODE_DIRECTORY: directory, STUCKCTL_NODE_PID: pid } = process.env;
  if (directory && pid) return { directory, pid };
  throw new Error(
    'A kubelet would change this machine. Use npm run test:node or npm run lab:node, which confine it.',
  );
}
