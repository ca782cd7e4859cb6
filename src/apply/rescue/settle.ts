import type { Action } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import { succeeds } from '../../actions/successor.ts';
import { readStored } from '../../collect/stored.ts';
import type { Command } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import type { Advice, Conclusion, Replacement, Result } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { Types } from '../../snapshot/types.ts';
import { label, listOf, qualifiedName } from '../../text/phrases.ts';
import { addressOf } from '../guarded-write.ts';
import { ofKind } from './rehearsal.ts';
import type { Workplace } from './site.ts';

const BETWEEN_READS = 250;

/** Waits for the volume controller to bind the pair. Undefined once it has, and otherwise says why not. */
async function awaitBinding(
  { recorder, timeout, signal, progress }: Workplace,
  { claim, volume }: NonNullable<Replacement['binding']>,
): Promise<Conclusion | undefined> {
  const { reader, clock } = recorder.channel;
  progress('Waiting for the PVC to be bound');
  const deadline = clock.now() + timeout;
  const kept = `Volume ${volume} has reclaim policy Retain.`;
  for (;;) {
    const raw = await readStored(reader, addressOf(claim));
    const [named, phase] = [textAt(raw, 'spec', 'volumeName'), textAt(raw, 'status', 'phase')];
    // A PVC may still say Bound of the volume's predecessor.
    const its = await readStored(reader, addressOf({ type: Types.volume, name: volume }));
    if (named === volume && phase === 'Bound' && textAt(its, 'status', 'phase') === 'Bound') return undefined;
    if (named && named !== volume) {
      const text = `The race was lost: a new PVC ${qualifiedName(claim)} took its name, and has volume ${named}. ${kept} To go back to it, stop what uses the new PVC, delete that, wait until it has gone, and run the same command.`;
      return { result: 'lost', advice: [{ text }] };
    }
    if (clock.now() >= deadline) {
      const text = `PVC ${qualifiedName(claim)} is not bound to its volume yet. ${kept} The same command waits again, and this tells why:`;
      return { result: 'unfinished', advice: [{ text, commands: [kubectl('describe', claim)] }] };
    }
    await clock.sleep(BETWEEN_READS, signal);
  }
}

export function ownerless({ dependents }: Replacement): Advice[] {
  return dependents.length > 0
    ? [{ text: `Meanwhile ${listOf(dependents.map(label))} may have no owner.` }]
    : [];
}

/** What follows the create depends on whose object now bears the name. Another's is never written to. */
export async function settle(
  place: Workplace,
  step: Step,
  replacement: Replacement,
  write: (actions: Action[], uid?: string) => Promise<boolean>,
  created: string | undefined,
): Promise<Conclusion> {
  const { target, binding } = replacement;
  const told = (result: Result, text: string, commands?: Command[]): Conclusion => ({
    result,
    advice: [{ text, commands }, ...ownerless(replacement)],
  });
  const successor = await readStored(place.site.reader, addressOf(target));
  if (!successor || textAt(successor, 'metadata', 'deletionTimestamp'))
    return told('unfinished', 'Something has deleted it again. Stop that, then run the same command.');
  const uid = textAt(successor, 'metadata', 'uid');
  // A webhook may have replaced its annotations.
  if (uid === created || succeeds(successor, target)) {
    let whole = await write(ofKind(step, 'attach'), uid);
    for (const action of ofKind(step, 'restore')) whole &&= await write([action], uid);
    if (!whole) return told('unfinished', 'It exists again. The same command does the rest.');
    return (binding && (await awaitBinding(place, binding))) ?? { result: 'rescued', advice: [] };
  }
  if (target.type === Types.claim && binding)
    return (
      (await awaitBinding(place, binding)) ??
      told(
        'rescued',
        'Something else created the new PVC first, and that is bound to the same disk. The old labels and annotations are in the backup.',
      )
    );
  const text = 'Something else has created an object of that name, which was left alone.';
  // To advise the delete of a volume would be to risk another disk.
  return target.type === Types.volume
    ? told('lost', text)
    : told(
        'lost',
        `${text} Keep that one, or remove it. Once it has gone, the same command brings the saved one back:`,
        [kubectl('delete', target, '--cascade=orphan')],
      );
}
