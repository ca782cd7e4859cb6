import type { Outcome } from '../plan/outcome.ts';
import { changesIn } from '../plan/run-summary.ts';
import { count, label, listOf } from '../text/phrases.ts';

const SUCCESSFUL: Outcome['ended'][] = ['cleared', 'nothing-to-do', 'dry-run', 'progressing'];

export const isSuccessful = ({ ended }: Outcome): boolean => SUCCESSFUL.includes(ended);

/** The verdicts that unblock, delete and rescue share. */
export const COMMON_VERDICTS = {
  'dry-run': 'This was a dry run: nothing was changed.',
  stopped: 'Stopped, as you asked.',
  interrupted: 'Interrupted.',
  failed: 'The run ended with an error.',
  unconfirmed: 'Nothing was changed.',
};

/** Says in a sentence or two how a run ended. */
export const verdictOf = (outcome: Outcome): string =>
  outcome.command === 'delete' ? deleteVerdict(outcome) : unblockVerdict(outcome);

function unblockVerdict({
  dryRun,
  ended,
  steps,
  manual,
  refusals,
  notes,
  ignored,
  remaining,
}: Outcome): string {
  const isIdle = steps.length + manual.length + refusals.length === 0;
  if (notes && (isIdle || !dryRun)) return 'There is nothing to unblock.';
  if (dryRun && isIdle) return 'Nothing in scope is stuck.';
  const left =
    remaining.length > 0
      ? `${count(remaining.length, 'object is', 'objects are')} still Terminating`
      : 'The run did not finish';
  return {
    ...COMMON_VERDICTS,
    'nothing-to-do': 'Nothing in scope is being deleted.',
    cleared: `Every deletion in scope has finished${ignored ? `, except the ignored ${listOf(ignored.map(label))}` : ''}.`,
    progressing: `${left}, but nothing is stuck.`,
    'no-more-steps': `${left}.`,
    refused: 'The run was refused.',
    timeout: `${left} at the end of --timeout.`,
  }[ended];
}

function deleteVerdict({ ended, steps, remaining, gone }: Outcome): string {
  const left =
    remaining.length > 0
      ? `${count(remaining.length, 'object')} of the target still ${remaining.length > 1 ? 'exist' : 'exists'}.`
      : 'The release is still installed.';
  const isUntouched = changesIn(steps).length === 0;
  if (ended === 'dry-run' && steps.length + gone.length + remaining.length === 0)
    return 'The target was not found.';
  return {
    ...COMMON_VERDICTS,
    'nothing-to-do': 'The target was not found, so there is nothing to delete.',
    cleared: 'The target is deleted.',
    progressing: 'You can no longer read the target, so its deletion was not verified.',
    refused: isUntouched ? 'Nothing was deleted.' : 'The delete was stopped before it finished.',
    'no-more-steps': isUntouched ? `Nothing was deleted. ${left}` : `The delete is stuck. ${left}`,
    timeout: `The delete did not finish within --timeout. ${left}`,
  }[ended];
}

/** Names the flags that would allow the steps that were held back; undefined if there are none. */
export function heldBackAdvice({ steps }: Outcome): string | undefined {
  const heldBack = steps.filter(({ status, allowedBy }) => status === 'held-back' && allowedBy);
  const flags = [...new Set(heldBack.map(({ allowedBy }) => `\`${allowedBy}\``))];
  if (flags.length === 0) return undefined;
  const which =
    flags.length > 1
      ? 'held-back steps'
      : heldBack.length > 1
        ? `the ${count(heldBack.length, 'held-back step')}`
        : 'the held-back step';
  return `To allow ${which}, rerun with ${flags.join(' or ')}.`;
}
