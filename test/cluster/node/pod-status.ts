const phases = { creating: 'Pending', unpullable: 'Pending', completed: 'Succeeded', failed: 'Failed' };

/**
 * The status that a kubelet would report for a pod that is creating, running, completed, failed, crashing
 * or unpullable. Only a pod on the pod network has an IP: Endpoints reject loopback, and nothing else may be dialled.
 */
export function podStatus(pod, container) {
  const { state, since, exit, unready, readySince, ip, only } = container;
  const ready = state === 'running' && !unready;
  const condition = (type, holds) => ({
    type,
    status: holds ? 'True' : 'False',
    reason: holds ? null : state === 'completed' ? 'PodCompleted' : 'ContainersNotReady',
    lastTransitionTime: (holds ? type.endsWith('Ready') && readySince : exit?.at) || since,
  });
  return {
    phase: phases[state] ?? 'Running',
    hostIP: '127.0.0.1',
    ...(ip && { podIP: ip, podIPs: [{ ip }] }),
    startTime: since,
    conditions: [
      condition('PodScheduled', true),
      condition('Initialized', true),
      condition('ContainersReady', ready),
      condition('Ready', ready),
    ],
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      restartCount: 0,
      ...(only && only !== name
        ? idleSidecar(container)
        : { ready, started: state === 'running', ...containerState(pod, { ...container, name, image }) }),
    })),
  };
}

function idleSidecar({ state, since }) {
  if (state === 'creating') return { ready: false, state: { waiting: { reason: 'ContainerCreating' } } };
  if (!phases[state]) return { ready: true, started: true, state: { running: { startedAt: since } } };
  return { ready: false, state: { terminated: { exitCode: 0, reason: 'Completed', startedAt: since } } };
}

function containerState(pod, container) {
  const {
    state,
    name,
    image,
    since,
    startedAt = since,
    exit,
    waiting,
    restarts,
    backOff = '2m40s',
  } = container;
  const ended = (exitCode) => ({
    terminated: {
      exitCode,
      reason: exitCode === 0 ? 'Completed' : 'Error',
      startedAt: exit?.startedAt ?? since,
      finishedAt: exit?.at ?? since,
    },
  });
  const history = restarts > 0 && { restartCount: restarts, lastState: ended(exit?.code ?? 1) };
  if (state === 'creating') return { state: { waiting } };
  if (state === 'running') return { state: { running: { startedAt } }, ...history };
  if (state === 'completed') return { state: ended(0), ...history };
  if (state === 'failed') return { state: ended(exit?.code ?? 1) };
  if (state === 'unpullable') {
    return {
      state: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` } },
    };
  }
  const { name: podName, namespace, uid } = pod.metadata;
  const message = `back-off ${backOff} restarting failed container=${name} pod=${podName}_${namespace}(${uid})`;
  return {
    state: { waiting: { reason: 'CrashLoopBackOff', message } },
    lastState: ended(exit?.code ?? 2),
    restartCount: restarts ?? 5,
  };
}
