import type { Action } from '../../actions/action.ts';
import { succeeds } from '../../actions/successor.ts';
import { readStored } from '../../collect/stored.ts';
import { recordAt, textAt } from '../../model/json.ts';
import { wentWrong } from '../../plan/ledger.ts';
import { isStorage } from '../../plan/rescue/obstacles.ts';
import { WENT_BY_ITSELF } from '../../plan/rescue/replacement.ts';
import type { Conclusion } from '../../plan/rescue/task.ts';
import { homeOf, type Replacement, type Task } from '../../plan/rescue/task.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { inBatches } from '../batch.ts';
import { perform } from '../executor.ts';
import type { Passed } from '../gate.ts';
import { addressOf, type Channel } from '../guarded-write.ts';
import { Keeper } from '../keeper.ts';
import { alterations } from './alterations.ts';
import { forget, type Memo, remember } from './memory.ts';
import { onceThereIsRoom } from './quota.ts';
import { mendReferences } from './references.ts';
import { lastState, type Note, ofKind, referencesOf, successionFrom } from './rehearsal.ts';
import { ownerless, settle } from './settle.ts';
import type { Workplace } from './site.ts';

/** Recreates one object. Writes are idempotent and the checkpoint survives a kill, so a rerun resumes at any point. */
export async function replace(
  place: Workplace,
  view: View,
  task: Task,
  replacement: Replacement,
  note: Note,
): Promise<Conclusion> {
  const { site, recorder, signal } = place;
  const { step } = task;
  const { target, dependents } = replacement;
  const [detaches, [letGo]] = [ofKind(step, 'detach'), ofKind(step, 'let-go')];
  const cancel = (cancelled: string): Conclusion => ({ result: 'unfinished', advice: [], cancelled });

  // Save the object first: a controller, or the exit of the last pod, can finish its deletion at any moment.
  const { object, memo: earlier } = await lastState(site, view, replacement);
  if (!object) return cancel('The object finished deleting before it could be saved.');
  if (letGo && 'target' in letGo) await recorder.saved(await recorder.channel.backUp(letGo, object));
  let memo: Memo = {
    ...{ format: 'stuckctl-rescue', version: 1, run: recorder.channel.run, home: homeOf(view, target) },
    savedAt: (!letGo && earlier?.savedAt) || new Date(site.serverTime()).toISOString(),
    ...{ target, object, dependents, released: !letGo && !!earlier?.released },
    references: { ...earlier?.references, ...(await referencesOf(site, detaches)) },
  };
  await remember(site.journals, memo);
  const pass = await place.passGate(false);
  if ('refused' in pass) {
    // Nothing was changed, so the checkpoint of an earlier run is still valid.
    await (earlier ? remember(site.journals, earlier) : forget(site.journals, memo));
    return cancel(pass.refused);
  }
  let passed: Passed = pass;

  const backUp: Channel['backUp'] = async (action, raw) => {
    const path = await recorder.channel.backUp(action, raw);
    memo = { ...memo, object: recordAt(raw), released: true };
    await remember(site.journals, memo);
    return path;
  };
  const keeper = new Keeper({ ...recorder.channel, backUp });
  let created: string | undefined;
  const applied = new Set<Action>();
  const write = async (actions: Action[], uid?: string): Promise<boolean> => {
    const succession = { ...successionFrom(replacement, memo), uid };
    let whole = true;
    await inBatches(
      actions,
      (action) => onceThereIsRoom(place, action, () => perform(keeper, passed, step, action, succession)),
      (action, result) => {
        whole &&= !wentWrong(result);
        if (!wentWrong(result)) applied.add(action);
        if (action.do === 'recreate') created = result.uid;
        note(action, result);
      },
    );
    return whole;
  };
  const unfinished: Conclusion = {
    result: 'unfinished',
    advice: [
      { text: 'The object is saved. Rerun this command to finish the rescue.' },
      ...ownerless(replacement),
    ],
  };

  signal.throwIfAborted();
  if (!(await write(detaches))) return unfinished;
  if (letGo && detaches.length > 0) {
    // Check the footprint again, now that the dependents are detached.
    const detached = await place.passGate(true);
    if ('refused' in detached) return { ...unfinished, cancelled: detached.refused };
    if (detached.actions.some((action) => action.do === 'detach'))
      return { ...unfinished, cancelled: 'Another client attached a dependent to the object again.' };
    passed = detached;
  }
  // Ctrl-C is deferred from here on: the worst place to stop is between removing the object and recreating it.
  signal.throwIfAborted();
  for (const action of ofKind(step, 'reserve', 'let-go', 'recreate'))
    if (!(await write([action]))) return unfinished;

  const conclusion = await settle(place, step, replacement, write, created);
  if (conclusion.result !== 'rescued') return conclusion;
  const successor = await readStored(site.reader, addressOf(target));
  const uid = textAt(successor, 'metadata', 'uid');
  const changed = isStorage(target) ? [] : alterations(successionFrom(replacement, memo).manifest, successor);
  const mend = async (actions: Action[]): Promise<Action[]> => {
    const gate = await place.passGate(false, actions);
    if ('refused' in gate) return actions;
    passed = gate;
    await write(actions, uid);
    return actions.filter((action) => !applied.has(action));
  };
  place.progress('Searching for references to the old UID');
  const references = await mendReferences(site.reader, view, step, replacement, memo.object, {
    uid,
    write: uid === created || succeeds(successor, target) ? mend : undefined,
  });
  signal.throwIfAborted();
  await forget(site.journals, memo);
  const texts = [
    changed.length > 0 &&
      `A webhook or controller changed ${listOf(changed, 8)} on the new object. The backup has the old values. Restore any that matter before the controller acts on the object.`,
    replacement.hasCleanup && !memo.released && WENT_BY_ITSELF,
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
