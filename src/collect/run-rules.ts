import pLimit from 'p-limit';
import { preferring } from '../model/preferring.ts';
import type { Question } from '../snapshot/question.ts';
import { View } from '../snapshot/view.ts';
import { answer } from './answers.ts';
import type { Collection, CollectOptions } from './collection.ts';

/** A safety limit. Each round depends on the previous round's answers, and no rule needs nearly this many. */
const MAX_ROUNDS = 20;
/** Up to this many terminating objects, the full rules are almost as fast as the quick rules. */
const FEW_DELETIONS = 20;
/** Lower than the scan's concurrency: on a busy server, our own load could make a dry run's webhook time out. */
const MAX_CONCURRENT = 40;
/** Questions that take several round trips. The next round of a diagnosis does not wait for their answers. */
const SLOW_QUESTIONS: Question['ask'][] = ['proof', 'watches'];

/**
 * Runs `rules` and answers their questions until they ask nothing new. Returns their last result. `quickRules` is a
 * faster substitute for the early rounds.
 */
export async function runRules<T>(
  collection: Collection,
  options: CollectOptions,
  rules: (view: View) => T,
  quickRules?: (view: View) => void,
): Promise<T> {
  const { snapshot, objects } = collection;
  const asked = new Set<string>();
  const limit = pLimit(MAX_CONCURRENT);
  const slow = new Set<Promise<void>>();
  const start = (question: Question): Promise<void> | undefined => {
    // A `secondLook` mostly sleeps, so it does not count against the concurrency limit.
    const answered =
      question.ask === 'secondLook' ? answer(collection, question) : limit(answer, collection, question);
    if (!options.readOnly || !SLOW_QUESTIONS.includes(question.ask)) return answered;
    // A failed promise stays in the set, and throws when the set is awaited.
    slow.add(answered);
    answered.then(
      () => slow.delete(answered),
      () => undefined,
    );
    return undefined;
  };
  /** Answers the view's open questions. Returns false if there were none. */
  const ask = async (view: View): Promise<boolean> => {
    const open = [...view.wanted].filter(
      ([key, { ask }]) => !asked.has(key) && (options.probe || ask !== 'dryRun'),
    );
    // Ask `secondLook` questions last: they take seconds, and other answers may make them unnecessary.
    const quick = open.filter(([, { ask }]) => ask !== 'secondLook');
    const batch = quick.length > 0 || slow.size > 0 ? quick : open;
    if (batch.length === 0 && slow.size === 0) return false;
    options.progress(
      batch === quick ? `Reading details: ${asked.size + batch.length} queries` : 'Watching for activity',
    );
    for (const [key] of batch) asked.add(key);
    // Counting watches takes longest, so it must not queue behind the rest.
    batch.sort(preferring(([, { ask }]) => ask === 'watches'));
    const awaited = batch.flatMap(([, question]) => start(question) ?? []);
    await Promise.all([...(awaited.length > 0 ? awaited : slow), collection.checked]);
    return true;
  };
  for (let round = 1; ; round++) {
    // The full rules ask more questions than the quick rules, so running them sooner saves a round trip.
    const useQuickRules = round === 1 || !options.readOnly || objects.terminating().length > FEW_DELETIONS;
    if (quickRules && useQuickRules && round < MAX_ROUNDS) {
      const view = new View(snapshot, objects, options.catalog);
      quickRules(view);
      if (await ask(view)) continue;
    }
    await Promise.all([collection.checked, ...(round > MAX_ROUNDS ? slow : [])]);
    const view = new View(snapshot, objects, options.catalog);
    const result = rules(view);
    if (round > MAX_ROUNDS || !(await ask(view))) return result;
  }
}
