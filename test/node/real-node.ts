import { startCluster } from '../cluster/cluster.ts';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { writeKubeconfig } from '../cluster/control-plane/kubeconfig.ts';
import { confinement, SERVICE_ADDRESS } from './machine/confine.ts';
import { provideNodePrograms } from './machine/packages.ts';
import { installCni } from './parts/cni.ts';
import { createContainerd } from './parts/containerd.ts';
import { daemon } from './parts/daemon.ts';
import { importImages } from './parts/images.ts';
import { createKubelet, node } from './parts/kubelet.ts';
import { startProvisioner } from './parts/provisioner.ts';

/**
 * Like `startCluster`, but with a real scheduler, `kubelet`, `containerd` and `cni`. `images` maps the name of each
 * extra image to the path of an executable or a folder.
 */
export async function startRealNode({ images = {} } = {}) {
  const { directory } = confinement();
  const programs = provideNodePrograms();
  // The API server's flags name its certificate for kubelets, which must exist before the cluster's authority does.
  const kubeletAuthority = await createAuthority(directory);
  const client = await kubeletAuthority.user('kube-apiserver', ['system:masters']);

  async function startNode(cluster) {
    const { api, server, authority, goRuntime, onStop } = cluster;
    const kubeconfig = writeKubeconfig(server, await authority.user('system:kube-scheduler'));
    const flags = [`--kubeconfig=${kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
    const scheduler = daemon('kube-scheduler', [programs.scheduler, ...flags], { env: goRuntime });
    const cni = installCni(programs.cniPlugins);
    const containerd = createContainerd({ directory, programs });
    const kubelet = await createKubelet({ ...cluster, programs, clientCAFile: kubeletAuthority.certFile });
    for (const { stop } of [scheduler, containerd, kubelet]) onStop(stop);

    await Promise.all([scheduler.start(), containerd.start(), startProvisioner(cluster)]);
    await importImages(programs, images);
    await kubelet.start();
    await api.waitFor(node, ({ spec }) => !spec.taints);
    return { kubelet, containerd, cni };
  }

  return startCluster({
    serviceAddress: SERVICE_ADDRESS,
    startNode,
    apiServerFlags: [
      '--allow-privileged',
      '--authorization-mode=Node',
      '--enable-admission-plugins=NodeRestriction',
      `--kubelet-client-certificate=${client.certFile}`,
      `--kubelet-client-key=${client.keyFile}`,
    ],
    // The default, since a real kubelet renews its Lease only every 10 s.
    controllerManagerFlags: ['--node-monitor-grace-period=50s'],
  });
}
