import type { Action } from '../../actions/action.ts';
import { kubectl, mergePatch } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import { asRetained, retainCommand } from '../../actions/kinds/retain.ts';
import { isReplacementOf } from '../../actions/rescued-from.ts';
import { dataFromObject, describeData } from '../../actions/volume-data.ts';
import { readStored } from '../../collect/stored.ts';
import { invoke } from '../../model/command.ts';
import { at, type Json, recordAt, textAt } from '../../model/json.ts';
import { failedOrUncertain, type WriteResult } from '../../plan/ledger.ts';
import {
  type Advice,
  type Conclusion,
  clusterIdOf,
  type Replacement,
  type RescueTask,
} from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { COPY_OF } from '../../snapshot/reclaim.ts';
import type { View } from '../../snapshot/view.ts';
import { dryRunPass, type Pass, perform } from '../executor.ts';
import { addressOf, type Channel } from '../guarded-write.ts';
import { dryChannel } from '../recorder.ts';
import { successorOf } from '../restorable.ts';
import { snapshotFor } from '../same-snapshot.ts';
import { TemporaryChangeTracker } from '../temporary-change-tracker.ts';
import { deleteCheckpoint, plainCheckpoint, saveCheckpoint } from './checkpoint.ts';
import type { RescueCluster, TaskContext } from './cluster.ts';
import { actionsOfKind, lastState, type OnResult } from './dry-run.ts';
import { retryWhileOverQuota, withoutDoubleCounting } from './quota.ts';
import { updateUidReferences } from './references.ts';

type SnapshotPair = Replacement & Required<Pick<Replacement, 'content'>>;
type Write = (channel: Channel, pass: Pass, action: Action) => ReturnType<typeof perform>;

const POLL_MS = 250;

export const isSnapshotPair = (replacement: Replacement | undefined): replacement is SnapshotPair =>
  !!replacement?.content;

/** Reads the VolumeSnapshotContent to copy. If it has just been deleted, an earlier run's copy may be used instead. */
async function readContent(
  { reader }: RescueCluster,
  view: View,
  step: Step,
  { target, content }: SnapshotPair,
): Promise<{ source: Target; raw: unknown } | undefined> {
  // Do not fall back to the copy if the old content had policy Delete, because the snapshot was destroyed with it.
  // Also, only a new plan can decide whether a live VolumeSnapshot still has to be deleted.
  const needsOld =
    actionsOfKind(step, 'retain').length > 0 ||
    actionsOfKind(step, 'recreate').some((action) => targetsTypeOf(content.copy, action)) ||
    actionsOfKind(step, 'delete').some((action) => targetsTypeOf(target, action));
  const earlier = needsOld ? undefined : view.objects.get(content.copy);
  for (const source of [content.source, ...(earlier ? [{ ...content.copy, uid: earlier.uid }] : [])]) {
    const raw = await readStored(reader, addressOf(source));
    // Another content with this name may have policy Delete, and would destroy the snapshot with the VolumeSnapshot.
    if (raw) return textAt(raw, 'metadata', 'uid') === source.uid ? { source, raw } : undefined;
  }
  return undefined;
}

/** Reads the VolumeSnapshot and its content, and returns a function to write them. Undefined if no content is left. */
async function prepare(
  cluster: RescueCluster,
  view: View,
  step: Step,
  pair: SnapshotPair,
): Promise<{ object: Json; write: Write } | undefined> {
  const { target, content } = pair;
  const [last, found] = await Promise.all([
    lastState(cluster, view, pair),
    readContent(cluster, view, step, pair),
  ]);
  if (!found) return undefined;
  const { source, raw } = found;
  const copy = successorOf({ ...pair, target: source, owners: [] }, asRetained(source, raw));
  recordAt(copy, 'metadata', 'annotations')[COPY_OF] = source.name;
  recordAt(copy, 'metadata').name = content.copy.name;
  const object = last.object ?? snapshotFor(copy);
  const snapshot = successorOf(pair, object);
  recordAt(snapshot, 'spec').source = { volumeSnapshotContentName: content.copy.name };
  const isReplaced = actionsOfKind(step, 'delete', 'let-go').some((action) => targetsTypeOf(target, action));
  const write: Write = async (channel, pass, action) => {
    const manifest = targetsTypeOf(target, action) ? snapshot : copy;
    const result = await perform(new TemporaryChangeTracker(channel), pass, step, action, {
      saved: object,
      references: {},
      manifest,
    });
    return channel.dryRun && isReplaced && targetsTypeOf(target, action)
      ? withoutDoubleCounting(cluster.reader, action, object, result)
      : result;
  };
  return { object, write };
}

const targetsTypeOf = ({ type }: Target, action: Action): boolean =>
  'target' in action && action.target.type === type;

/** A rescue only removes finalizers from terminating objects, and a dry-run delete does not make one terminating. */
const canDryRun = ({ actions }: Step, action: Action): boolean =>
  action.do !== 'let-go' ||
  !actions.some((each) => each.do === 'delete' && each.target.uid === action.target.uid);

export async function dryRunSnapshot(
  cluster: RescueCluster,
  channel: Channel,
  view: View,
  step: Step,
  pair: SnapshotPair,
  onResult: OnResult,
): Promise<void> {
  const prepared = await prepare(cluster, view, step, pair);
  for (const action of step.actions)
    if (prepared && canDryRun(step, action))
      onResult(action, await prepared.write(channel, dryRunPass(view, step, channel.run), action));
}

/**
 * Recreates a VolumeSnapshot and its content. The snapshot controller and the sidecar can keep running: once the
 * content is retained, they can only finish deleting the old pair sooner. The copy and the checkpoint survive a kill.
 */
export async function replaceSnapshot(
  taskContext: TaskContext,
  view: View,
  { step }: RescueTask,
  pair: SnapshotPair,
  onResult: OnResult,
): Promise<Conclusion> {
  const { cluster, recorder, signal } = taskContext;
  const { channel } = recorder;
  const [retain] = actionsOfKind(step, 'retain');
  const danger: Advice = {
    text: `VolumeSnapshotContent ${pair.content.source.name} still has deletion policy Delete, so its snapshot is being destroyed. Note the snapshot handle, then run this immediately:`,
    commands: [retainCommand(pair.content.source)],
  };
  const cancel = (cancelled: string, ...advice: Advice[]): Conclusion => ({
    result: 'unfinished',
    advice,
    cancelled,
  });
  const prepared = await prepare(cluster, view, step, pair);
  if (!prepared)
    return cancel(
      'The VolumeSnapshotContent just finished deleting. If this run set it to Retain, run kubectl create -f on its backup to restore the snapshot.',
    );
  const pass = await taskContext.passGate(false);
  if ('refused' in pass) return cancel(pass.refused, ...(retain ? [{ text: pass.refused }, danger] : []));
  const { object, write } = prepared;
  const saved = { ...object, metadata: { ...recordAt(object, 'metadata'), uid: pair.target.uid } };
  const checkpoint = plainCheckpoint(
    { run: channel.run, home: clusterIdOf(view, pair.target), target: pair.target, object: saved },
    cluster.serverTime(),
  );
  await saveCheckpoint(cluster.journals, checkpoint);
  signal.throwIfAborted();

  const attempt = async (action: Action): Promise<WriteResult> => {
    const tryWrite = (): Promise<WriteResult> => write(channel, pass, action);
    const result = await (targetsTypeOf(pair.target, action)
      ? retryWhileOverQuota(taskContext, action, tryWrite)
      : tryWrite());
    onResult(action, result);
    return result;
  };
  const unfinished = (...advice: Advice[]): Conclusion => ({
    result: 'unfinished',
    advice:
      advice.length > 0
        ? advice
        : [{ text: 'A write failed. Fix the error, then rerun this command to finish the rescue.' }],
  });
  const urgent = retain ? step.actions.slice(0, step.actions.indexOf(retain)) : [];
  if (retain) {
    // The snapshot is being destroyed, so it is retained even if its content could not be copied.
    const copied = await Promise.all(urgent.map(attempt));
    const retained = await attempt(retain);
    if (failedOrUncertain(retained)) return unfinished(danger);
    if (copied.some(failedOrUncertain))
      return unfinished({
        text: 'The VolumeSnapshotContent could not be copied. It now has deletion policy Retain, so the driver lets it finish deleting and keeps the snapshot, if the snapshot still exists. While the content exists, a user who can create VolumeSnapshotContents can rerun this command. After the content and the VolumeSnapshot are deleted, restore both with:',
        commands: [invoke('kubectl', 'create', '-f', retained.backup ?? 'BACKUP')],
      });
  }
  // Keep the old VolumeSnapshot, and create no second content, unless the server would accept the new VolumeSnapshot.
  for (const action of actionsOfKind(step, 'recreate').filter((each) => targetsTypeOf(pair.target, each))) {
    const result = await write(
      dryChannel(cluster, channel.clock, channel.run),
      dryRunPass(view, step, channel.run),
      action,
    );
    if (!failedOrUncertain(result)) continue;
    onResult(action, result);
    return unfinished();
  }
  for (const action of step.actions.filter((each) => each !== retain && !urgent.includes(each)))
    if (failedOrUncertain(await attempt(action))) return unfinished();

  const { result, advice } = await awaitReady(taskContext, pair);
  const successor = await readStored(cluster.reader, addressOf(pair.target));
  if (result === 'lost' || !successor) return { result, advice };
  taskContext.progress('Searching for references to the old UID');
  const uid = textAt(successor, 'metadata', 'uid');
  const references = await updateUidReferences(cluster.reader, view, step, pair, object, { uid });
  if (result === 'rescued') await deleteCheckpoint(cluster.journals, checkpoint);
  return {
    result: result === 'rescued' && !references.isClean ? 'stale-references' : result,
    advice: [...advice, ...references.advice, ...pair.afterwards],
  };
}

async function awaitReady(
  { recorder, timeout, signal, progress }: TaskContext,
  { target, content }: SnapshotPair,
): Promise<Conclusion> {
  const { reader, clock } = recorder.channel;
  progress('Waiting for the VolumeSnapshot to be ready');
  for (const deadline = clock.now() + timeout; ; await clock.sleep(POLL_MS, signal)) {
    const [snapshot, raw] = await Promise.all(
      [target, content.copy].map((each) => readStored(reader, addressOf(each))),
    );
    if (!raw || !snapshot || [raw, snapshot].some((each) => at(each, 'metadata', 'deletionTimestamp')))
      return {
        result: 'unfinished',
        advice: [
          {
            text: 'The new VolumeSnapshot or its content was deleted too. Stop whatever deletes it, then rerun this command.',
          },
        ],
      };
    const copy = distil(content.copy.type, raw);
    const { text: doubt } = dataFromObject(copy);
    const retained = doubt ?? `The ${describeData(copy)} has deletion policy Retain.`;
    if (
      !isReplacementOf(snapshot, target) &&
      textAt(snapshot, 'spec', 'source', 'volumeSnapshotContentName') !== copy.name
    ) {
      const text = `Another client created a VolumeSnapshot with the same name and different data. stuckctl did not change it. ${retained} To go back to the old snapshot, delete the new VolumeSnapshot, wait until it is deleted, and rerun this command.`;
      return { result: 'lost', advice: [{ text }] };
    }
    const isReady =
      at(snapshot, 'status', 'readyToUse') === true &&
      copy.body?.snapshotContent?.snapshotUid === textAt(snapshot, 'metadata', 'uid');
    if (isReady && !doubt) {
      const back = mergePatch(copy, ['spec', 'deletionPolicy'], 'Delete');
      return {
        result: 'rescued',
        advice: [
          {
            text: `${retained} To destroy the snapshot when its VolumeSnapshot is deleted:`,
            commands: [back],
          },
        ],
      };
    }
    if (isReady) return { result: 'unverified', advice: [{ text: retained }] };
    if (clock.now() >= deadline) {
      const text = `The VolumeSnapshot was recreated, but is not ready to use. That needs snapshot-controller and the driver's csi-snapshotter. ${retained} Rerun this command to keep waiting. To see why it is not ready:`;
      return {
        result: doubt ? 'unverified' : 'unfinished',
        advice: [{ text, commands: [kubectl('describe', target)] }],
      };
    }
  }
}
