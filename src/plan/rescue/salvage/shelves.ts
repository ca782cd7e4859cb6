// Decides which saved manifests the restore applies. One that is wrongly set aside is named, and can be applied by
// hand. One that is wrongly applied may overwrite the data that was just kept, so a doubt sets it aside.
import type { Target } from '../../../actions/definition.ts';
import { at, recordAt, recordsAt, textAt, textsAt } from '../../../model/json.ts';
import { reachable } from '../../../model/traversal.ts';
import { isBuiltInFinalizer } from '../../../snapshot/finalizers.ts';
import { groupOf, isBuiltInGroup, splitTypeKey, Types } from '../../../snapshot/types.ts';
import type { Item, Shelf } from './inventory.ts';

export type Stored = { target: Target; raw: unknown };

/** Operators report an end in the words of Jobs and Pods. */
const ENDED = /^(completed?|succe(eded|ss|ssful)|finished|done|\w*failed|error|aborted|cancell?ed)$/i;
const OUTCOME_FIELD = /^(job)?(phase|state|status|result)$/i;
const END_TIME = /^(complet|finish|end|stop)[a-z]*(At|Time|Timestamp|Date)$/;
/** A restore that is still running, or that reports nothing, would overwrite a disk as well. */
const RESTORE = /Restore|Recover/;
const SERVING = /^(ready|available|running|healthy)$/i;
const SERVERS: string[] = [Types.statefulSet, Types.deployment, Types.daemonSet, Types.replicaSet];

function hasEnded(raw: unknown): boolean {
  const says = ([key, value]: [string, unknown]): boolean =>
    OUTCOME_FIELD.test(key) ? ENDED.test(String(value)) : !!value && (END_TIME.test(key) || ENDED.test(key));
  return (
    Object.entries(recordAt(raw, 'status')).some(says) ||
    recordsAt(raw, 'status', 'conditions').some(
      ({ type, status }) =>
        /^(Completed?|Succeeded|Finished|Failed)$/.test(String(type)) &&
        (status === 'True' || (type === 'Succeeded' && status === 'False')),
    )
  );
}

function isServing(raw: unknown): boolean {
  return (
    Object.entries(recordAt(raw, 'status')).some(([key, value]) =>
      OUTCOME_FIELD.test(key) ? SERVING.test(String(value)) : !!value && SERVING.test(key),
    ) ||
    recordsAt(raw, 'status', 'conditions').some(
      ({ type, status }) => SERVING.test(String(type)) && status === 'True',
    )
  );
}

/** The values that a field calls a claim or a volume. A chart often gives its PVC, Service and labels one name. */
function claimNamesIn(value: unknown, isClaim = false): unknown[] {
  if (!value || typeof value !== 'object') return isClaim ? [value] : [];
  const isReference = at(value, 'kind') === 'PersistentVolumeClaim';
  return Object.entries(value).flatMap(([key, inner]) =>
    claimNamesIn(inner, isClaim || isReference || /claim|pvc|volume/i.test(key)),
  );
}

const finalizersOf = (raw: unknown): string[] =>
  textsAt(raw, 'metadata', 'finalizers').filter((name) => !isBuiltInFinalizer(name));

/** What the other objects tell of one. Objects are UIDs. */
interface Context {
  /** The VolumeSnapshots and contents that can be bound again. */
  paired: Set<string>;
  byUid: Map<unknown, unknown>;
  ownersOfServers: Set<unknown>;
  /** The owners of each PVC, by its name. */
  claims: Map<unknown, Set<unknown>>;
}

function runsOnce({ target: { kind, uid }, raw }: Stored, { ownersOfServers, claims }: Context): boolean {
  if (RESTORE.test(kind)) return true;
  // A database may report a failure while its pods are being deleted.
  if (ownersOfServers.has(uid)) return false;
  // Only its status tells its operator that the work on that PVC is done, and without a finalizer that is not restored.
  const worksOnClaim =
    Object.keys(recordAt(raw, 'status')).length > 0 &&
    finalizersOf(raw).length === 0 &&
    !isServing(raw) &&
    claimNamesIn(at(raw, 'spec')).some((value) => claims.get(value)?.has(uid) === false);
  return hasEnded(raw) || worksOnClaim;
}

const runsForEver = ({ target, raw }: Stored): boolean =>
  SERVERS.includes(target.type) ||
  (target.type === Types.pod && at(raw, 'spec', 'restartPolicy') === 'Always');

const controllerOf = (raw: unknown): unknown =>
  recordsAt(raw, 'metadata', 'ownerReferences').find(({ controller }) => controller);

/**
 * A custom resource that another one owns, and that has a finalizer, or is part of one that has. Its owner would
 * create a new one, and what this one stands for would leak.
 */
function standsForSomething({ target, raw }: Stored, { byUid }: Context): boolean {
  const isOwnedByCustom = (each: unknown): boolean => {
    const apiVersion = textAt(controllerOf(each), 'apiVersion');
    return !!apiVersion && !isBuiltInGroup(groupOf(apiVersion));
  };
  const owner = byUid.get(at(controllerOf(raw), 'uid'));
  return (
    !isBuiltInGroup(splitTypeKey(target.type).group) &&
    [raw, owner].some((each) => isOwnedByCustom(each) && finalizersOf(each).length > 0)
  );
}

function shelfOf(stored: Stored, context: Context): Shelf {
  const { target, raw } = stored;
  const { type, uid } = target;
  // A volume that is not being deleted stays, and its manifest only records its handle.
  if (type === Types.volume) return at(raw, 'metadata', 'deletionTimestamp') ? '' : 'volumes';
  if (type === Types.volumeSnapshot || type === Types.volumeSnapshotContent)
    return context.paired.has(uid) ? '' : 'volumes';
  // The token of a ServiceAccount that has gone is worthless, and Kubernetes fills in a new one.
  if (type === Types.secret)
    return at(raw, 'type') === 'kubernetes.io/service-account-token' ? 'content' : 'secrets';
  // A pod does not start on an ephemeral volume's PVC that it does not own. The one that it creates binds the same volume.
  if (type === Types.claim) return at(controllerOf(raw), 'kind') === 'Pod' ? 'owned' : '';
  const managers = recordsAt(raw, 'metadata', 'managedFields').map(({ manager }) => manager);
  const isKubernetes = managers.length > 0 && managers.every((name) => name === 'kube-controller-manager');
  // kubectl goes by file name, and admission refuses a pod that comes before its account.
  if (type === Types.serviceAccount && !controllerOf(raw)) return '';
  if ((controllerOf(raw) && !standsForSomething(stored, context)) || isKubernetes) return 'owned';
  const isOneShot = isBuiltInGroup(splitTypeKey(type).group)
    ? type === Types.job || (type === Types.pod && !runsForEver(stored))
    : runsOnce(stored, context);
  return isOneShot ? 'jobs' : 'content';
}

export function itemsOf(all: Stored[], paired: Context['paired']): Item[] {
  const byUid = new Map<unknown, unknown>(all.map(({ target, raw }) => [target.uid, raw]));
  const ownersOf = (uid: unknown): unknown[] =>
    recordsAt(byUid.get(uid), 'metadata', 'ownerReferences').map((owner) => owner.uid);
  const above = (some: Stored[]): Set<unknown> =>
    reachable<unknown>(
      some.map(({ target }) => target.uid),
      ownersOf,
    );
  const claims = all.filter(({ target }) => target.type === Types.claim);
  const context = {
    paired,
    byUid,
    ownersOfServers: above(all.filter(runsForEver)),
    claims: new Map(claims.map((each) => [each.target.name, above([each])])),
  };
  const shelves = new Map<unknown, Shelf>(all.map((stored) => [stored.target.uid, shelfOf(stored, context)]));
  return all.map((stored) => {
    const { target, raw } = stored;
    const shelf = shelves.get(target.uid) ?? 'owned';
    // The parts of a restore do its work.
    const isPartOfJob =
      shelf === 'content' && [...above([stored])].some((uid) => shelves.get(uid) === 'jobs');
    return {
      ...target,
      shelf: isPartOfJob ? 'jobs' : shelf,
      finalizers: finalizersOf(raw),
      hasStatus: recordsAt(raw, 'metadata', 'managedFields').some(
        ({ subresource }) => subresource === 'status',
      ),
      volume: target.type === Types.claim ? textAt(raw, 'spec', 'volumeName') : undefined,
      hadOwner: !!controllerOf(raw) || undefined,
      atZero: (SERVERS.includes(target.type) && at(raw, 'spec', 'replicas') === 0) || undefined,
    };
  });
}
