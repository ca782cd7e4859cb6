import { eventRecorder } from '../api/events.ts';
import { objectPath, ref } from '../api/ref.ts';
import { workLoop } from '../api/work-loop.ts';
import { node, registerNode } from './heartbeat.ts';
import { repositoryOf } from './image.ts';
import { serveLogs } from './log-server.ts';
import { podStatus } from './pod-status.ts';
import { keepRunning } from './restarts.ts';
import { defaultNode, schedule } from './scheduler.ts';

const logLimit = 2000;
/** Real controllers log far more than stand-ins, and a kubelet keeps about 10 MiB of it. */
const sandboxLogLimit = 20_000;

/**
 * Stands in for the scheduler and for the kubelet of every node. What a pod does is looked up by its
 * first container's image in `images`, with its tag and then without; an image that is not there runs,
 * idles and stops when told to.
 *
 *   run({ pod, token, log, signal })  the program, given a token bound to the pod
 *   launch({ pod, token, log })       the same for a real process; gives what `runOnHost` does. One that
 *                                     exits is not restarted: its pod stays in CrashLoopBackOff
 *   sandbox({ pod, spec, token })     a program that runs from its pod's spec, in any of its containers, and
 *                                     is restarted; gives what `createSandbox` does
 *   state                             'completed', 'failed', 'crashing' or 'unpullable' instead of running
 *   output                            lines that it logs at start
 *   ignoresSigterm                    uses up its whole grace period
 *   stopError(pod)                    why the container runtime cannot stop it, if it cannot
 *   unmounts(pod)                     resolves to false while its volumes cannot be unmounted, which makes no event
 */
export async function startKubelet({ api, serving }) {
  const lifetime = new AbortController();
  const images = new Map();
  const nodes = new Map();
  const containers = new Map();
  const record = eventRecorder(api, 'kubelet');
  const logServer = await serveLogs(serving, ({ namespace, pod, container, previous }) => {
    const found = [...containers.values()].findLast((c) => c.namespace === namespace && c.name === pod);
    if (!found || found.state === 'unpullable' || found.state === 'creating') return undefined;
    if (found.only && found.only !== container) return previous ? undefined : [];
    return previous && found.state !== 'crashing' ? found.previousLines : found.lines;
  });

  const behaviourOf = ({ image }) => images.get(image) ?? images.get(repositoryOf(image)) ?? {};
  const mainContainer = ({ spec }) =>
    spec.containers.find((c) => behaviourOf(c).sandbox) ?? spec.containers[0];

  async function start(pod) {
    const spec = mainContainer(pod);
    const { image } = spec;
    const { run, launch, sandbox, state = 'running', output = [] } = behaviourOf(spec);
    const token = (run || launch || sandbox) && (await boundToken(api, pod));
    const since = new Date().toISOString();
    const container = { ...ref(pod), image, state, since, lines: [], life: new AbortController() };
    const log = (text) => {
      for (const line of text.split('\n')) container.lines.push({ time: new Date(), text: line });
      container.lines.splice(0, container.lines.length - (sandbox ? sandboxLogLimit : logLimit));
    };
    output.forEach(log);
    containers.set(pod.metadata.uid, container);
    if (lifetime.signal.aborted) container.life.abort();
    else if (sandbox) {
      container.only = spec.name;
      const changed = () => reportChange(pod, container);
      void keepRunning(pod, container, sandbox({ pod, spec, token }), { log, record, changed });
    } else if (launch) supervise(pod, container, launch({ pod, token, log }));
    else run?.({ pod, token, log, signal: container.life.signal });
    return container;
  }

  function supervise(pod, container, process) {
    container.process = process;
    container.life.signal.addEventListener('abort', () => process.kill('SIGKILL'));
    void process.exited.then((code) => {
      Object.assign(container, { state: 'crashing', exit: { code, at: new Date().toISOString() } });
      return reportChange(pod, container);
    });
  }

  /** A change in a process does not change any object, so the work loop would not notice it. */
  async function reportChange(pod, container) {
    const current = await api.get(pod).catch(() => undefined);
    if (current?.metadata.uid !== pod.metadata.uid || current.metadata.deletionTimestamp) return;
    await report(current, container)?.catch(() => {});
  }

  function report(pod, container) {
    const status = podStatus(pod, container);
    const readiness = (of) => of.conditions?.find((condition) => condition.type === 'Ready')?.status;
    const known = pod.status.containerStatuses && pod.status.phase === status.phase;
    const progress = ({ containerStatuses }) =>
      containerStatuses.map(({ state, restartCount }) => [state.waiting?.reason, restartCount]).join();
    const progressed = known && container.only && progress(pod.status) !== progress(status);
    if (known && !progressed && readiness(pod.status) === readiness(status)) return undefined;
    return api.patch(pod, { metadata: { uid: pod.metadata.uid }, status }, 'status');
  }

  async function finish(pod) {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const { ignoresSigterm, stopError, unmounts } = behaviourOf(mainContainer(pod));
    const error = stopError?.(pod);
    if (error) {
      await record(pod, 'FailedKillPod', error);
      return false;
    }
    if (ignoresSigterm && Date.now() < Date.parse(deletionTimestamp)) return false;
    const container = containers.get(uid);
    if (container) {
      container.stopping = true;
      await container.process?.terminate(deletionGracePeriodSeconds);
      container.life.abort();
      if (container.state !== 'failed') container.state = 'completed';
      if (pod.metadata.finalizers || unmounts) await report(pod, container);
    }
    if (unmounts && !(await unmounts(pod))) return false;
    if (deletionGracePeriodSeconds > 0)
      await api.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
    return true;
  }

  async function reconcile(pod) {
    if (!pod.spec.nodeName) return pod.metadata.deletionTimestamp ? true : schedule(api, pod);
    if (!nodes.has(pod.spec.nodeName)) return true;
    if (pod.metadata.deletionTimestamp) return finish(pod);
    return report(pod, containers.get(pod.metadata.uid) ?? (await start(pod)));
  }

  function onGone(uid) {
    containers.get(uid)?.life.abort();
    containers.delete(uid);
  }

  const kubelet = {
    images,
    /**
     * Adds a Ready node. Pods land on it only through `spec.nodeName` or `preferNode`. For `state`, see
     * heartbeat.ts.
     */
    addNode(name, metadata, state) {
      nodes.set(name, new AbortController());
      return registerNode(api, node(name, metadata), logServer.port, nodes.get(name).signal, state);
    },
    /** The machine drops off the network: no heartbeat, and its pods are left as they are. */
    silence(name) {
      nodes.get(name).abort();
      nodes.delete(name);
    },
    /** The program deadlocks: it does nothing more, while its pod stays Ready. */
    freeze(image) {
      for (const container of containers.values()) if (container.image === image) container.life.abort();
    },
    /** Signals the real processes of this image, and gives their exit codes. */
    kill: (image, signal) =>
      Promise.all(
        [...containers.values()].filter((c) => c.image === image).map((c) => c.process.kill(signal)),
      ),
    logOf: (image) =>
      [...containers.values()]
        .filter((c) => c.image === image)
        .flatMap((c) => c.lines.map((line) => line.text)),
    stop() {
      lifetime.abort();
      for (const heartbeat of nodes.values()) heartbeat.abort();
      for (const uid of containers.keys()) onGone(uid);
      logServer.close();
    },
  };
  await kubelet.addNode(defaultNode);
  void workLoop({ api, type: { apiVersion: 'v1', kind: 'Pod' }, signal: lifetime.signal, reconcile, onGone });
  return kubelet;
}

async function boundToken(api, pod) {
  const { name, namespace, uid } = pod.metadata;
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: pod.spec.serviceAccountName };
  const spec = {
    expirationSeconds: 7 * 86_400,
    boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid },
  };
  const reply = await api.request('POST', objectPath(account, 'token'), { spec });
  return reply.status.token;
}
