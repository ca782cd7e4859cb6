import type { Action } from '../../actions/action.ts';
import type { RescueData } from '../../actions/definition.ts';
import { referencesTo } from '../../actions/kinds/detach.ts';
import { readStored } from '../../collect/stored.ts';
import { type Json, listAt, recordAt, textAt } from '../../model/json.ts';
import type { WriteResult } from '../../plan/ledger.ts';
import { type Advice, clusterIdOf, type Replacement } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import type { View } from '../../snapshot/view.ts';
import { inBatches } from '../batch.ts';
import { dryRunPass, perform } from '../executor.ts';
import { addressOf, type Channel } from '../guarded-write.ts';
import { successorOf } from '../restorable.ts';
import { TemporaryChangeTracker } from '../temporary-change-tracker.ts';
import { type Checkpoint, loadCheckpoint } from './checkpoint.ts';
import type { RescueCluster } from './cluster.ts';
import { withoutDoubleCounting } from './quota.ts';
import { updateUidReferences } from './references.ts';

export type OnResult = (action: Action, result: WriteResult) => void;

export const actionsOfKind = ({ actions }: Step, ...kinds: Action['do'][]): Action[] =>
  actions.filter((each) => kinds.includes(each.do));

export function successionFrom(
  replacement: Replacement,
  { object, references }: Pick<Checkpoint, 'object' | 'references'>,
): RescueData {
  return { saved: object, references, manifest: successorOf(replacement, object) };
}

/** Returns the object as it is now, or as it was saved if it has been deleted. */
export async function lastState(
  { reader, journals }: RescueCluster,
  view: View,
  { target }: Replacement,
): Promise<{ object?: Json; checkpoint?: Checkpoint }> {
  const checkpoint = loadCheckpoint(journals, clusterIdOf(view, target), target);
  const raw = await readStored(reader, addressOf(target));
  const savedObject = checkpoint?.target.uid === target.uid ? checkpoint.object : undefined;
  return { checkpoint, object: textAt(raw, 'metadata', 'uid') === target.uid ? recordAt(raw) : savedObject };
}

/** Dry-runs every write up to and including the create. A real create is refused too late, after the deletion. */
export async function dryRunReplacement(
  cluster: RescueCluster,
  channel: Channel,
  view: View,
  step: Step,
  replacement: Replacement,
  onResult: OnResult,
): Promise<void> {
  const { object } = await lastState(cluster, view, replacement);
  if (!object) return;
  const succession = successionFrom(replacement, { object, references: {} });
  const [tracker, pass] = [new TemporaryChangeTracker(channel), dryRunPass(view, step, channel.run)];
  const actions = actionsOfKind(step, 'detach', 'reserve', 'let-go', 'recreate');
  const attempt = async (action: Action): Promise<WriteResult> =>
    withoutDoubleCounting(
      cluster.reader,
      action,
      object,
      await perform(tracker, pass, step, action, succession),
    );
  await inBatches(actions, attempt, onResult);
}

/** Returns, for --dry-run, what would happen to the fields that contain the old UID. */
export async function previewUidReferences(
  cluster: RescueCluster,
  view: View,
  step: Step,
  replacement: Replacement,
): Promise<Advice[]> {
  const { object } = await lastState(cluster, view, replacement);
  return (await updateUidReferences(cluster.reader, view, step, replacement, object)).advice;
}

export async function readOwnerReferences({ reader }: RescueCluster, detaches: Action[]): Promise<Json> {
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
