import { forceFix } from '../actions/finalizer-fixes.ts';
import { restartFixes, wake } from '../actions/workload.ts';
import { describeLease } from '../attribution/leases.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { asEvidence } from '../messages/statements.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import { defineCause } from './cause.ts';
import { controllerKey, nameOfController } from './controller.ts';
import { controllerManagerLease } from './controller-down/controller-manager.ts';
import type { Draft } from './finding.ts';
import { blockedByStaleEntry, staleBlockerOf, staleObject } from './stale-cache/stale-entries.ts';
import { type PendingBuiltInFinalizer, type PendingFinalizer, requestSecondRead } from './subjects.ts';

export const staleCache = defineCause({
  code: 'stale-cache',
  title: 'A cache is stale',
  possibleTitle: 'A cache may be stale',
  traits: { taintsReads: true, stopsController: true },
  rules: {
    itself: { examines: 'object', role: 'decides', find: staleObject },
    blocker: {
      examines: 'blocker',
      role: 'decides',
      find: staleObject,
    },
    ghost: { examines: 'finalizer', role: 'otherwise', find: staleBlockerOf },
    informer: { examines: 'operator', role: 'otherwise', find: waitsForDeletedObject },
    manager: { examines: 'builtIn', role: 'otherwise', find: missedByControllerManager },
  },
  article: {
    title: 'A cache disagrees with etcd',
    meaning:
      "A controller waits for an object that no longer exists. After an etcd restore, a running API server's cache can be proven stale. A stale controller cache can only be suspected.",
    confirm: [
      {
        text: 'List the object by name from the cache, then from etcd at the resourceVersion of the first list. A different object, "Too large resource version" or "future revision" proves a stale cache; 410 proves nothing. Repeat, because each API server has its own cache. For a pod:',
        commands: [
          "url='/api/v1/namespaces/NAMESPACE/pods?fieldSelector=metadata.name%3DPOD'",
          'kubectl get --raw "$url&resourceVersion=0"',
          'kubectl get --raw "$url&resourceVersion=REVISION&resourceVersionMatch=Exact"',
        ],
      },
      {
        text: "If both lists agree, rule out RBAC and admission, then suspect the controller's own cache.",
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: "Trigger a reconcile, in case the controller missed this object's event.",
        commands: ['kubectl annotate TYPE NAME -n NAMESPACE --overwrite example.com/wake="$(date +%s)"'],
      },
      {
        risk: 'repair',
        text: 'If proven, set important PVs to Retain, then restart all API servers, then all controllers. Remove no finalizers: forgotten pods may still run.',
      },
      {
        risk: 'repair',
        text: 'If you cannot restart them, create and delete an unschedulable pod with the stale name, once caches accept writes.',
      },
    ],
  },
});

/** A client cannot inspect a controller's informer cache, so this finding is at most `possible`. */
function waitsForDeletedObject(pending: PendingFinalizer): Draft | undefined {
  const { view, object, controller, finalizer } = pending;
  const statement = pending.current.find(({ kind }) => kind === 'wait');
  if (!statement || view.since(statement.time) - view.since(pending.statements[0]?.time) > 60_000)
    return undefined;
  const others = mentionsIn(view, statement.text, [
    object.namespace,
    controller?.principal.account.namespace,
  ]).filter((mention) => resolve(view, mention) !== object);
  const vanished = new Set(view.snapshot.vanished?.map(({ name }) => name));
  // A name without a namespace could be in any namespace, so any object with that name counts.
  const isGone = ({ refs, qualified }: (typeof others)[number]): boolean =>
    refs.every(
      (ref) =>
        !vanished.has(ref.name) &&
        (qualified || view.objects.select(ref.type, undefined, (o) => o.name === ref.name).length === 0) &&
        (pending.sampled ? view.isAbsent(ref) : !view.objects.get(ref)),
    );
  const [absent] = others[0]?.refs ?? [];
  if (!absent || !others.every(isGone)) return undefined;
  const ghost = blockedByStaleEntry(
    view,
    object,
    absent.type,
    absent.namespace,
    ({ name }) => name === absent.name,
  );
  if (ghost) return ghost;
  // The controller may simply not have reconciled again yet.
  if (view.snapshot.source.type === 'cluster' && !requestSecondRead(pending) && pending.sampled)
    return undefined;
  const who = nameOfController(pending);
  return {
    key: controllerKey(pending),
    confidence: 'possible',
    summary: `${who} waits for ${view.label(absent)}, which no longer exists.`,
    subject: controller?.principal.workload
      ? view.nameOf(controller.principal.workload)
      : view.nameOf(absent),
    evidence: [
      asEvidence(view, statement),
      { text: `${view.label(absent)} does not exist.`, source: 'API server' },
    ],
    fixes: [
      ...restartFixes(view, controller?.principal.workload, 'so that it rebuilds its cache'),
      forceFix(view, object, finalizer),
    ],
  };
}

/** No pod uses the PVC and kube-controller-manager is running, so it probably missed an event. */
function missedByControllerManager(pending: PendingBuiltInFinalizer): Draft | undefined {
  const { view, object, finalizer } = pending;
  if (finalizer !== Finalizers.claim || view.snapshot.source.type !== 'cluster') return undefined;
  if (view.bodies(Types.pod, object.namespace).coverage !== 'whole') return undefined;
  requestSecondRead(pending);
  const released = { text: `No scheduled pod in ${object.namespace} uses the PVC.`, source: 'pods' };
  const lease = controllerManagerLease(view);
  return {
    key: `kube-controller-manager|${finalizer}`,
    confidence: 'possible',
    summary: `kube-controller-manager has not removed ${finalizer}, although no pod uses the PVC.`,
    subject: { kind: 'Lease', namespace: 'kube-system', name: 'kube-controller-manager' },
    evidence: [released, ...(lease ? [{ text: describeLease(view, lease), source: view.label(lease) }] : [])],
    fixes: [
      {
        summary: 'Trigger a reconcile of the PVC, in case an event was missed.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
      { summary: 'Restart kube-controller-manager, so that it rebuilds its cache.', risk: 'repair' },
      forceFix(view, object, finalizer),
    ],
  };
}
