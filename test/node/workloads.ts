import { randomUUID } from 'node:crypto';
import { createNamespace, manifest } from '../cluster/manifests/core.ts';
import { BUSYBOX } from './parts/images.ts';
import { STORAGE_CLASS } from './parts/provisioner.ts';

export const claimSpec = {
  storageClassName: STORAGE_CLASS,
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Gi' } },
};

/** A container that mounts each of the named volumes at /NAME, and stops at SIGTERM. */
export const container = (...volumes) => ({
  name: 'app',
  image: BUSYBOX,
  command: ['sh', '-c', 'trap exit TERM; sleep inf & wait'],
  volumeMounts: volumes.map((name) => ({ name, mountPath: `/${name}` })),
});

/** Runs a shell command in a pod, and returns its output. */
export async function exec(cluster, { metadata }, script) {
  const { code, stdout, stderr } = await cluster.kubectl(
    'exec',
    '-n',
    metadata.namespace,
    metadata.name,
    '--',
    'sh',
    '-c',
    script,
  );
  if (code !== 0) throw new Error(`"${script}" failed in ${metadata.namespace}/${metadata.name}: ${stderr}`);
  return stdout;
}

export const waitRunning = (cluster, pod) =>
  cluster.waitFor(
    pod,
    ({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp,
    600_000,
  );

/** Writes a random UUID to the file, and returns the UUID. */
export async function writeFile(cluster, pod, path) {
  const text = randomUUID();
  await exec(cluster, pod, `printf ${text} >${path}`);
  return text;
}

/** Creates a namespace with the running pod `app`, which has written `text` to /data/file on the PVC `data`. */
export async function podWithFile(cluster, namespace, podSpec = {}) {
  const claim = manifest('v1', 'PersistentVolumeClaim', namespace, 'data', { spec: claimSpec });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const pod = manifest('v1', 'Pod', namespace, 'app', {
    spec: { containers: [container('data')], volumes, ...podSpec },
  });
  await createNamespace(cluster, namespace);
  await cluster.apply(claim);
  const { spec } = await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
  await cluster.apply(pod);
  const { metadata } = await waitRunning(cluster, pod);
  const volume = await cluster.get(manifest('v1', 'PersistentVolume', undefined, spec.volumeName));
  return { claim, pod, volume, podUid: metadata.uid, text: await writeFile(cluster, pod, '/data/file') };
}
