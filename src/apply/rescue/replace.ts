import type { Action } from '../../actions/action.ts';
import { isReplacementOf } from '../../actions/rescued-from.ts';
import { readStored } from '../../collect/stored.ts';
import { recordAt, textAt } from '../../model/json.ts';
import { failedOrUncertain } from '../../plan/ledger.ts';
import { isStorage } from '../../plan/rescue/obstacles.ts';
import { CLEANUP_MAY_HAVE_RUN } from '../../plan/rescue/replacement.ts';
import type { Conclusion } from '../../plan/rescue/task.ts';
import { clusterIdOf, type Replacement, type RescueTask } from '../../plan/rescue/task.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { inBatches } from '../batch.ts';
import { perform } from '../executor.ts';
import type { Passed } from '../gate.ts';
import { addressOf, type Channel } from '../guarded-write.ts';
import { TemporaryChangeTracker } from '../temporary-change-tracker.ts';
import { changedPaths } from './changed-paths.ts';
import { type Checkpoint, deleteCheckpoint, saveCheckpoint } from './checkpoint.ts';
import type { TaskContext } from './cluster.ts';
import { actionsOfKind, lastState, type OnResult, readOwnerReferences, successionFrom } from './dry-run.ts';
import { detachedDependentsAdvice, finishReplacement } from './finish.ts';
import { retryWhileOverQuota } from './quota.ts';
import { updateUidReferences } from './references.ts';

/** Recreates one object. Writes are idempotent and the checkpoint survives a kill, so a rerun resumes at any point. */
export async function replaceObject(
  taskContext: TaskContext,
  view: View,
  task: RescueTask,
  replacement: Replacement,
  onResult: OnResult,
): Promise<Conclusion> {
  const { cluster, recorder, signal } = taskContext;
  const { step } = task;
  const { target, dependents } = replacement;
  const [detaches, [finalizerRemoval]] = [actionsOfKind(step, 'detach'), actionsOfKind(step, 'let-go')];
  const cancel = (cancelled: string): Conclusion => ({ result: 'unfinished', advice: [], cancelled });

  // Save the object first: a controller, or the exit of the last pod, can finish its deletion at any moment.
  const { object, checkpoint: earlier } = await lastState(cluster, view, replacement);
  if (!object) return cancel('The object finished deleting before it could be saved.');
  if (finalizerRemoval && 'target' in finalizerRemoval)
    await recorder.saved(await recorder.channel.backUp(finalizerRemoval, object));
  let checkpoint: Checkpoint = {
    ...{ format: 'stuckctl-rescue', version: 1, run: recorder.channel.run, home: clusterIdOf(view, target) },
    savedAt: (!finalizerRemoval && earlier?.savedAt) || new Date(cluster.serverTime()).toISOString(),
    ...{ target, object, dependents, released: !finalizerRemoval && !!earlier?.released },
    references: { ...earlier?.references, ...(await readOwnerReferences(cluster, detaches)) },
  };
  await saveCheckpoint(cluster.journals, checkpoint);
  const pass = await taskContext.passGate(false);
  if ('refused' in pass) {
    // Nothing was changed, so the checkpoint of an earlier run is still valid.
    await (earlier
      ? saveCheckpoint(cluster.journals, earlier)
      : deleteCheckpoint(cluster.journals, checkpoint));
    return cancel(pass.refused);
  }
  let passed: Passed = pass;

  const backUp: Channel['backUp'] = async (action, raw) => {
    const path = await recorder.channel.backUp(action, raw);
    checkpoint = { ...checkpoint, object: recordAt(raw), released: true };
    await saveCheckpoint(cluster.journals, checkpoint);
    return path;
  };
  const tracker = new TemporaryChangeTracker({ ...recorder.channel, backUp });
  let created: string | undefined;
  const applied = new Set<Action>();
  const write = async (actions: Action[], uid?: string): Promise<boolean> => {
    const succession = { ...successionFrom(replacement, checkpoint), uid };
    let allSucceeded = true;
    await inBatches(
      actions,
      (action) =>
        retryWhileOverQuota(taskContext, action, () => perform(tracker, passed, step, action, succession)),
      (action, result) => {
        allSucceeded &&= !failedOrUncertain(result);
        if (!failedOrUncertain(result)) applied.add(action);
        if (action.do === 'recreate') created = result.uid;
        onResult(action, result);
      },
    );
    return allSucceeded;
  };
  const unfinished: Conclusion = {
    result: 'unfinished',
    advice: [
      { text: 'The object is saved. Rerun this command to finish the rescue.' },
      ...detachedDependentsAdvice(replacement),
    ],
  };

  signal.throwIfAborted();
  if (!(await write(detaches))) return unfinished;
  if (finalizerRemoval && detaches.length > 0) {
    // Check the footprint again, now that the dependents are detached.
    const detached = await taskContext.passGate(true);
    if ('refused' in detached) return { ...unfinished, cancelled: detached.refused };
    if (detached.actions.some((action) => action.do === 'detach'))
      return { ...unfinished, cancelled: 'Another client attached a dependent to the object again.' };
    passed = detached;
  }
  // Ctrl-C is deferred from here on: the worst place to stop is between removing the object and recreating it.
  signal.throwIfAborted();
  for (const action of actionsOfKind(step, 'reserve', 'let-go', 'recreate'))
    if (!(await write([action]))) return unfinished;

  const conclusion = await finishReplacement(taskContext, step, replacement, write, created);
  if (conclusion.result !== 'rescued') return conclusion;
  const successor = await readStored(cluster.reader, addressOf(target));
  const uid = textAt(successor, 'metadata', 'uid');
  const changed = isStorage(target)
    ? []
    : changedPaths(successionFrom(replacement, checkpoint).manifest, successor);
  const updateReferences = async (actions: Action[]): Promise<Action[]> => {
    const gate = await taskContext.passGate(false, actions);
    if ('refused' in gate) return actions;
    passed = gate;
    await write(actions, uid);
    return actions.filter((action) => !applied.has(action));
  };
  taskContext.progress('Searching for references to the old UID');
  const references = await updateUidReferences(cluster.reader, view, step, replacement, checkpoint.object, {
    uid,
    write: uid === created || isReplacementOf(successor, target) ? updateReferences : undefined,
  });
  signal.throwIfAborted();
  await deleteCheckpoint(cluster.journals, checkpoint);
  const texts = [
    changed.length > 0 &&
      `A webhook or controller changed ${listOf(changed, 8)} on the new object. The backup has the old values. Restore any that matter before the controller acts on the object.`,
    replacement.hasCleanup && !checkpoint.released && CLEANUP_MAY_HAVE_RUN,
  ];
  return {
    result: changed.length > 0 ? 'altered' : references.isClean ? 'rescued' : 'stale-references',
    advice: [
      ...conclusion.advice,
      ...texts.flatMap((text) => (text ? { text } : [])),
      ...references.advice,
      ...replacement.afterwards,
    ],
  };
}
