import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { until } from '../wait.ts';
import { freePort } from './ports.ts';
import { startProcess } from './process.ts';

export async function createEtcd({ binaries, directory, goRuntime }) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const member = ['--name=lab', `--initial-cluster=lab=${peer}`, `--initial-advertise-peer-urls=${peer}`];
  const run = (command, args) => promisify(execFile)(command, args, { env: { ETCDCTL_API: '3' } });
  let data = join(directory, 'etcd');
  let running = null;

  const etcd = {
    url,
    async start() {
      const args = [
        ...member,
        `--data-dir=${data}`,
        `--listen-client-urls=${url}`,
        `--advertise-client-urls=${url}`,
        `--listen-peer-urls=${peer}`,
        '--unsafe-no-fsync',
        '--heartbeat-interval=50',
        '--election-timeout=250',
      ];
      running = startProcess(binaries.etcd, args, join(directory, 'etcd.log'), goRuntime, {
        hasChildren: false,
      });
      await until('etcd', async () => {
        running.assertRunning();
        const reply = await fetch(`${url}/health`).catch(() => undefined);
        return reply?.ok;
      });
    },
    stop: async () => running?.stop(),
    /** Saves a backup and gives its path. */
    async snapshot() {
      const file = join(directory, `${randomUUID()}.db`);
      await run(binaries.etcdctl, [`--endpoints=${url}`, 'snapshot', 'save', file]);
      return file;
    },
    /** Puts a backup in place under the running API server, without bumping the revision. */
    async restore(file) {
      data = join(directory, `etcd-${randomUUID()}`);
      await run(binaries.etcdutl, ['snapshot', 'restore', file, `--data-dir=${data}`, ...member]);
      await etcd.stop();
      await etcd.start();
    },
  };
  return etcd;
}
