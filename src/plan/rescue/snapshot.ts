import { type Action, targetOf } from '../../actions/action.ts';
import { retainAction } from '../../actions/disks.ts';
import { whyUntouchable } from '../../actions/reach.ts';
import { dataOf, describeDisk, storageOf } from '../../actions/volume-data.ts';
import { claimOf, isRetained } from '../../safety/disks.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { COPY_OF, contentNameFor, isReleased } from '../../snapshot/reclaim.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { sentences } from '../../text/phrases.ts';
import { plainStep } from '../step.ts';
import { contentsToBind, retainable, retentionTask, withDataDoubts } from './disks.ts';
import { whyDoomed } from './obstacles.ts';
import { withoutPatient } from './replacement.ts';
import { type RescuePlan, refusal, type Situation } from './task.ts';

const snapshotUidOf = (content: KubeObject | undefined): string | undefined =>
  content?.body?.snapshotContent?.snapshotUid;

/** A VolumeSnapshot and its content are rescued as a pair, whichever was named, and even if the first has gone. */
export function snapshotPlan({ view, unfinished }: Situation, ref: ObjectRef): RescuePlan {
  const { items, coverage } = view.bodies(Types.volumeSnapshotContent);
  if (coverage === 'none')
    return refusal(ref, {
      text: 'VolumeSnapshotContents could not be read, so the snapshot cannot be kept. Have someone who may list and patch them run this at once.',
    });
  const named =
    ref.type === Types.volumeSnapshotContent
      ? (view.objects.get(ref) ?? items.find(({ annotations }) => annotations?.[COPY_OF] === ref.name))
      : undefined;
  const snapshotRef = ref.type === Types.volumeSnapshot ? ref : named && claimOf(named);
  if (!snapshotRef) return withoutPatient(view, ref);
  const contents = items.filter((each) => idOf(claimOf(each) ?? each) === idOf(snapshotRef));
  const found = view.fetch(snapshotRef);
  const earlier = found?.deletionTimestamp ? undefined : unfinished(snapshotRef);
  const [latest] = named ? [named] : contentsToBind(view, contents);
  // The UID of the deleted VolumeSnapshot ties the old content to its copy. An unbound content is its own copy.
  const first = earlier?.was.uid ?? found?.uid ?? snapshotUidOf(latest) ?? latest?.uid;
  if (!first) return withoutPatient(view, ref);
  // A copy whose own VolumeSnapshot has gone since is spent, and is copied in its turn.
  const uid = contents.reduce((last) => {
    const next = snapshotUidOf(contents.find(({ name }) => name === contentNameFor(last)));
    return next && next !== found?.uid ? next : last;
  }, first);
  const old = contents.find((each) => snapshotUidOf(each) === uid);
  const copy = contents.find((each) => each.name === contentNameFor(uid) || each.uid === uid);
  const [content, snapshot] = [old ?? copy, found?.uid === uid ? found : undefined];

  if (old && copy && storageOf(old).handle && storageOf(old).handle !== storageOf(copy).handle)
    return refusal(ref, {
      text: `The name of its new content is taken by ${describeDisk(copy)}, which is another snapshot.`,
    });
  if (named?.deletionTimestamp && named !== old)
    return refusal(ref, { text: `It is not the content that ${view.label(snapshotRef)} is bound to.` });
  if (snapshot && !snapshot.deletionTimestamp && !old?.deletionTimestamp)
    return withDataDoubts(view, withoutPatient(view, named ?? ref), old ? [old] : []);
  const doomed = whyDoomed(view, snapshot ?? { ...snapshotRef, uid });
  if (doomed) return refusal(ref, doomed);
  if (!content)
    return refusal(ref, { text: 'It has no VolumeSnapshotContent, so no snapshot is known to exist.' });
  const data = dataOf(view, content);
  if (data.state === 'gone') return refusal(ref, { text: data.text });
  if (!storageOf(content).handle)
    return {
      ...refusal(ref, {
        text: 'Its snapshot has not been taken yet. Run this again once its content has a handle.',
      }),
      tasks: retentionTask(view, retainable(view, [content]), []),
    };

  const target = targetOf(view, snapshot ?? { ...snapshotRef, uid });
  const source = targetOf(view, content);
  const copyTarget = { ...source, name: copy?.name ?? contentNameFor(uid) };
  // Retain makes the sidecar release such a content at once, so it is copied first.
  const isVanishing = isReleased(content);
  const unretained = isRetained(content) ? [] : [content];
  const retention = retentionTask(view, isVanishing ? [] : unretained, [ref]);
  const actions: Action[] = [
    ...(old && !copy ? [{ do: 'recreate', target: copyTarget } as const] : []),
    ...(isVanishing ? unretained.map((each) => retainAction(view, each)) : []),
    ...removalOf(view, snapshot),
    { do: 'recreate', target },
    ...removalOf(view, old),
  ];
  const untouchable = actions.map((action) => whyUntouchable(view, action)).find(Boolean);
  if (untouchable) return refusal(ref, { text: untouchable });
  const step = plainStep({
    key: `replace|${idOf(target)}`,
    origin: 'rescue',
    summary: `Recreate ${view.label(target)} on the same snapshot, that of ${describeDisk(content)}.`,
    reason: `Kubernetes has no undelete, and a content cannot be bound twice. So the snapshot gets a new one, ${copyTarget.name}.`,
    actions,
    risk: 'skip-cleanup',
    warning: sentences([
      data.text,
      !snapshot && !earlier
        ? 'The VolumeSnapshot has gone, so its labels and annotations do not come back.'
        : undefined,
    ]),
    after: retention.map(({ step }) => step.key),
    briefing: { targets: [view.nameOf(target), view.nameOf(content)] },
  });
  const owners = view.objects
    .select(
      undefined,
      undefined,
      (each) =>
        !each.deletionTimestamp &&
        !!(snapshot ?? earlier?.was)?.owners?.some((owner) => owner.uid === each.uid),
    )
    .map((each) => each.uid);
  const replacement = {
    target,
    dependents: [],
    owners,
    hasCleanup: false,
    afterwards: [],
    content: { source, copy: copyTarget },
  };
  return {
    tasks: [...retention, { step, serves: [ref], replacement }],
    verdicts: [{ ref, result: 'planned', advice: [] }],
  };
}

/** Its controllers may be down, so its finalizers are removed too. Under Retain they have nothing to clean up. */
function removalOf(view: View, object: KubeObject | undefined): Action[] {
  if (!object) return [];
  const [target, { deletionTimestamp, finalizers }] = [targetOf(view, object), object];
  return [
    ...(deletionTimestamp ? [] : [{ do: 'delete', target, force: false } as const]),
    ...(finalizers ? [{ do: 'let-go', target, finalizers } as const] : []),
  ];
}
