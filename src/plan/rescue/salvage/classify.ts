// Decides which saved manifests the restore applies. A manifest that is wrongly skipped is listed, and can be applied
// manually. A manifest that is wrongly applied may overwrite the rescued data. So when in doubt, skip it.
import type { Target } from '../../../actions/definition.ts';
import { at, recordAt, recordsAt, textAt, textsAt } from '../../../model/json.ts';
import { reachable } from '../../../model/traversal.ts';
import { isBuiltInFinalizer } from '../../../snapshot/finalizers.ts';
import { groupOf, isBuiltInGroup, splitTypeKey, Types } from '../../../snapshot/types.ts';
import type { InventoryItem, Subfolder } from './inventory.ts';

export type RawObject = { target: Target; raw: unknown };

/** Operators report completion with the same words as Jobs and Pods. */
const ENDED = /^(completed?|succe(eded|ss|ssful)|finished|done|\w*failed|error|aborted|cancell?ed)$/i;
const OUTCOME_FIELD = /^(job)?(phase|state|status|result)$/i;
const END_TIME = /^(complet|finish|end|stop)[a-z]*(At|Time|Timestamp|Date)$/;
/** Kinds that restore data. Reapplying one could overwrite a disk, even if it is still running or has no status. */
const RESTORE = /Restore|Recover/;
const SERVING = /^(ready|available|running|healthy)$/i;
const LONG_RUNNING_TYPES: string[] = [Types.statefulSet, Types.deployment, Types.daemonSet, Types.replicaSet];

function hasEnded(raw: unknown): boolean {
  const showsEnd = ([key, value]: [string, unknown]): boolean =>
    OUTCOME_FIELD.test(key) ? ENDED.test(String(value)) : !!value && (END_TIME.test(key) || ENDED.test(key));
  return (
    Object.entries(recordAt(raw, 'status')).some(showsEnd) ||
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

/** Returns the values of fields named like a PVC or volume. Other fields often share the PVC's name in a chart. */
function claimNamesIn(value: unknown, isClaim = false): unknown[] {
  if (!value || typeof value !== 'object') return isClaim ? [value] : [];
  const isReference = at(value, 'kind') === 'PersistentVolumeClaim';
  return Object.entries(value).flatMap(([key, inner]) =>
    claimNamesIn(inner, isClaim || isReference || /claim|pvc|volume/i.test(key)),
  );
}

const rawOperatorFinalizers = (raw: unknown): string[] =>
  textsAt(raw, 'metadata', 'finalizers').filter((name) => !isBuiltInFinalizer(name));

/** Facts about the other saved objects, used to classify one object. Objects are identified by UID. */
interface Context {
  /** The VolumeSnapshots and contents that can be bound again. */
  paired: Set<string>;
  byUid: Map<unknown, unknown>;
  ownersOfLongRunning: Set<unknown>;
  /** The owners of each PVC, by PVC name. */
  claims: Map<unknown, Set<unknown>>;
}

function runsOnce(
  { target: { kind, uid }, raw }: RawObject,
  { ownersOfLongRunning, claims }: Context,
): boolean {
  if (RESTORE.test(kind)) return true;
  // A database may report a failure while its pods are being deleted.
  if (ownersOfLongRunning.has(uid)) return false;
  // Only the status tells the operator that the work on the PVC is done, and it is not restored without a finalizer.
  const worksOnClaim =
    Object.keys(recordAt(raw, 'status')).length > 0 &&
    rawOperatorFinalizers(raw).length === 0 &&
    !isServing(raw) &&
    claimNamesIn(at(raw, 'spec')).some((value) => claims.get(value)?.has(uid) === false);
  return hasEnded(raw) || worksOnClaim;
}

const isLongRunning = ({ target, raw }: RawObject): boolean =>
  LONG_RUNNING_TYPES.includes(target.type) ||
  (target.type === Types.pod && at(raw, 'spec', 'restartPolicy') === 'Always');

const controllerOf = (raw: unknown): unknown =>
  recordsAt(raw, 'metadata', 'ownerReferences').find(({ controller }) => controller);

/**
 * Returns true for a custom resource that has a finalizer and is owned by another, and for its direct dependents.
 * Unless it is restored, its owner would create a new one, and the external resource behind it would be orphaned.
 */
function hasExternalResource({ target, raw }: RawObject, { byUid }: Context): boolean {
  const isOwnedByCustom = (each: unknown): boolean => {
    const apiVersion = textAt(controllerOf(each), 'apiVersion');
    return !!apiVersion && !isBuiltInGroup(groupOf(apiVersion));
  };
  const owner = byUid.get(at(controllerOf(raw), 'uid'));
  return (
    !isBuiltInGroup(splitTypeKey(target.type).group) &&
    [raw, owner].some((each) => isOwnedByCustom(each) && rawOperatorFinalizers(each).length > 0)
  );
}

function subfolderOf(stored: RawObject, context: Context): Subfolder {
  const { target, raw } = stored;
  const { type, uid } = target;
  // A PV that is not being deleted needs no restore. Its manifest only records its handle.
  if (type === Types.volume) return at(raw, 'metadata', 'deletionTimestamp') ? '' : 'volumes';
  if (type === Types.volumeSnapshot || type === Types.volumeSnapshotContent)
    return context.paired.has(uid) ? '' : 'volumes';
  // The token of a deleted ServiceAccount is invalid, and Kubernetes fills in a new one.
  if (type === Types.secret)
    return at(raw, 'type') === 'kubernetes.io/service-account-token' ? 'content' : 'secrets';
  // A pod cannot use an ephemeral volume's PVC that it does not own. The pod's new PVC binds the same PV.
  if (type === Types.claim) return at(controllerOf(raw), 'kind') === 'Pod' ? 'owned' : '';
  const managers = recordsAt(raw, 'metadata', 'managedFields').map(({ manager }) => manager);
  const isCreatedByKubernetes =
    managers.length > 0 && managers.every((name) => name === 'kube-controller-manager');
  // kubectl applies files in name order, and admission rejects a pod that comes before its ServiceAccount.
  if (type === Types.serviceAccount && !controllerOf(raw)) return '';
  if ((controllerOf(raw) && !hasExternalResource(stored, context)) || isCreatedByKubernetes) return 'owned';
  const isOneShot = isBuiltInGroup(splitTypeKey(type).group)
    ? type === Types.job || (type === Types.pod && !isLongRunning(stored))
    : runsOnce(stored, context);
  return isOneShot ? 'jobs' : 'content';
}

export function itemsOf(all: RawObject[], paired: Context['paired']): InventoryItem[] {
  const byUid = new Map<unknown, unknown>(all.map(({ target, raw }) => [target.uid, raw]));
  const ownersOf = (uid: unknown): unknown[] =>
    recordsAt(byUid.get(uid), 'metadata', 'ownerReferences').map((owner) => owner.uid);
  const withAncestors = (some: RawObject[]): Set<unknown> =>
    reachable<unknown>(
      some.map(({ target }) => target.uid),
      ownersOf,
    );
  const claims = all.filter(({ target }) => target.type === Types.claim);
  const context = {
    paired,
    byUid,
    ownersOfLongRunning: withAncestors(all.filter(isLongRunning)),
    claims: new Map(claims.map((each) => [each.target.name, withAncestors([each])])),
  };
  const subfolderByUid = new Map<unknown, Subfolder>(
    all.map((stored) => [stored.target.uid, subfolderOf(stored, context)]),
  );
  return all.map((stored) => {
    const { target, raw } = stored;
    const shelf = subfolderByUid.get(target.uid) ?? 'owned';
    // The dependents of a one-time job do its work, so skip them too.
    const isPartOfJob =
      shelf === 'content' && [...withAncestors([stored])].some((uid) => subfolderByUid.get(uid) === 'jobs');
    return {
      ...target,
      shelf: isPartOfJob ? 'jobs' : shelf,
      finalizers: rawOperatorFinalizers(raw),
      hasStatus: recordsAt(raw, 'metadata', 'managedFields').some(
        ({ subresource }) => subresource === 'status',
      ),
      volume: target.type === Types.claim ? textAt(raw, 'spec', 'volumeName') : undefined,
      hadOwner: !!controllerOf(raw) || undefined,
      atZero: (LONG_RUNNING_TYPES.includes(target.type) && at(raw, 'spec', 'replicas') === 0) || undefined,
    };
  });
}
