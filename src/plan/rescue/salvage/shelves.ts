// Decides which saved manifests the restore applies. One that is wrongly set aside is named, and can be applied by
// hand. One that is wrongly applied may overwrite the data that was just kept, so a doubt sets it aside.
import type { Target } from '../../../actions/definition.ts';
import { at, recordAt, recordsAt, textAt, textsAt } from '../../../model/json.ts';
import { isBuiltInFinalizer } from '../../../snapshot/finalizers.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../../../snapshot/types.ts';
import type { Item, Shelf } from './inventory.ts';

export type Stored = { target: Target; raw: unknown };

/** Operators report an end in the words of Jobs and Pods. */
const ENDED = /^(completed?|succe(eded|ss|ssful)|finished|done|\w*failed|error|aborted|cancell?ed)$/i;
const OUTCOME_FIELD = /^(job)?(phase|state|status|result)$/i;
const END_TIME = /^(complet|finish|end|stop)[a-z]*(At|Time|Timestamp|Date)$/;
/** A restore that is still running, or that reports nothing, would overwrite a disk as well. */
const RESTORE = /Restore|Recover/;
const SERVERS: string[] = [Types.statefulSet, Types.deployment, Types.daemonSet, Types.replicaSet];

function hasEnded(raw: unknown): boolean {
  const says = ([key, value]: [string, unknown]): boolean =>
    OUTCOME_FIELD.test(key) ? ENDED.test(String(value)) : !!value && (END_TIME.test(key) || ENDED.test(key));
  return (
    Object.entries(recordAt(raw, 'status')).some(says) ||
    recordsAt(raw, 'status', 'conditions').some(
      ({ type, status }) =>
        ENDED.test(String(type)) && (status === 'True' || (type === 'Succeeded' && status === 'False')),
    )
  );
}

const runsForEver = ({ target, raw }: Stored): boolean =>
  SERVERS.includes(target.type) ||
  (target.type === Types.pod && at(raw, 'spec', 'restartPolicy') === 'Always');

const controllerOf = (raw: unknown): unknown =>
  recordsAt(raw, 'metadata', 'ownerReferences').find(({ controller }) => controller);

function shelfOf(stored: Stored, ownersOfServers: Set<unknown>, paired: Set<string>): Shelf {
  const { target, raw } = stored;
  const { type, kind, uid } = target;
  // A volume that is not being deleted stays, and its manifest only records its handle.
  if (type === Types.volume) return at(raw, 'metadata', 'deletionTimestamp') ? '' : 'volumes';
  if (type === Types.volumeSnapshot || type === Types.volumeSnapshotContent)
    return paired.has(uid) ? '' : 'volumes';
  // The token of a ServiceAccount that has gone is worthless, and Kubernetes fills in a new one.
  if (type === Types.secret)
    return at(raw, 'type') === 'kubernetes.io/service-account-token' ? 'content' : 'secrets';
  // A pod does not start on an ephemeral volume's PVC that it does not own. The one that it creates binds the same volume.
  if (type === Types.claim) return at(controllerOf(raw), 'kind') === 'Pod' ? 'owned' : '';
  const managers = recordsAt(raw, 'metadata', 'managedFields').map(({ manager }) => manager);
  const isKubernetes = managers.length > 0 && managers.every((name) => name === 'kube-controller-manager');
  // kubectl goes by file name, and admission refuses a pod that comes before its account.
  if (type === Types.serviceAccount && !controllerOf(raw)) return '';
  if (controllerOf(raw) || isKubernetes) return 'owned';
  const isOneShot = isBuiltInGroup(splitTypeKey(type).group)
    ? type === Types.job || (type === Types.pod && !runsForEver(stored))
    : // A database may report a failure while its pods are being deleted.
      !ownersOfServers.has(uid) && (hasEnded(raw) || RESTORE.test(kind));
  return isOneShot ? 'jobs' : 'content';
}

/** `paired` has the UIDs of the VolumeSnapshots and contents that can be bound again. */
export function itemsOf(all: Stored[], paired: Set<string>): Item[] {
  const ownersOfServers = new Set(all.filter(runsForEver).map(({ raw }) => at(controllerOf(raw), 'uid')));
  return all.map((stored) => ({
    ...stored.target,
    shelf: shelfOf(stored, ownersOfServers, paired),
    finalizers: textsAt(stored.raw, 'metadata', 'finalizers').filter((name) => !isBuiltInFinalizer(name)),
    hasStatus: recordsAt(stored.raw, 'metadata', 'managedFields').some(
      (each) => each.subresource === 'status',
    ),
    volume: stored.target.type === Types.claim ? textAt(stored.raw, 'spec', 'volumeName') : undefined,
  }));
}
