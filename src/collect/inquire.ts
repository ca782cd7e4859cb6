import pLimit from 'p-limit';
import { preferring } from '../model/preferring.ts';
import type { Question } from '../snapshot/question.ts';
import { View } from '../snapshot/view.ts';
import { answer } from './answers.ts';
import type { Collection, CollectOptions } from './collection.ts';

/** Each round can only follow from the last one's answers, and no rule needs nearly this many. */
const MOST_ROUNDS = 20;
/** Up to this many, the whole rules take little longer than a rehearsal. */
const FEW_DELETIONS = 20;
/** Fewer than a scan's lists: on a busy server, our own load could make a dry run's webhook time out. */
const AT_ONCE = 40;
/** The next round of a diagnosis starts without these. */
const TAKE_SEVERAL_TRIPS: Question['ask'][] = ['proof', 'watches'];

/**
 * Runs `rules` until they ask for nothing new, and returns their last result. `rehearsal` is a quicker
 * stand-in for the early rounds.
 */
export async function inquire<T>(
  collection: Collection,
  options: CollectOptions,
  rules: (view: View) => T,
  rehearsal?: (view: View) => void,
): Promise<T> {
  const { snapshot, objects } = collection;
  const asked = new Set<string>();
  const limit = pLimit(AT_ONCE);
  const slow = new Set<Promise<void>>();
  const start = (question: Question): Promise<void> | undefined => {
    // A second look only waits, for the most part.
    const answered =
      question.ask === 'secondLook' ? answer(collection, question) : limit(answer, collection, question);
    if (!options.readOnly || !TAKE_SEVERAL_TRIPS.includes(question.ask)) return answered;
    // One that fails stays in the set, and throws when the set is awaited.
    slow.add(answered);
    answered.then(
      () => slow.delete(answered),
      () => undefined,
    );
    return undefined;
  };
  /** False once the view had every answer that it wants. */
  const ask = async (view: View): Promise<boolean> => {
    const open = [...view.wanted].filter(
      ([key, { ask }]) => !asked.has(key) && (options.probe || ask !== 'dryRun'),
    );
    // A second look takes seconds, and other answers may yet make it needless.
    const quick = open.filter(([, { ask }]) => ask !== 'secondLook');
    const batch = quick.length > 0 || slow.size > 0 ? quick : open;
    if (batch.length === 0 && slow.size === 0) return false;
    options.progress(
      batch === quick
        ? `Looking closer: ${asked.size + batch.length} questions`
        : 'Watching for signs of life',
    );
    for (const [key] of batch) asked.add(key);
    // Counting watches takes longest, so it must not queue behind the rest.
    batch.sort(preferring(([, { ask }]) => ask === 'watches'));
    const awaited = batch.flatMap(([, question]) => start(question) ?? []);
    await Promise.all([...(awaited.length > 0 ? awaited : slow), collection.checked]);
    return true;
  };
  for (let round = 1; ; round++) {
    // The whole rules ask for more than a rehearsal, and to ask for that sooner saves a round trip.
    const rehearses = round === 1 || !options.readOnly || objects.terminating().length > FEW_DELETIONS;
    if (rehearsal && rehearses && round < MOST_ROUNDS) {
      const view = new View(snapshot, objects, options.catalog);
      rehearsal(view);
      if (await ask(view)) continue;
    }
    await Promise.all([collection.checked, ...(round > MOST_ROUNDS ? slow : [])]);
    const view = new View(snapshot, objects, options.catalog);
    const result = rules(view);
    if (round > MOST_ROUNDS || !(await ask(view))) return result;
  }
}
