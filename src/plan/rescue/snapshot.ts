import { type Action, commandFor, targetOf } from '../../actions/action.ts';
import { retainAction } from '../../actions/disks.ts';
import { whyWriteForbidden } from '../../actions/effects.ts';
import { RESCUED_FROM } from '../../actions/rescued-from.ts';
import { dataOf, describeDisk, storageOf } from '../../actions/volume-data.ts';
import { invoke } from '../../model/command.ts';
import { claimOf, isRetained } from '../../safety/disks.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { ownedBy } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { COPY_OF, contentNameFor, isCsiFinalizer, isReleased } from '../../snapshot/reclaim.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf, sentences } from '../../text/phrases.ts';
import { plainStep } from '../step.ts';
import { checkControllers } from './controllers.ts';
import {
  contentsToBind,
  refusalRetaining,
  retainable,
  retentionTask,
  withDataLossWarnings,
} from './disks.ts';
import { whyDeletedWithParent, whyDependentsUnknown } from './obstacles.ts';
import { pruneAdvice } from './pruning.ts';
import { nothingToRescuePlan } from './replacement.ts';
import { type Advice, type RescueInput, type RescuePlan, refusal, type UnfinishedRescue } from './task.ts';

const snapshotUidOf = (content: KubeObject | undefined): string | undefined =>
  content?.body?.snapshotContent?.snapshotUid;

/** Returns the unfinished rescue if it still applies: its copy is not bound elsewhere, and the content is its own. */
function stillOpen(
  checkpoint: UnfinishedRescue | undefined,
  contents: KubeObject[],
  found: KubeObject | undefined,
  named: KubeObject | undefined,
): UnfinishedRescue | undefined {
  if (!checkpoint || found?.deletionTimestamp) return undefined;
  const { uid } = checkpoint.was;
  const copy = contents.find((each) => each.name === contentNameFor(uid) || each.uid === uid);
  const isSpent = ![undefined, found?.uid].includes(snapshotUidOf(copy));
  return !isSpent && (!named || named === copy || snapshotUidOf(named) === uid) ? checkpoint : undefined;
}

/** Returns a refusal that still retains every VolumeSnapshotContent that can be kept. */
function refusalRetainingContents(
  view: View,
  ref: ObjectRef,
  contents: KubeObject[],
  ...advice: Advice[]
): RescuePlan {
  const plan = refusalRetaining(view, ref, contents, ...advice);
  const released = retainable(view, contents).filter(isReleased);
  if (released.length > 0)
    plan.verdicts[0]?.advice.push({
      text: `With policy Retain, the driver lets ${listOf(released.map(describeDisk))} finish deleting and keeps the snapshot. To restore the snapshot after that, run kubectl create -f on this run's backup, once no VolumeSnapshot has the same name.`,
    });
  return plan;
}

/** Returns an objection if the object has dependents, because the garbage collector would delete them with it. */
function whyDependedOn(view: View, owner: KubeObject): Advice[] {
  const dependents = ownedBy(view, owner).filter(({ deletionTimestamp }) => !deletionTimestamp);
  if (dependents.length === 0) return [];
  const commands = dependents.map((each) =>
    commandFor({
      do: 'detach',
      target: targetOf(view, each),
      owner: targetOf(view, owner),
      index: each.owners?.findIndex(({ uid }) => uid === owner.uid) ?? 0,
    }),
  );
  const text = `${view.label(owner)} owns ${listOf(dependents.map((each) => view.label(each)))}, which would be deleted with it. Remove the owner reference, then rerun this command:`;
  return [{ text, commands }];
}

/** Plans the rescue of a VolumeSnapshot and its content, whichever was named, even if the VolumeSnapshot is deleted. */
export function snapshotPlan(
  { view, unfinished, controllerStopped }: RescueInput,
  ref: ObjectRef,
): RescuePlan {
  const { items, coverage } = view.bodies(Types.volumeSnapshotContent);
  if (coverage === 'none')
    return refusal(ref, {
      text: 'VolumeSnapshotContents could not be read, so the snapshot cannot be kept. Ask a user who can list and patch them to run this command immediately.',
    });
  const named =
    ref.type === Types.volumeSnapshotContent
      ? (view.objects.get(ref) ?? items.find(({ annotations }) => annotations?.[COPY_OF] === ref.name))
      : undefined;
  const snapshotRef = ref.type === Types.volumeSnapshot ? ref : named && claimOf(named);
  if (!snapshotRef) return nothingToRescuePlan(view, ref);
  const contents = items.filter((each) => idOf(claimOf(each) ?? each) === idOf(snapshotRef));
  const found = view.fetch(snapshotRef);
  const earlier = stillOpen(unfinished(snapshotRef), contents, found, named);
  const [latest] = named ? [named] : contentsToBind(view, contents);
  // The UID of the deleted VolumeSnapshot links the old content to its copy. An unbound content is its own copy.
  const first = earlier?.was.uid ?? found?.uid ?? snapshotUidOf(latest) ?? latest?.uid;
  if (!first) return nothingToRescuePlan(view, ref);
  // If a copy's own VolumeSnapshot has since been deleted, the copy cannot be bound again, so it is copied in turn.
  const uid = contents.reduce((last) => {
    const next = snapshotUidOf(contents.find(({ name }) => name === contentNameFor(last)));
    return next && next !== found?.uid ? next : last;
  }, first);
  const old = contents.find((each) => snapshotUidOf(each) === uid);
  const copy = contents.find((each) => each.name === contentNameFor(uid) || each.uid === uid);
  const [content, snapshot] = [old ?? copy, found?.uid === uid ? found : undefined];

  const isAnother = (each: KubeObject): boolean =>
    !!content && storageOf(each).handle !== storageOf(content).handle;
  // Contents of an earlier VolumeSnapshot with this name. Unless one was named, report only those being destroyed.
  const former = (named ? [named] : contents).filter(
    (each) =>
      each !== old &&
      each !== copy &&
      (named
        ? each.deletionTimestamp || isAnother(each)
        : each.deletionTimestamp && (!isRetained(each) || dataOf(view, each).state !== 'exists')),
  );
  const refuse = (...advice: Advice[]): RescuePlan =>
    refusalRetainingContents(view, ref, [...(content ? [content] : []), ...former], ...advice);
  const isLive = !!snapshot && !snapshot.deletionTimestamp && !old?.deletionTimestamp;
  const taken = `A new ${view.label(snapshotRef)} has taken the name. To go back to the old snapshot, delete the new VolumeSnapshot, wait until it is deleted, and rescue the old VolumeSnapshotContent.`;

  if (former.length > 0 && (named || isLive))
    return refusalRetainingContents(view, ref, former, {
      text: found ? taken : `This is not the latest VolumeSnapshotContent of ${view.label(snapshotRef)}.`,
    });
  if (
    earlier &&
    found &&
    !snapshot &&
    found.annotations?.[RESCUED_FROM] !== uid &&
    snapshotUidOf(copy) !== found.uid
  )
    return refuse({
      text: `Run ${earlier.run} did not finish the rescue of ${content ? describeDisk(content) : 'the VolumeSnapshotContent'}. ${taken} To abandon that rescue, delete ${earlier.file}.`,
    });
  const sameName = items.find(({ name }) => name === contentNameFor(uid));
  if (old && sameName && (sameName !== copy || (storageOf(old).handle && isAnother(sameName))))
    return refuse({
      text: `The name for the new VolumeSnapshotContent is taken by ${describeDisk(sameName)}, which belongs to another snapshot.`,
    });
  if (isLive) return withDataLossWarnings(view, nothingToRescuePlan(view, named ?? ref), old ? [old] : []);
  const parentAdvice = whyDeletedWithParent(view, snapshot ?? { ...snapshotRef, uid });
  if (parentAdvice) return refusal(ref, parentAdvice);
  if (!content)
    return refuse({
      text: 'The VolumeSnapshot has no VolumeSnapshotContent, so no snapshot is known to exist.',
    });
  const data = dataOf(view, content);
  if (data.state === 'gone') return refuse();
  if (!storageOf(content).handle)
    return refuse({
      text: 'The snapshot has not been taken yet. Rerun this command once the VolumeSnapshotContent has a snapshot handle.',
    });
  const namespaceRef = { type: Types.namespace, name: snapshotRef.namespace ?? '' };
  if (!view.fetch(namespaceRef) && view.isAbsent(namespaceRef))
    return refuse({
      text: `The namespace of ${view.label(snapshotRef)} does not exist. Create it, then rerun this command:`,
      commands: [invoke('kubectl', 'create', 'namespace', namespaceRef.name)],
    });
  const toRemove = [snapshot, old].filter((each) => !!each);
  const controllers = toRemove.map((each) =>
    checkControllers(
      view,
      each,
      controllerStopped,
      operatorFinalizersOf(each).filter((name) => !isCsiFinalizer(name)),
    ),
  );
  const against = [
    ...controllers.flatMap((each) => each.reasonsToRefuse),
    ...toRemove.flatMap((each) => whyDependedOn(view, each)),
  ];
  if (against.length > 0) return refuse(...against);

  const target = targetOf(view, snapshot ?? { ...snapshotRef, uid });
  const source = targetOf(view, content);
  const copyTarget = { ...source, name: copy?.name ?? contentNameFor(uid) };
  // Once a released content is set to Retain, the sidecar removes its finalizer at once, so copy it first.
  const isContentReleased = isReleased(content);
  const unretained = isRetained(content) ? [] : [content];
  const retention = retentionTask(
    view,
    [...(isContentReleased ? [] : unretained), ...retainable(view, former)],
    [ref],
  );
  const actions: Action[] = [
    ...(old && !copy ? [{ do: 'recreate', target: copyTarget } as const] : []),
    ...(isContentReleased ? unretained.map((each) => retainAction(view, each)) : []),
    ...removalOf(view, snapshot),
    { do: 'recreate', target },
    ...removalOf(view, old),
  ];
  const untouchable = actions.map((action) => whyWriteForbidden(view, action)).find(Boolean);
  if (untouchable) return refusal(ref, { text: untouchable });
  const was = snapshot ?? earlier?.was;
  const pruning = was && pruneAdvice(view, was, target);
  const manifest = `The VolumeSnapshot's original manifest can no longer be applied, because spec.source is immutable. In your copy of the manifest, set spec.source to volumeSnapshotContentName: ${copyTarget.name}.`;
  const step = plainStep({
    key: `replace|${idOf(target)}`,
    origin: 'rescue',
    summary: `Recreate ${view.label(target)} on the existing snapshot of ${describeDisk(content)}.`,
    reason: `Kubernetes cannot undo a deletion or rebind a VolumeSnapshotContent, so the snapshot gets a new one, ${copyTarget.name}.`,
    actions,
    risk: 'skip-cleanup',
    warning: sentences(
      [
        data.text,
        ...controllers.flatMap(({ doubts }) => doubts),
        pruning?.warning,
        snapshot && whyDependentsUnknown(view, snapshot),
        !was
          ? 'The VolumeSnapshot no longer exists, so its labels and annotations are not restored.'
          : undefined,
      ],
      20,
    ),
    after: retention.map(({ step }) => step.key),
    briefing: { targets: [view.nameOf(target), view.nameOf(content)] },
  });
  const owners = view.objects
    .select(
      undefined,
      undefined,
      (each) => !each.deletionTimestamp && !!was?.owners?.some((owner) => owner.uid === each.uid),
    )
    .map((each) => each.uid);
  const replacement = {
    target,
    dependents: [],
    owners,
    hasCleanup: false,
    afterwards: [
      { text: manifest },
      ...(pruning ? [pruning.afterwards] : []),
      ...controllers.flatMap(({ restart }) => restart),
    ],
    content: { source, copy: copyTarget },
  };
  return {
    tasks: [...retention, { step, serves: [ref], replacement }],
    instead: refuse().tasks,
    verdicts: [{ ref, result: 'planned', advice: [] }],
  };
}

/** Deletes the object and removes its finalizers, as its controllers may be down. Under Retain there is no cleanup. */
function removalOf(view: View, object: KubeObject | undefined): Action[] {
  if (!object) return [];
  const [target, { deletionTimestamp, finalizers }] = [targetOf(view, object), object];
  return [
    ...(deletionTimestamp ? [] : [{ do: 'delete', target, force: false } as const]),
    ...(finalizers ? [{ do: 'let-go', target, finalizers } as const] : []),
  ];
}
