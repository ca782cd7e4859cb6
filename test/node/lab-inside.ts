import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sleep } from '../cluster/wait.ts';
import { confinement, quote } from './machine/confine.ts';
import { BUSYBOX } from './parts/images.ts';
import { STORAGE_CLASS } from './parts/provisioner.ts';
import { startRealNode } from './real-node.ts';

const { directory, pid } = confinement();
const images = JSON.parse(process.argv[2]);
console.error('Starting the control plane, containerd and the kubelet...');
const cluster = await startRealNode({ images });

const enter = join(directory, 'enter');
const script = `#!/bin/sh
export KUBECONFIG=${quote(cluster.kubeconfig)} KUBECACHEDIR=${quote(join(directory, 'kubectl-cache'))}
export PATH=${quote(dirname(cluster.binaries.kubectl))}:"$PATH"
exec nsenter --target ${pid} --net --mount --uts --ipc --pid=/proc/${pid}/ns/pid_for_children env -C "$PWD" "$@"
`;
writeFileSync(enter, script, { mode: 0o755 });

console.error(
  '\nThe node is ready. In another terminal, put this before a command, such as kubectl or bash:\n',
);
console.log(enter);
console.error(`
Images: ${[BUSYBOX, ...Object.keys(images)].join(', ')}
StorageClass: ${STORAGE_CLASS}
There, the kubelet is stopped while /run/stop-kubelet exists, and containerd while /run/stop-containerd does.
Ctrl-C stops the node and removes it.`);

for (const name of ['kubelet', 'containerd']) void obeyStopFile(name);

async function obeyStopFile(name) {
  for (;;) {
    const action = existsSync(`/run/stop-${name}`) ? 'stop' : 'start';
    await cluster[name][action]().catch((error) => console.error(error.message));
    await sleep(500);
  }
}
