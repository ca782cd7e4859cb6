import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cacheDirectory, provideBinaries } from '../../cluster/binaries.ts';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
// Trixie's runc needs a newer glibc than bookworm has.
const PACKAGES = [
  'containerd/trixie',
  'containernetworking-plugins/trixie',
  'busybox-static/trixie',
  'runc/bookworm',
];

/** Returns the paths of the node's programs, and installs them first if necessary. Throws if that fails. */
export function provideNodePrograms() {
  // conda-forge's control plane package includes the kubelet and the scheduler.
  const kubernetes = dirname(provideBinaries()['kube-apiserver']);
  const [kubelet, scheduler] = ['kubelet', 'kube-scheduler'].map((name) => join(kubernetes, name));
  const root = join(cacheDirectory(), 'container-runtime-trixie');
  if (!existsSync(root)) unpack(root);

  const [containerd, ctr, busybox] = ['containerd', 'ctr', 'busybox'].map((name) =>
    join(root, 'usr/bin', name),
  );
  const runc = join(root, 'usr/sbin/runc');
  for (const program of [kubelet, scheduler, containerd, runc]) {
    const { status, error, stderr } = spawnSync(program, ['--version'], { encoding: 'utf8' });
    if (status !== 0) throw new Error(`${program} does not run here: ${error?.message ?? stderr}`);
  }
  return { kubelet, scheduler, containerd, ctr, runc, busybox, cniPlugins: join(root, 'usr/lib/cni') };
}

function removeKilledInstalls(root) {
  for (const name of existsSync(dirname(root)) ? readdirSync(dirname(root)) : []) {
    const [, pid] = name.match(`^${basename(root)}\\.(\\d+)\\.partial$`) ?? [];
    if (pid && !existsSync(`/proc/${pid}`))
      rmSync(join(dirname(root), name), { recursive: true, force: true });
  }
}

/** Returns the URL of the archive that apt uses for this machine's main suite. */
function configuredMirror() {
  const format = ['indextargets', '--no-release-info', '--format', '$(REPO_URI) $(RELEASE)'];
  const [, mirror] = execFileSync('apt-get', format, { encoding: 'utf8' }).match(/^(\S+) [a-z]+$/m) ?? [];
  if (!mirror) throw new Error('apt names no archive. Set STUCKCTL_TEST_DEBIAN_MIRROR to a Debian mirror.');
  return mirror;
}

function unpack(root) {
  if (spawnSync('apt-get', ['--version']).error || !existsSync(KEYRING)) {
    throw new Error(`containerd comes from Debian's packages, which takes apt-get and ${KEYRING}.`);
  }
  console.error(`Unpacking containerd, runc, the CNI plugins and busybox from Debian into ${root}`);
  removeKilledInstalls(root);
  const mirror = process.env.STUCKCTL_TEST_DEBIAN_MIRROR || configuredMirror();

  // Renamed into place, so that an interrupted or concurrent install never looks like a finished one.
  const staging = `${root}.${process.pid}.partial`;
  const run = (command, ...args) =>
    execFileSync(command, args, { cwd: staging, stdio: 'pipe', timeout: 900_000 });
  // With sources and lists of its own, apt changes nothing on the machine.
  const settings = [
    `Dir::Etc::SourceList=${staging}/sources.list`,
    `Dir::Etc::SourceParts=${staging}/none`,
    `Dir::State::Lists=${staging}/lists`,
    `Dir::Cache=${staging}`,
    'Acquire::Languages=none',
    'Acquire::Retries=3',
  ];
  const apt = (...args) => run('apt-get', '-qq', ...settings.flatMap((each) => ['-o', each]), ...args);
  try {
    mkdirSync(join(staging, 'lists/partial'), { recursive: true });
    const sources = ['bookworm', 'trixie'].map(
      (suite) => `deb [signed-by=${KEYRING}] ${mirror} ${suite} main\n`,
    );
    writeFileSync(join(staging, 'sources.list'), sources.join(''));
    apt('update', '--error-on=any');
    apt('download', ...PACKAGES);
    for (const file of readdirSync(staging).filter((name) => name.endsWith('.deb')))
      run('dpkg', '-x', file, 'root');
    if (!existsSync(root)) renameSync(join(staging, 'root'), root);
  } catch (error) {
    throw new Error(
      `Debian's packages could not be downloaded from ${mirror}:\n${error.stderr ?? error.message}`,
    );
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
