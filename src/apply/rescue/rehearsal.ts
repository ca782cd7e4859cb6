import type { Action } from '../../actions/action.ts';
import type { Succession } from '../../actions/definition.ts';
import { referencesTo } from '../../actions/kinds/detach.ts';
import { readStored } from '../../collect/stored.ts';
import { type Json, listAt, recordAt, textAt } from '../../model/json.ts';
import type { WriteResult } from '../../plan/ledger.ts';
import { type Advice, homeOf, type Replacement } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import type { View } from '../../snapshot/view.ts';
import { inBatches } from '../batch.ts';
import { dryRunPass, perform } from '../executor.ts';
import { addressOf, type Channel } from '../guarded-write.ts';
import { Keeper } from '../keeper.ts';
import { successorOf } from '../restorable.ts';
import { type Memo, recall } from './memory.ts';
import { countedOnce } from './quota.ts';
import { mendReferences } from './references.ts';
import type { Site } from './site.ts';

export type Note = (action: Action, result: WriteResult) => void;

export const ofKind = ({ actions }: Step, ...kinds: Action['do'][]): Action[] =>
  actions.filter((each) => kinds.includes(each.do));

export function successionFrom(
  replacement: Replacement,
  { object, references }: Pick<Memo, 'object' | 'references'>,
): Succession {
  return { saved: object, references, manifest: successorOf(replacement, object) };
}

/** Returns the object as it is now, or as it was saved if it has been deleted. */
export async function lastState(
  { reader, journals }: Site,
  view: View,
  { target }: Replacement,
): Promise<{ object?: Json; memo?: Memo }> {
  const memo = recall(journals, homeOf(view, target), target);
  const raw = await readStored(reader, addressOf(target));
  const remembered = memo?.target.uid === target.uid ? memo.object : undefined;
  return { memo, object: textAt(raw, 'metadata', 'uid') === target.uid ? recordAt(raw) : remembered };
}

/** Dry-runs every write up to and including the create. A real create is refused too late, after the deletion. */
export async function rehearse(
  site: Site,
  channel: Channel,
  view: View,
  step: Step,
  replacement: Replacement,
  note: Note,
): Promise<void> {
  const { object } = await lastState(site, view, replacement);
  if (!object) return;
  const succession = successionFrom(replacement, { object, references: {} });
  const [keeper, pass] = [new Keeper(channel), dryRunPass(view, step, channel.run)];
  const actions = ofKind(step, 'detach', 'reserve', 'let-go', 'recreate');
  const attempt = async (action: Action): Promise<WriteResult> =>
    countedOnce(site.reader, action, object, await perform(keeper, pass, step, action, succession));
  await inBatches(actions, attempt, note);
}

/** Returns, for --dry-run, what would happen to the fields that contain the old UID. */
export async function forecast(
  site: Site,
  view: View,
  step: Step,
  replacement: Replacement,
): Promise<Advice[]> {
  const { object } = await lastState(site, view, replacement);
  return (await mendReferences(site.reader, view, step, replacement, object)).advice;
}

export async function referencesOf({ reader }: Site, detaches: Action[]): Promise<Json> {
  const references: Json = {};
  const read = async (action: Action): Promise<WriteResult> => {
    if (action.do !== 'detach') return { status: 'skipped' };
    const raw = await readStored(reader, addressOf(action.target));
    const [index] = referencesTo(raw, action.owner.uid);
    if (index !== undefined)
      references[action.target.uid] = listAt(raw, 'metadata', 'ownerReferences')[index];
    return { status: 'done' };
  };
  await inBatches(detaches, read, () => undefined);
  return references;
}
