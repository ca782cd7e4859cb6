import { forceFix } from '../actions/strip.ts';
import { restartFixes, wake } from '../actions/workload.ts';
import { describeLease } from '../attribution/leases.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { asEvidence } from '../messages/statements.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import { defineCause } from './cause.ts';
import { nameOfController } from './controller.ts';
import { controllerManagerLease } from './controller-down/controller-manager.ts';
import type { Draft } from './finding.ts';
import { ghostFor, heldByGhost, staleItself } from './stale-cache/ghosts.ts';
import { type BuiltInHold, type Hold, lookAgain } from './subjects.ts';

export const staleCache = defineCause({
  code: 'stale-cache',
  title: 'A cache is stale',
  traits: { taintsReads: true, stopsController: true },
  rules: {
    itself: { examines: 'object', role: 'decides', find: staleItself },
    blocker: {
      examines: 'blocker',
      role: 'decides',
      find: staleItself,
    },
    ghost: { examines: 'finalizer', role: 'otherwise', find: ghostFor },
    informer: { examines: 'operator', role: 'otherwise', find: waitsOnNothing },
    manager: { examines: 'builtIn', role: 'otherwise', find: missedByControllerManager },
  },
  article: {
    title: 'A cache disagrees with etcd',
    meaning:
      "A controller waits on something that no longer exists. After etcd is restored under a running API server, that server's cache keeps objects that etcd does not have; this can be proven. A controller can also miss an event in its own cache; that can only be suspected.",
    confirm: [
      {
        text: 'List the suspect by name from the cache, then from etcd at the resourceVersion of that first list. A different object, or "Too large resource version" or "future revision", proves a stale cache; 410 proves nothing. Each API server has its own cache, so repeat it. This is for a pod:',
        commands: [
          "kubectl get --raw '/api/v1/namespaces/NAMESPACE/pods?fieldSelector=metadata.name%3DPOD&resourceVersion=0'",
          "kubectl get --raw '/api/v1/namespaces/NAMESPACE/pods?fieldSelector=metadata.name%3DPOD&resourceVersion=REVISION&resourceVersionMatch=Exact'",
        ],
      },
      {
        text: "If both agree, suspect the controller's own cache, but only once RBAC and admission are ruled out.",
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Trigger a reconcile with a write. This helps only if it missed an event of this very object.',
        commands: ['kubectl annotate TYPE NAME -n NAMESPACE --overwrite example.com/wake="$(date +%s)"'],
      },
      {
        risk: 'repair',
        text: 'Restart every API server if the proof held, and only then kube-controller-manager, CSI sidecars and other controllers. Strip nothing: a pod that etcd forgot may still be running. This frees PVCs, so first switch to Retain any volume whose data matters.',
      },
      {
        risk: 'repair',
        text: 'Where the control plane cannot be restarted, create and then delete an unschedulable pod with the name of the one that lingers. That evicts this one pod from the caches, once they take writes again.',
      },
    ],
  },
});

/** A client cannot see into a controller's informer, so this is never more than possible. */
function waitsOnNothing(hold: Hold): Draft | undefined {
  const { view, object, controller, finalizer } = hold;
  const statement = hold.current.find(({ kind }) => kind === 'wait');
  if (!statement || view.since(statement.time) - view.since(hold.statements[0]?.time) > 60_000)
    return undefined;
  const others = mentionsIn(view, statement.text, [
    object.namespace,
    controller?.principal.account.namespace,
  ]).filter((mention) => resolve(view, mention) !== object);
  const vanished = new Set(view.snapshot.vanished?.map(({ name }) => name));
  // Without a namespace the message could mean any, so a namesake anywhere counts as the object.
  const isGone = ({ refs, qualified }: (typeof others)[number]): boolean =>
    refs.every(
      (ref) =>
        !vanished.has(ref.name) &&
        (qualified || view.objects.select(ref.type, undefined, (o) => o.name === ref.name).length === 0) &&
        (hold.sampled ? view.isAbsent(ref) : !view.objects.get(ref)),
    );
  const [absent] = others[0]?.refs ?? [];
  if (!absent || !others.every(isGone)) return undefined;
  const ghost = heldByGhost(view, object, absent.type, absent.namespace, ({ name }) => name === absent.name);
  if (ghost) return ghost;
  // The controller may simply not have looked again yet.
  if (view.snapshot.source.type === 'cluster' && !lookAgain(hold) && hold.sampled) return undefined;
  const who = nameOfController(hold);
  return {
    key: who,
    confidence: 'possible',
    summary: `${who} waits on ${view.label(absent)}, which no longer exists.`,
    subject: controller?.principal.workload
      ? view.nameOf(controller.principal.workload)
      : view.nameOf(absent),
    evidence: [
      asEvidence(view, statement),
      { text: `${view.label(absent)} does not exist.`, source: 'API server' },
    ],
    fixes: [
      ...restartFixes(view, controller?.principal.workload, 'so that it reads the cluster afresh'),
      forceFix(view, object, finalizer),
    ],
  };
}

/** Its release condition is met, and the controller manager is alive, so that has probably missed an event. */
function missedByControllerManager(hold: BuiltInHold): Draft | undefined {
  const { view, object, finalizer } = hold;
  if (finalizer !== Finalizers.claim || view.snapshot.source.type !== 'cluster') return undefined;
  if (view.bodies(Types.pod, object.namespace).coverage !== 'whole') return undefined;
  lookAgain(hold);
  const released = { text: `No scheduled pod in ${object.namespace} names the PVC.`, source: 'pods' };
  const lease = controllerManagerLease(view);
  return {
    key: `kube-controller-manager|${finalizer}`,
    confidence: 'possible',
    summary: `kube-controller-manager keeps ${finalizer} although nothing holds it any more.`,
    subject: { kind: 'Lease', namespace: 'kube-system', name: 'kube-controller-manager' },
    evidence: [released, ...(lease ? [{ text: describeLease(view, lease), source: view.label(lease) }] : [])],
    fixes: [
      {
        summary: 'Trigger a reconcile, in case only its own event was lost.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
      { summary: 'Restart kube-controller-manager, so that it reads the cluster afresh.', risk: 'repair' },
      forceFix(view, object, finalizer),
    ],
  };
}
