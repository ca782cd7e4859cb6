import { sleep } from '../wait.ts';

/** The kubelet's delays in seconds. The first restart is immediate, and ten minutes of running start them over. */
const backOffs = [0, 10, 20, 40, 80, 160, 300];
const forgiveAfter = 600_000;
const syncPeriod = 2000;

const now = () => new Date().toISOString();
const duration = (seconds) => `${seconds >= 60 ? `${Math.floor(seconds / 60)}m` : ''}${seconds % 60}s`;

/** Runs a sandbox's program for as long as its pod's `restartPolicy` asks, and keeps `container` up to date. */
export async function keepRunning(pod, container, sandbox, { log, record, changed }) {
  const { signal } = container.life;
  const wanted = () => !signal.aborted && !container.stopping;
  const update = (fields) => {
    if (!wanted()) return undefined;
    Object.assign(container, fields);
    return changed();
  };
  Object.assign(container, { state: 'creating', waiting: { reason: 'ContainerCreating' }, ip: sandbox.ip });
  signal.addEventListener('abort', () => container.process?.kill('SIGKILL'));

  /** Waits for the Secrets and ConfigMaps that it needs. Volumes that were mounted once stay so. */
  async function configure() {
    const failed = (reason, waiting) => async (error) => {
      await record(pod, reason, error.message);
      if (waiting) await update({ waiting: { reason: waiting, message: error.message } });
    };
    for (; wanted(); await sleep(syncPeriod, signal)) {
      const mounted = container.process || (await sandbox.mount().then(() => true, failed('FailedMount')));
      const env =
        mounted && (await sandbox.environment().catch(failed('Failed', 'CreateContainerConfigError')));
      if (env) return env;
    }
    return undefined;
  }

  /** Keeps its volumes and its readiness current, and gives its exit code. */
  async function attend(process) {
    const ended = new AbortController();
    void process.exited.then(() => ended.abort());
    while (!ended.signal.aborted) {
      const unready = !(await sandbox.isReady());
      if (unready !== container.unready) await update({ unready, readySince: now() });
      await sleep(unready ? syncPeriod / 4 : syncPeriod, ended.signal);
      if (wanted()) await sandbox.mount().catch(() => {});
    }
    return process.exited;
  }

  for (let restarts = 0, failures = 0; ; restarts++, failures++) {
    const env = await configure();
    if (!wanted()) return;
    if (restarts > 0) Object.assign(container, { previousLines: container.lines, lines: [] });
    const startedAt = now();
    const process = sandbox.launch(env, log);
    await update({ process, state: 'running', unready: true, startedAt, restarts });

    const exit = { code: await attend(process), startedAt, at: now() };
    const { restartPolicy } = pod.spec;
    if (restartPolicy === 'Never' || (restartPolicy === 'OnFailure' && exit.code === 0)) {
      await update({ state: exit.code === 0 ? 'completed' : 'failed', exit });
      return;
    }
    if (Date.now() - Date.parse(startedAt) > forgiveAfter) failures = 0;
    const delay = backOffs[Math.min(failures, backOffs.length - 1)];
    await update({ exit, unready: true, ...(delay > 0 && { state: 'crashing', backOff: duration(delay) }) });
    if (delay > 0 && wanted())
      await record(pod, 'BackOff', `Back-off restarting failed container ${container.only}`);
    await sleep(delay * 1000, signal);
  }
}
