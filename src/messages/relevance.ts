import type { Confidence } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { isFailure } from './classify.ts';
import { isSinceDeletion, newestFirst, type Statement } from './statements.ts';
import { matchesTopic } from './topics.ts';

// A controller reports many things about one object. Its reason for not finishing is the statement most relevant to
// the deletion, which is not always the newest or the most severe.

/** Relevance levels, highest first. The value is the highest confidence of a cause based on such a statement. */
const RELEVANCE = {
  /** The object's own status, about its deletion. */
  status: 'confirmed',
  /** From the reconciler that handles the finalizer, about this object, since its deletion. */
  reconciler: 'confirmed',
  /** Like `reconciler`, but possibly from another reconciler, or older than the deletion. */
  unsure: 'likely',
  /** Incidental. Suspected only if there is nothing else. */
  aside: 'possible',
  /** About unrelated work. Never a cause. */
  background: 'possible',
} as const satisfies Record<string, Confidence>;

type Relevance = keyof typeof RELEVANCE;
const ORDER = Object.keys(RELEVANCE);

export interface RankedStatement extends Statement {
  relevance: Relevance;
  confidence: Confidence;
}

/** A controller's statements about one object. */
export interface RankedStatements {
  /** All statements since the deletion, newest first. They show only that the controller is running. */
  statements: Statement[];
  /** The statements that are relevant to the deletion and not outdated, best first. */
  current: RankedStatement[];
  /** The best current error from each of the status, the events and the log. */
  errors: RankedStatement[];
  /** The best of `errors`. */
  error: RankedStatement | undefined;
  /** The best current statement that reports a wait and no failure. */
  wait: RankedStatement | undefined;
  /** An error or wait that may still apply, but is incidental or older than the deletion. */
  lingering: RankedStatement | undefined;
}

interface StatementContext {
  /** How well the statement's reconciler name matches the object. `bestFit` is the best match in the same medium. */
  fit: number;
  bestFit: number;
  /** The status has a condition of its own for the deletion, such as `Deleting`. */
  hasDeletionCondition: boolean;
  /** True if the controller also reports what it waits for. */
  hasWait: boolean;
  /** True if the statement was made or last changed after the deletion. */
  changed: boolean;
  ofDeletion: boolean;
}

/** The first rule that matches decides. */
const RULES: [Relevance, (statement: Statement, setting: StatementContext) => boolean][] = [
  ['background', ({ text }) => matchesTopic('seeLog', text)],
  ['status', (statement) => isDeletionCondition(statement)],
  // General health conditions keep reporting what the object was waiting for before it was deleted.
  ['background', ({ medium, error }, each) => medium === 'condition' && !error && each.hasDeletionCondition],
  ['status', ({ medium }, { ofDeletion }) => medium === 'condition' && ofDeletion],
  ['aside', ({ medium, error }, { changed }) => medium === 'condition' && !changed && !error],
  ['aside', ({ medium }, each) => medium === 'condition' && !each.changed && each.hasDeletionCondition],
  [
    'aside',
    ({ kind, weak, text }, each) =>
      kind === 'error' && !!weak && each.hasWait && !each.ofDeletion && !matchesTopic('fault', text),
  ],
  ['unsure', ({ medium }, { changed }) => medium === 'condition' && !changed],
  ['unsure', (_, { fit, bestFit, ofDeletion }) => fit < bestFit && ofDeletion],
  ['background', ({ medium }, { fit, bestFit }) => medium === 'log' && fit < bestFit],
  ['aside', (_, { fit, bestFit }) => fit < bestFit],
  ['background', ({ subject }, each) => isOtherReconciler(subject, each) && each.hasDeletionCondition],
  ['unsure', ({ subject }, each) => isOtherReconciler(subject, each)],
  // A Normal event or an info-level line may start with "Cannot" without reporting a failure.
  [
    'aside',
    ({ medium, kind, flagged }, each) =>
      medium !== 'condition' && kind === 'error' && !flagged && !each.ofDeletion,
  ],
];

function isDeletionCondition({ medium, source }: Statement): boolean {
  return medium === 'condition' && source.startsWith('condition ') && matchesTopic('deletion', source);
}

function isOtherReconciler(subject: Statement['subject'], { fit, ofDeletion }: StatementContext): boolean {
  return !!subject?.controller && fit === 0 && !ofDeletion;
}

/** Scores a reconciler's name against the object. By default, controller-runtime names each after its kind. */
function fitOf(reconciler: string, kind: string, finalizer: string): number {
  const words = (name: string): string[] => name.toLowerCase().split(/[^a-z0-9]+/);
  const name = words(reconciler.replace(/controller|reconciler/gi, '')).join('');
  if (
    matchesTopic('deletion', reconciler) ||
    name === kind ||
    name === `${kind}s` ||
    words(finalizer.split('/')[1] ?? '').join('') === name
  )
    return 2;
  return Number(words(reconciler).includes(kind));
}

/** Ranks statements by relevance. `all` is every statement that may be from the finalizer's controller. */
export function rankStatements(
  view: View,
  object: KubeObject,
  finalizer: string,
  all: Statement[],
): RankedStatements {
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
  const weighed = statements.map((statement): RankedStatement => {
    const peers = fits.filter(({ medium }) => medium === statement.medium);
    const bestFit = Math.max(0, ...peers.map(({ fit }) => fit));
    const setting = {
      fit: peers.find(({ name }) => name === reconcilerOf(statement))?.fit ?? bestFit,
      bestFit,
      hasDeletionCondition,
      hasWait,
      changed: isSinceDeletion({ ...statement, ofDeletion: false }, object),
      ofDeletion: matchesTopic('deletion', `${statement.heading} ${statement.text}`),
    };
    return withRelevance(
      statement,
      RULES.find(([, applies]) => applies(statement, setting))?.[0] ?? 'reconciler',
    );
  });
  const relevant = weighed.filter(({ relevance }) => relevance !== 'background');
  const fresh = relevant
    .filter((each) => !isOutdated(view, each, relevant))
    .sort((a, b) => ORDER.indexOf(a.relevance) - ORDER.indexOf(b.relevance));
  // Progress after an error may mean that the error is over, or be a retry that will fail the same way.
  const isPassed = ({ error, medium, time }: RankedStatement): boolean =>
    error &&
    medium === 'log' &&
    fresh.some((each) => isProgress(each) && view.since(time) - view.since(each.time) > SAME_ATTEMPT);
  const current = fresh
    .filter(({ relevance }) => relevance !== 'aside')
    .map((each): RankedStatement => (isPassed(each) ? { ...each, confidence: 'possible' } : each));
  const failures = current.filter(({ error }) => error);
  const errors = failures.filter((each) => failures.find(({ medium }) => medium === each.medium) === each);
  const older = object.deletionTimestamp ? all.filter((each) => !statements.includes(each)) : [];
  return {
    statements,
    current,
    errors,
    // Prefer the API server's own message to a controller's summary of it.
    error: errors.find(({ kind }) => kind === 'denial' || kind === 'refusal') ?? errors[0],
    wait: current.find(({ kind, error }) => kind === 'wait' && !error),
    lingering: lingeringAmong(older, fresh),
  };
}

const isProgress = ({ kind, text }: Statement): boolean =>
  kind === 'routine' && matchesTopic('progress', text);

function withRelevance(statement: Statement, relevance: Relevance): RankedStatement {
  return { ...statement, relevance, confidence: RELEVANCE[relevance] };
}

/** Lines logged within this time of an error belong to the same reconcile attempt. */
const SAME_ATTEMPT = 1000;
/** A controller that still fails or waits repeats that within this time of any other statement. */
const REPEATED_WITHIN = 2 * 60_000;
/** client-go's work queue waits at most 1,000 seconds before it tries again. */
export const LONGEST_BACKOFF = 20 * 60_000;

/** Returns true if later statements show that the controller has moved on. A condition is valid until it changes. */
export function isOutdated(view: View, statement: Statement, all: Statement[]): boolean {
  const { medium, time, kind, text, error } = statement;
  if (medium === 'condition') return false;
  const laterBy = (span: number): Statement[] =>
    all.filter((each) => view.since(time) - view.since(each.time) > span);
  const isNewInformation = (each: Statement): boolean =>
    each.kind !== 'routine' || !matchesTopic('attempt', each.text);
  const isStep = (each: Statement): boolean => each.kind !== 'routine' || isProgress(each);
  if (
    laterBy(REPEATED_WITHIN).some(isStep) ||
    laterBy(error ? LONGEST_BACKOFF : REPEATED_WITHIN).some(isNewInformation)
  )
    return true;
  if (medium !== 'log' || !error) return false;
  // The line counts as an error only because of its log level, like a warning about a deprecated field.
  const slight = kind === 'error' && !isFailure(text) && !matchesTopic('fault', text);
  const overtakes = (each: Statement): boolean =>
    (each.kind === 'wait' && !each.error) ||
    (slight && (statement.weak ? isNewInformation(each) : isStep(each)));
  return laterBy(SAME_ATTEMPT).some((each) => each.medium === 'log' && overtakes(each));
}

/** Returns an old error or wait that may still apply. A condition keeps its time when only its message changes. */
function lingeringAmong(older: Statement[], fresh: RankedStatement[]): RankedStatement | undefined {
  const troubles = [
    ...fresh.filter(({ relevance }) => relevance === 'aside'),
    ...older
      .filter(({ medium, text }) => medium === 'condition' && !matchesTopic('seeLog', text))
      .sort(newestFirst)
      .map((each) => withRelevance(each, 'aside')),
  ].filter(({ kind }) => kind !== 'routine');
  const news = fresh.filter(
    ({ relevance, kind, text }) =>
      relevance !== 'aside' && (kind !== 'routine' || matchesTopic('progress', text)),
  );
  return (
    troubles.find(({ text }) => matchesTopic('deletion', text)) ??
    troubles.find((each) => news.length === 0 || news.some((other) => sharesTwoWords(other, each)))
  );
}

/** Returns true if the statements share two words, which suggests that a vague log line repeats a condition. */
function sharesTwoWords(a: Statement, b: Statement): boolean {
  const wordsOf = ({ heading = '', text }: Statement): Set<string> =>
    new Set(`${heading} ${text}`.toLowerCase().match(/[a-z]{4,}/g));
  const words = wordsOf(a);
  return [...wordsOf(b)].filter((word) => words.has(word)).length >= 2;
}
