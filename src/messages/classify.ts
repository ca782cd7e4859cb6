import { denialsIn } from './denial.ts';
import { refusalIn } from './kubernetes.ts';
import { matchesTopic } from './topics.ts';

/** The category of a message. The same categories apply to conditions, events and logs. */
export type MessageKind = 'denial' | 'refusal' | 'routine' | 'wait' | 'error';

/** Matches whole words only, not parts of a name such as `error-pages`. */
const FAILURE = new RegExp(
  `(?<![\\w./-])(${[
    'fails|failing|exception|cannot|could not|unable|denied|forbidden|refused|timed out|blocked(?! by)|error',
    // Not as in "removing failed jobs".
    '(?<!ing |ed )fail(ed|ure)|failed to',
    // A bare "Bucket not found" means success for a cleanup.
    String.raw`(?<!^\w{1,60} )(not found|does not exist)\W*$|timeout\W*$`,
  ].join('|')})(?![\\w/-])`,
  'i',
);

/** Matches a failure that the message negates or ignores. */
const BENIGN =
  /\b(no|0|without) (error|fail)|\b(error|failed)"?[=:] ?"?(0\b|<nil>|null|false)|\b(cannot [\w ]{1,40} yet|ignoring|already (deleted|removed|gone)|in .?\w+ing.? state)\b/i;
/** Matches conflicts, which are retried at once, and retry notices and headings, which carry no error details. */
const ROUTINE =
  /the object has been modified|^Reconcil\w+ error$|^wait\w* (for|until) (the )?next \w+$|^[^:]*already (deleted|removed|gone), (ignor|skipp)ing/i;
const STEP = /^\w+ing [^:,;]{1,120}$/;
const WAIT =
  /\b((?<!while )wait(ing|s)? (for|on|until)|still (in use|used|attached|exists?|present|referenced|bound|has|\w+ing)|\d+ \w+ remaining|in .?\w+ing.? state|in use by|used by|referenced by|blocked by|is not ready|(cannot|not) [\w ]{0,40}yet)\b/i;

/** Classifies a message. `flagged` (its source marked it as a problem) counts only if the text is inconclusive. */
export function classify(text: string, flagged = false): MessageKind {
  const denials = denialsIn(text);
  // A controller that is not allowed to post events still does its work.
  if (denials.length > 0)
    return denials.every(({ resource }) => resource === 'events') ? 'routine' : 'denial';
  if (refusalIn(text)) return 'refusal';
  if (ROUTINE.test(text)) return 'routine';
  const wait = WAIT.exec(text);
  // Errors nest from the outside in, so what follows a fault, as in "x509: not yet valid", only explains it.
  const lead = text.slice(0, wait?.index);
  if (wait && !(lead.includes(': ') && matchesTopic('fault', lead.replace(/timed? ?out $/i, ''))))
    return 'wait';
  // Some controllers post every step of a deletion as a warning.
  if (flagged && STEP.test(text) && matchesTopic('progress', text) && !hasFailureWords(text))
    return 'routine';
  return flagged || hasFailureWords(text) ? 'error' : 'routine';
}

/** Returns true if the message reports a failure. A wait can fail too, as in "timed out waiting for the disk". */
export function isFailure(text: string, kind = classify(text)): boolean {
  return kind === 'wait' ? hasFailureWords(text) : kind !== 'routine';
}

function hasFailureWords(text: string): boolean {
  return FAILURE.test(text) && !BENIGN.test(text);
}
