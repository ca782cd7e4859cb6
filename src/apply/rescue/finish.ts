import type { Action } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import { isReplacementOf } from '../../actions/rescued-from.ts';
import { readStored } from '../../collect/stored.ts';
import type { Command } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import type { Advice, Conclusion, Replacement, RescueResult } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { Types } from '../../snapshot/types.ts';
import { label, listOf, qualifiedName } from '../../text/phrases.ts';
import { addressOf } from '../guarded-write.ts';
import type { TaskContext } from './cluster.ts';
import { actionsOfKind } from './dry-run.ts';

const POLL_MS = 250;

/** Waits for the PV controller to bind the PVC to the PV. Returns undefined on success, or else why it did not. */
async function awaitBinding(
  { recorder, timeout, signal, progress }: TaskContext,
  { claim, volume }: NonNullable<Replacement['binding']>,
): Promise<Conclusion | undefined> {
  const { reader, clock } = recorder.channel;
  progress('Waiting for the PVC to be bound');
  const deadline = clock.now() + timeout;
  const kept = `PV ${volume} has reclaim policy Retain.`;
  for (;;) {
    const raw = await readStored(reader, addressOf(claim));
    const [named, phase] = [textAt(raw, 'spec', 'volumeName'), textAt(raw, 'status', 'phase')];
    // The PVC may still report Bound for the old PV of the same name, so check the PV too.
    const rawVolume = await readStored(reader, addressOf({ type: Types.volume, name: volume }));
    if (named === volume && phase === 'Bound' && textAt(rawVolume, 'status', 'phase') === 'Bound')
      return undefined;
    if (named && named !== volume) {
      const text = `Another client created PVC ${qualifiedName(claim)} first, with PV ${named}. ${kept} To go back to that PV, stop the workloads that use the new PVC, delete the PVC, wait until it is deleted, and rerun this command.`;
      return { result: 'lost', advice: [{ text }] };
    }
    if (clock.now() >= deadline) {
      const text = `PVC ${qualifiedName(claim)} is not bound to its PV yet. ${kept} Rerun this command to keep waiting. To see why:`;
      return { result: 'unfinished', advice: [{ text, commands: [kubectl('describe', claim)] }] };
    }
    await clock.sleep(POLL_MS, signal);
  }
}

export function detachedDependentsAdvice({ dependents }: Replacement): Advice[] {
  return dependents.length > 0
    ? [{ text: `Until the rescue finishes, ${listOf(dependents.map(label))} may have no owner.` }]
    : [];
}

/** Finishes the rescue after the create. If another client created an object with the name, never writes to it. */
export async function finishReplacement(
  taskContext: TaskContext,
  step: Step,
  replacement: Replacement,
  write: (actions: Action[], uid?: string) => Promise<boolean>,
  created: string | undefined,
): Promise<Conclusion> {
  const { target, binding } = replacement;
  const conclude = (result: RescueResult, text: string, commands?: Command[]): Conclusion => ({
    result,
    advice: [{ text, commands }, ...detachedDependentsAdvice(replacement)],
  });
  const successor = await readStored(taskContext.cluster.reader, addressOf(target));
  if (!successor || textAt(successor, 'metadata', 'deletionTimestamp'))
    return conclude(
      'unfinished',
      'The new object was deleted too. Stop whatever deletes it, then rerun this command.',
    );
  const uid = textAt(successor, 'metadata', 'uid');
  // Compare the UID too, because a webhook may have replaced the annotations.
  if (uid === created || isReplacementOf(successor, target)) {
    let allSucceeded = await write(actionsOfKind(step, 'attach'), uid);
    for (const action of actionsOfKind(step, 'restore')) allSucceeded &&= await write([action], uid);
    if (!allSucceeded)
      return conclude('unfinished', 'The object was recreated. Rerun this command to finish the rescue.');
    return (binding && (await awaitBinding(taskContext, binding))) ?? { result: 'rescued', advice: [] };
  }
  if (target.type === Types.claim && binding)
    return (
      (await awaitBinding(taskContext, binding)) ??
      conclude(
        'rescued',
        'Another client created the new PVC first, and it is bound to the same disk. The old labels and annotations are in the backup.',
      )
    );
  const text = 'Another client created an object with the same name. stuckctl did not change it.';
  // Do not suggest deleting a PV, which could destroy another disk.
  return target.type === Types.volume
    ? conclude('lost', text)
    : conclude(
        'lost',
        `${text} Keep the new object, or delete it. Once it no longer exists, rerun this command to restore the saved one:`,
        [kubectl('delete', target, '--cascade=orphan')],
      );
}
