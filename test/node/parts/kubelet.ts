import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeKubeconfig } from '../../cluster/control-plane/kubeconfig.ts';
import { manifest } from '../../cluster/manifests/core.ts';
import { NODE_ADDRESS, NODE_NAME } from '../machine/confine.ts';
import { daemon } from './daemon.ts';

export const node = manifest('v1', 'Node', undefined, NODE_NAME);

export const isReady = ({ status }) =>
  status.conditions?.some((c) => c.type === 'Ready' && c.status === 'True');

export async function createKubelet({
  api,
  server,
  authority,
  directory,
  programs,
  goRuntime,
  clientCAFile,
}) {
  const config = join(directory, 'kubelet.json');
  const settings = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { x509: { clientCAFile } },
    cgroupDriver: 'cgroupfs',
    failCgroupV1: false,
    failSwapOn: false,
    // The defaults of these settings would change the host, or need CAP_SYS_RESOURCE.
    protectKernelDefaults: true,
    makeIPTablesUtilChains: false,
    volumePluginDir: '/var/lib/kubelet/volume-plugins',
    oomScoreAdj: 0,
    maxOpenFiles: 4096,
    resolvConf: '',
    // Ignore a full host disk: an image that was garbage-collected cannot be pulled again.
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'memory.available': '1Mi' },
  };
  writeFileSync(config, JSON.stringify(settings));
  const identity = await authority.user(`system:node:${NODE_NAME}`, ['system:nodes']);
  const args = [
    `--config=${config}`,
    `--kubeconfig=${writeKubeconfig(server, identity)}`,
    `--node-ip=${NODE_ADDRESS}`,
  ];
  return daemon('kubelet', [programs.kubelet, ...args], {
    env: goRuntime,
    ready: async () => isReady((await api.get(node)) ?? { status: {} }),
  });
}
