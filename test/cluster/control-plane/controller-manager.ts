import { join } from 'node:path';
import { sleep } from '../wait.ts';
import { collectorCaughtUp } from './collector.ts';
import { startProcess } from './process.ts';

export const controllerManagerLease = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  namespace: 'kube-system',
  name: 'kube-controller-manager',
};

export function createControllerManager({
  binaries,
  directory,
  goRuntime,
  authority,
  apiServer,
  kubeconfig,
  flags = [],
}) {
  const { api } = apiServer;
  const args = [
    `--kubeconfig=${kubeconfig}`,
    '--secure-port=0',
    '--use-service-account-credentials',
    `--service-account-private-key-file=${apiServer.signingKey}`,
    `--root-ca-file=${authority.certFile}`,
    `--flex-volume-plugin-dir=${join(directory, 'volume-plugins')}`,
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
    '--pvclaimbinder-sync-period=2s',
    '--node-monitor-period=2s',
    '--node-monitor-grace-period=20s',
    ...flags,
  ];
  let running = null;

  function launch() {
    const log = join(directory, 'kube-controller-manager.log');
    const started = startProcess(binaries['kube-controller-manager'], args, log, goRuntime, {
      hasChildren: false,
    });
    running = started;
    // kube-controller-manager exits when it cannot renew its Lease. Restart it, as a kubelet would.
    void started.exited.then(async () => {
      await sleep(2000);
      if (running === started) launch();
    });
  }

  const controllerManager = {
    async start() {
      // Spares the new process the wait for its predecessor's Lease to run out.
      if (await api.exists(controllerManagerLease)) {
        await api.patch(controllerManagerLease, { spec: { holderIdentity: '' } });
      }
      launch();
      const { exited, assertRunning } = running;
      // The garbage collector is the last controller to start.
      await Promise.race([collectorCaughtUp(api), exited.then(assertRunning)]);
    },
    async stop() {
      const stopping = running;
      running = null;
      await stopping?.stop();
    },
    async restart() {
      await controllerManager.stop();
      await controllerManager.start();
    },
  };
  return controllerManager;
}
