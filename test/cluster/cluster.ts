import { join } from 'node:path';
import { runInThread } from '../cli/in-thread.ts';
import { connect } from './api/client.ts';
import { objectPath } from './api/ref.ts';
import { provideBinaries } from './binaries.ts';
import { commandEnvironment, spawnCommand, stuckctlBin } from './command.ts';
import { createApiServer } from './control-plane/api-server.ts';
import { readAudit } from './control-plane/audit.ts';
import { grant } from './control-plane/authorizer.ts';
import { createAuthority } from './control-plane/certificates.ts';
import { createControllerManager } from './control-plane/controller-manager.ts';
import { createEtcd } from './control-plane/etcd.ts';
import { writeKubeconfig } from './control-plane/kubeconfig.ts';
import { scratchDirectory } from './control-plane/process.ts';
import { serviceAccount } from './manifests/core.ts';
import { establish } from './manifests/custom-type.ts';
import { binding, role } from './manifests/rbac.ts';
import { startKubelet } from './node/kubelet.ts';

/**
 * Starts a real control plane with a stand-in node. Options: `scenarios` and `crds`, whose CRDs are
 * created up front but nothing else; `apiServerFlags`; `controllerManagerFlags`; `goRuntime`;
 * `ownProcesses`, with which `stuckctl` starts a process for every run, and not only for one with a `cwd`.
 * A real node passes `startNode` and `serviceAddress`.
 *
 * Test files do not share a control plane: one starts in about 2 s of CPU, but every CRD in it slows every scan and
 * namespace deletion. To use etcd 3.5, unpack Debian's etcd-server and etcd-client with dpkg -x and set
 * STUCKCTL_TEST_ETCD.
 */
export async function startCluster(options = {}) {
  const cleanups = [];
  const onStop = (cleanup) => cleanups.push(cleanup);
  async function stop() {
    while (cleanups.length > 0) await cleanups.pop()();
  }
  try {
    return { ...(await assemble(options, onStop)), onStop, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * Before identity Leases, only this EndpointSlice shows how many API servers there are. A server on loopback cannot
 * publish it, so it has an address that is reserved for documentation, and that nothing dials.
 */
const OWN_ENDPOINTS = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { namespace: 'default', name: 'kubernetes' },
  addressType: 'IPv4',
  endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true } }],
};

/** Both save CPU: garbage is collected less often, and no second thread is woken for each request. */
const FRUGAL_GO = { GOGC: '300', GOMAXPROCS: '1' };

async function assemble(options, onStop) {
  const {
    scenarios = [],
    crds = [],
    apiServerFlags,
    controllerManagerFlags,
    goRuntime = FRUGAL_GO,
    serviceAddress,
    ownProcesses = false,
    startNode = startStandInNode,
  } = options;
  const binaries = provideBinaries();
  const { path: directory, remove } = scratchDirectory();
  onStop(remove);
  const authority = await createAuthority(directory);
  const host = { binaries, directory, authority, goRuntime };

  const etcd = await createEtcd(host);
  onStop(etcd.stop);
  await etcd.start();

  const apiServer = await createApiServer({ ...host, etcd, flags: apiServerFlags, serviceAddress });
  const { api, tokens, url } = apiServer;
  onStop(apiServer.stop);
  onStop(api.close);
  await apiServer.start();
  // The garbage collector would notice a CRD that is created after its start up to 30 s late.
  await establish(api, [...crds, ...scenarios.flatMap((scenario) => scenario.crds)]);

  const server = { directory, url, ca: authority.cert };
  const kubeconfigOf = (user) =>
    writeKubeconfig(server, { token: tokens[user] }, user.replace('system:', ''));
  const controllerManager = createControllerManager({
    ...host,
    apiServer,
    kubeconfig: kubeconfigOf('system:kube-controller-manager'),
    flags: controllerManagerFlags,
  });
  onStop(controllerManager.stop);
  await controllerManager.start();
  await api.waitFor(serviceAccount('default', 'default'));
  const minor = Number.parseInt((await api.request('GET', '/version')).minor, 10);
  if (minor < 27) await api.create(OWN_ENDPOINTS);

  const node = await startNode({ ...host, api, server, tokens, onStop });

  const toolUsers = new Set(['admin']);
  const kubeconfig = kubeconfigOf('admin');
  return {
    ...api,
    ...host,
    ...identities({ api, server, authority, toolUsers }),
    ...commands({ ...host, kubeconfig, harnessKubeconfig: kubeconfigOf('harness'), ownProcesses, onStop }),
    url,
    kubeconfig,
    minor,
    audit: readAudit(apiServer.auditLog, toolUsers),
    etcd,
    apiServer,
    controllerManager,
    ...node,
    /** A client like this one for `{ token }` or `{ cert, key }`, writing as `manager`. */
    connect: (identity) => connect({ ...server, ...identity }),
  };
}

async function startStandInNode({ server, tokens, authority, onStop }) {
  const api = connect({ ...server, token: tokens.harness, manager: 'kubelet' });
  onStop(api.close);
  const kubelet = await startKubelet({ api, serving: await authority.server('localhost') });
  onStop(kubelet.stop);
  return { kubelet };
}

function identities({ api, server, authority, toolUsers }) {
  return {
    /** A kubeconfig for an existing ServiceAccount. */
    async serviceAccountKubeconfig(namespace, name) {
      const { status } = await api.request('POST', objectPath(serviceAccount(namespace, name), 'token'), {
        spec: {},
      });
      toolUsers.add(`system:serviceaccount:${namespace}:${name}`);
      return writeKubeconfig(server, { token: status.token });
    },
    /** A client-certificate kubeconfig for a user with these `rules` (in `namespace`, if given) and `clusterRoles`. */
    async userKubeconfig(name, { rules, namespace, clusterRoles = [], groups } = {}) {
      const own = role(namespace, `user-${name}`, rules);
      if (rules) {
        await api.apply(own);
        await grant(api, binding(`user-${name}`, own, name));
      }
      for (const existing of clusterRoles) {
        await grant(api, binding(`user-${name}-${existing}`, role(undefined, existing), name));
      }
      toolUsers.add(name);
      return writeKubeconfig(server, await authority.user(name, groups));
    },
  };
}

function commands({
  binaries,
  directory,
  kubeconfig: adminKubeconfig,
  harnessKubeconfig,
  ownProcesses,
  onStop,
}) {
  const stateHome = join(directory, 'state');
  const environment = ({ env, kubeconfig = adminKubeconfig } = {}) =>
    // A CA bundle is of no use on loopback, and loading it would slow the start of every command.
    commandEnvironment({
      KUBECONFIG: kubeconfig,
      NODE_EXTRA_CA_CERTS: undefined,
      XDG_STATE_HOME: stateHome,
      ...env,
    });

  function spawn(command, args, options = {}) {
    const running = spawnCommand(command, args, { env: environment(options), cwd: options.cwd });
    onStop(() => running.child.kill('SIGKILL'));
    return running;
  }

  function run(command, args, options = {}) {
    const { child, done } = spawn(command, args, options);
    child.stdin.end(options.stdin);
    return done;
  }

  // A test's run is too short to repay the optimising compiler, which takes a fifth of its CPU.
  const stuckctl = ['--no-opt', stuckctlBin];

  return {
    stateHome,
    environment,
    spawn,
    run,
    stuckctl: (args, options = {}) =>
      options.cwd || ownProcesses
        ? run(process.execPath, [...stuckctl, ...args], options)
        : runInThread(args, environment(options), options.stdin),
    /** Leaves stdin open, and gives `{ child, output, done }`. */
    spawnStuckctl: (args, options) => spawn(process.execPath, [...stuckctl, ...args], options),
    /** Runs as the harness, so it does not show in the audit log. Gives `{ code, stdout, stderr }`. */
    kubectl: (...args) =>
      run(binaries.kubectl, args.flat(), {
        kubeconfig: harnessKubeconfig,
        env: { KUBECACHEDIR: join(directory, 'kubectl-cache') },
      }),
  };
}
