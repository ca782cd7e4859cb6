import type { Confidence } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { isFailure } from './classify.ts';
import { isSinceDeletion, newestFirst, type Statement } from './statements.ts';
import { speaksOf } from './topics.ts';

// A controller says many things about one object. Which of them is its reason depends on how much each bears on the
// deletion, and not on which is newest or loudest.

/** From most to least. The value is the most that a cause which rests on such a statement may claim. */
const BEARINGS = {
  /** The object's own status, about its deletion. */
  status: 'confirmed',
  /** The reconciler that answers for the finalizer, about this object, since its deletion. */
  reconciler: 'confirmed',
  /** The same, but that it may be another reconciler's, or older than the deletion. */
  unsure: 'likely',
  /** Said in passing. It is a suspect only when nothing else is. */
  aside: 'possible',
  /** About other work. It is never a cause. */
  background: 'possible',
} as const satisfies Record<string, Confidence>;

type Bearing = keyof typeof BEARINGS;
const ORDER = Object.keys(BEARINGS);

export interface Reason extends Statement {
  bearing: Bearing;
  confidence: Confidence;
}

/** What a controller has said about one object. */
export interface Said {
  /** All that was said since the deletion, newest first. It shows that the controller is at work, and no more. */
  statements: Statement[];
  /** Those that bear on the deletion and are not outdated, best first. */
  current: Reason[];
  /** The best error among them from each of the status, the events and the log. */
  errors: Reason[];
  /** The best of those. */
  error: Reason | undefined;
  /** The best of them that tells of a wait, and of no failure. */
  wait: Reason | undefined;
  /** An error or wait that may hold still, but is older than the deletion or was said in passing. */
  standing: Reason | undefined;
}

interface Setting {
  /** How well the name of a statement's reconciler fits the object, and how well the best one in that medium does. */
  fit: number;
  bestFit: number;
  /** The status has a condition of its own for the deletion, such as `Deleting`. */
  hasDeletionCondition: boolean;
  /** The controller also says what it waits for. */
  hasWait: boolean;
  /** It was said, or last changed, since the deletion. */
  changed: boolean;
  ofDeletion: boolean;
}

/** The first that matches decides. */
const RULES: [Bearing, (statement: Statement, setting: Setting) => boolean][] = [
  ['background', ({ text }) => speaksOf('seeLog', text)],
  ['status', (statement) => isDeletionCondition(statement)],
  // Conditions that sum up the object's health go on telling of what it waited for while it lived.
  ['background', ({ medium, error }, each) => medium === 'condition' && !error && each.hasDeletionCondition],
  ['status', ({ medium }, { ofDeletion }) => medium === 'condition' && ofDeletion],
  ['aside', ({ medium, error }, { changed }) => medium === 'condition' && !changed && !error],
  ['aside', ({ medium }, each) => medium === 'condition' && !each.changed && each.hasDeletionCondition],
  [
    'aside',
    ({ kind, weak, text }, each) =>
      kind === 'error' && !!weak && each.hasWait && !each.ofDeletion && !speaksOf('fault', text),
  ],
  ['unsure', ({ medium }, { changed }) => medium === 'condition' && !changed],
  ['unsure', (_, { fit, bestFit, ofDeletion }) => fit < bestFit && ofDeletion],
  ['background', ({ medium }, { fit, bestFit }) => medium === 'log' && fit < bestFit],
  ['aside', (_, { fit, bestFit }) => fit < bestFit],
  ['background', ({ subject }, each) => isStranger(subject, each) && each.hasDeletionCondition],
  ['unsure', ({ subject }, each) => isStranger(subject, each)],
  // A Normal event, or a line at the level of info, may start with "Cannot" and tell of no fault.
  [
    'aside',
    ({ medium, kind, flagged }, each) =>
      medium !== 'condition' && kind === 'error' && !flagged && !each.ofDeletion,
  ],
];

function isDeletionCondition({ medium, source }: Statement): boolean {
  return medium === 'condition' && source.startsWith('condition ') && speaksOf('deletion', source);
}

function isStranger(subject: Statement['subject'], { fit, ofDeletion }: Setting): boolean {
  return !!subject?.controller && fit === 0 && !ofDeletion;
}

/** One program runs many reconcilers. Unless it is told otherwise, controller-runtime names each after its kind. */
function fitOf(reconciler: string, kind: string, finalizer: string): number {
  const words = (name: string): string[] => name.toLowerCase().split(/[^a-z0-9]+/);
  const name = words(reconciler.replace(/controller|reconciler/gi, '')).join('');
  if (
    speaksOf('deletion', reconciler) ||
    name === kind ||
    name === `${kind}s` ||
    words(finalizer.split('/')[1] ?? '').join('') === name
  )
    return 2;
  return Number(words(reconciler).includes(kind));
}

/** `all` is what the finalizer's controller may have said about the object, at any time. */
export function weigh(view: View, object: KubeObject, finalizer: string, all: Statement[]): Said {
  const kind = view.nameOf(object).kind.toLowerCase();
  const reconcilerOf = ({ subject, reporter }: Statement): string | undefined =>
    subject?.controller ?? reporter;
  const fits = all.flatMap((each) => {
    const name = reconcilerOf(each);
    return name ? { medium: each.medium, name, fit: fitOf(name, kind, finalizer) } : [];
  });
  const statements = all.filter((each) => isSinceDeletion(each, object)).sort(newestFirst);
  const hasDeletionCondition = statements.some((each) => each.heading && isDeletionCondition(each));
  const hasWait = statements.some(({ kind, error }) => kind === 'wait' && !error);
  const weighed = statements.map((statement): Reason => {
    const peers = fits.filter(({ medium }) => medium === statement.medium);
    const bestFit = Math.max(0, ...peers.map(({ fit }) => fit));
    const setting = {
      fit: peers.find(({ name }) => name === reconcilerOf(statement))?.fit ?? bestFit,
      bestFit,
      hasDeletionCondition,
      hasWait,
      changed: isSinceDeletion({ ...statement, ofDeletion: false }, object),
      ofDeletion: speaksOf('deletion', `${statement.heading} ${statement.text}`),
    };
    return withBearing(statement, RULES.find(([, holds]) => holds(statement, setting))?.[0] ?? 'reconciler');
  });
  const relevant = weighed.filter(({ bearing }) => bearing !== 'background');
  const fresh = relevant
    .filter((each) => !isOutdated(view, each, relevant))
    .sort((a, b) => ORDER.indexOf(a.bearing) - ORDER.indexOf(b.bearing));
  // Work that goes on after an error may have got past it, or be the next try on its way to the same.
  const isPassed = ({ error, medium, time }: Reason): boolean =>
    error &&
    medium === 'log' &&
    fresh.some((each) => isProgress(each) && view.since(time) - view.since(each.time) > SAME_ATTEMPT);
  const current = fresh
    .filter(({ bearing }) => bearing !== 'aside')
    .map((each): Reason => (isPassed(each) ? { ...each, confidence: 'possible' } : each));
  const failures = current.filter(({ error }) => error);
  const errors = failures.filter((each) => failures.find(({ medium }) => medium === each.medium) === each);
  const older = object.deletionTimestamp ? all.filter((each) => !statements.includes(each)) : [];
  return {
    statements,
    current,
    errors,
    // The API server's own words say more than a controller's summary of them.
    error: errors.find(({ kind }) => kind === 'denial' || kind === 'refusal') ?? errors[0],
    wait: current.find(({ kind, error }) => kind === 'wait' && !error),
    standing: standingAmong(older, fresh),
  };
}

const isProgress = ({ kind, text }: Statement): boolean => kind === 'routine' && speaksOf('progress', text);

function withBearing(statement: Statement, bearing: Bearing): Reason {
  return { ...statement, bearing, confidence: BEARINGS[bearing] };
}

/** The lines that close one attempt follow its error at once. */
const SAME_ATTEMPT = 1000;
/** A controller that still fails, or still waits, says so again within this time of saying anything else. */
const REPEATED_WITHIN = 2 * 60_000;
/** client-go's work queue waits at most 1,000 seconds before it tries again. */
export const LONGEST_BACKOFF = 20 * 60_000;

/** What a controller has moved on from is no longer its reason. A condition stands until it is changed. */
export function isOutdated(view: View, statement: Statement, all: Statement[]): boolean {
  const { medium, time, kind, text, error } = statement;
  if (medium === 'condition') return false;
  const laterBy = (span: number): Statement[] =>
    all.filter((each) => view.since(time) - view.since(each.time) > span);
  const isNews = (each: Statement): boolean => each.kind !== 'routine' || !speaksOf('attempt', each.text);
  const isStep = (each: Statement): boolean => each.kind !== 'routine' || isProgress(each);
  if (
    laterBy(REPEATED_WITHIN).some(isStep) ||
    laterBy(error ? LONGEST_BACKOFF : REPEATED_WITHIN).some(isNews)
  )
    return true;
  if (medium !== 'log' || !error) return false;
  // Only its level made it an error, as with a warning about a deprecated field.
  const slight = kind === 'error' && !isFailure(text) && !speaksOf('fault', text);
  const overtakes = (each: Statement): boolean =>
    (each.kind === 'wait' && !each.error) || (slight && (statement.weak ? isNews(each) : isStep(each)));
  return laterBy(SAME_ATTEMPT).some((each) => each.medium === 'log' && overtakes(each));
}

/** A condition keeps its time when only its message changes, and one that is not rewritten may still be true. */
function standingAmong(older: Statement[], fresh: Reason[]): Reason | undefined {
  const troubles = [
    ...fresh.filter(({ bearing }) => bearing === 'aside'),
    ...older
      .filter(({ medium, text }) => medium === 'condition' && !speaksOf('seeLog', text))
      .sort(newestFirst)
      .map((each) => withBearing(each, 'aside')),
  ].filter(({ kind }) => kind !== 'routine');
  const news = fresh.filter(
    ({ bearing, kind, text }) => bearing !== 'aside' && (kind !== 'routine' || speaksOf('progress', text)),
  );
  return (
    troubles.find(({ text }) => speaksOf('deletion', text)) ??
    troubles.find((each) => news.length === 0 || news.some((other) => echoes(other, each)))
  );
}

/** Two words in common, such as "blocked" and "hold", make a vague line a reminder of a fuller condition. */
function echoes(a: Statement, b: Statement): boolean {
  const wordsOf = ({ heading = '', text }: Statement): Set<string> =>
    new Set(`${heading} ${text}`.toLowerCase().match(/[a-z]{4,}/g));
  const words = wordsOf(a);
  return [...wordsOf(b)].filter((word) => words.has(word)).length >= 2;
}
