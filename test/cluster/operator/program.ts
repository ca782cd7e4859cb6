import { randomUUID } from 'node:crypto';
import { eventRecorder } from '../api/events.ts';
import { lease, microTime } from '../manifests/lease.ts';
import { sleep } from '../wait.ts';
import { runController } from './controller.ts';
import { logShapes } from './log-shapes.ts';

/** The program in an operator's pod: leader election, then its controllers, all with the pod's token. */
export function operatorProgram(cluster, options) {
  const { name, manager = 'manager', logShape = 'zap-json', leaseName, controllers, background } = options;
  let leader = null;

  return async ({ pod, token, cert, key, log: print, signal }) => {
    const api = cluster.connect({ token, cert, key, manager });
    signal.addEventListener('abort', api.close);
    const log = (entry) => print(logShapes[logShape]({ time: new Date(), ...entry }));
    const record = eventRecorder(api, options.component ?? name);
    const context = { api, log, record, signal, pod, cluster };
    log({ message: 'starting manager' });
    options.webhook?.run({ signal });

    if (leaseName) {
      // A successor takes over as soon as the old pod stops, which spares tests the 15 s wait.
      while (leader && !leader.aborted && !signal.aborted) await sleep(500, signal);
      if (signal.aborted) return;
      leader = signal;
      await new Promise((acquired) => void holdLease(leaseName, context, acquired));
    }
    for (const controller of controllers) void runController(controller, context);
    while (background && !signal.aborted) {
      await background(context).catch((error) => log({ message: 'Reconciler error', error: error.message }));
      await sleep(3000, signal);
    }
  };
}

/** Like controller-runtime by default, leaves the pod's name in the Lease when it stops. */
async function holdLease(name, { api, log, pod, signal }, acquired) {
  const wanted = lease(pod.metadata.namespace, name, `${pod.metadata.name}_${randomUUID()}`);
  let held = null;
  while (!signal.aborted) {
    try {
      if (!held) log({ message: `attempting to acquire leader lease ${pod.metadata.namespace}/${name}...` });
      const current = held ?? (await api.get(wanted));
      const spec = { ...wanted.spec, renewTime: microTime() };
      held = await (current ? api.update({ ...current, spec }) : api.create(wanted));
      acquired();
    } catch (error) {
      held = null;
      if (!signal.aborted) log({ message: 'error retrieving resource lock', error: error.message });
    }
    await sleep(2000, signal);
  }
}
