import { groupBy } from '../model/group-by.ts';
import { type Gap, type Report, stuckIn, type TemporaryChange } from '../model/report.ts';
import { count, label, listOf } from '../text/phrases.ts';

/** Returns the verdict in one sentence, with no text from the cluster. */
export function verdict({ objects, causes, coverage, scope }: Report): string {
  const stuck = objects.filter((object) => object.state === 'stuck').length;
  if (stuck > 0 || causes.length > 0) {
    const ignored = stuck - stuckIn({ objects }).length;
    const accepted = ignored === 0 ? '' : ` (${ignored === stuck ? 'all' : ignored} ignored)`;
    return `${count(stuck, 'object is', 'objects are')} stuck${accepted}, from ${count(causes.length, 'cause')}`;
  }
  if (scope.arguments.some((word) => word.startsWith('--cause='))) return 'No such cause was found';
  return coverage.complete ? 'Nothing is stuck' : 'Nothing stuck was seen, but not everything could be read';
}

export const eventsNote = ({ eventsOnDemand }: Report['coverage']): string =>
  eventsOnDemand ? ' (not all Events)' : '';

/** Says what was scanned, and when. */
export function provenance({ source, scope, coverage, objects, notes = [] }: Report): string {
  const dump = source.layout ? `dump (${source.layout})` : 'dump';
  const cluster = source.context ? `context ${source.context}` : 'cluster';
  const read = `${coverage.typesRead} of ${count(coverage.typesTotal, 'type')} read${eventsNote(coverage)}`;
  const progressing = objects.filter((object) => object.state === 'progressing').length;
  return [
    `Source: ${source.type === 'dump' ? dump : cluster}, at ${source.observedAt}.`,
    `Scope: ${scope.description}, ${read}.`,
    ...(progressing > 0 ? [`${count(progressing, 'deletion is', 'deletions are')} still in progress.`] : []),
    ...ignoredSentences({ objects }),
    ...notes,
  ].join(' ');
}

const MAX_REASONS = 10;

export function ignoredSentences({ objects }: Pick<Report, 'objects'>): string[] {
  const accepted = objects.filter(({ state, ignored }) => state === 'stuck' && ignored);
  const sentences = [...groupBy(accepted, ({ ignored }) => ignored)].map(
    ([reason, alike]) => `Ignored: ${listOf(alike.map(label))} ("${reason}").`,
  );
  const more = sentences.length - MAX_REASONS;
  return more > 0
    ? [...sentences.slice(0, MAX_REASONS), `And ${count(more, 'more reason')}, which -o json lists.`]
    : sentences;
}

export function gapSentence({ resource, reason, message, needs }: Gap): string {
  return `${resource} (${reason}${needs ? `, needs ${needs}` : ''}): ${message}`;
}

export function changeSentence({ object, summary, run, expiresAt, abandoned }: TemporaryChange): string {
  const status = abandoned ? `left behind by run ${run}` : `run ${run}, until ${expiresAt}`;
  return `${label(object)} (${status}): ${summary}`;
}
