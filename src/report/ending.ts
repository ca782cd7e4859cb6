import { invoke } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import { changesIn, type Provenance, type StepAccount } from '../plan/account.ts';
import type { Leak } from '../plan/leaks.ts';
import type { Outcome } from '../plan/outcome.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import { disksLeftLines, retainedLines } from './goes.ts';
import { leftoverLines } from './leftovers.ts';
import { externalLines } from './plan.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

const ENDINGS: Record<Outcome['ended'], string> = {
  'nothing-to-do': 'Nothing in scope is being deleted.',
  'dry-run': 'This was a dry run: nothing was changed.',
  cleared: 'All in scope is gone.',
  progressing: 'Nothing in scope is stuck, but not all is gone yet.',
  'no-more-steps': 'Not all is gone, and no more steps are allowed.',
  refused: 'The run was refused.',
  timeout: 'Not all is gone, and the time is up.',
  stopped: 'Stopped, as you asked.',
  interrupted: 'Interrupted.',
  failed: 'The run ended with an error.',
  unconfirmed: 'Nothing was changed.',
};
const GOOD: Outcome['ended'][] = ['cleared', 'nothing-to-do', 'dry-run', 'progressing'];

export const leakHeading = ({ dataLoss }: Leak): string => (dataLoss ? 'Data loss' : 'May remain');

export function leakText({ objects, text, uncertain }: Leak, most?: number): string {
  const names = listOf(objects.map(label), most);
  if (uncertain) return `The change to ${names} may have been applied. If so: ${text}`;
  return objects.every((object) => text.includes(label(object))) ? text : `${names}: ${text}`;
}

/** A path is never wrapped, so that it can be copied. */
function pathLine({ chalk }: Style, name: string, path: string | undefined): string[] {
  return path ? [`   ${chalk.dim(name.padEnd(11))}${printable(path)}`] : [];
}

export function filesLines(
  { journal, backups = [] }: Pick<Provenance, 'journal' | 'backups'>,
  style: Style,
): string[] {
  const folders = new Set(backups.map((path) => path.replace(/[^/\\]*\.json$/, '')));
  return [
    ...pathLine(style, 'Journal', journal),
    ...[...folders].flatMap((folder) => pathLine(style, 'Backups', folder)),
  ];
}

export function leakLines(leaks: readonly Leak[], style: Style, mostIds = 20): string[] {
  const ids = leaks.flatMap(({ externalIds }) => externalIds ?? []);
  return [
    ...[...groupBy(leaks, leakHeading)].flatMap(([heading, alike]) =>
      bullets(
        style,
        heading,
        alike.map((leak) => leakText(leak)),
      ),
    ),
    ...externalLines(style, ids, mostIds, `${style.program} history RUN`),
  ];
}

/** However long it is, so it stands above the verdict, which then stays on the screen. */
export function changedLines(steps: readonly StepAccount[], style: Style): string[] {
  const changes = changesIn(steps);
  if (changes.length === 0) return [];
  return [
    style.chalk.bold(`This run made ${count(changes.length, 'change')}.`),
    ...bullets(style, 'Changed', changes),
    '',
  ];
}

function deleteVerdictOf({ ended, steps, remaining, gone }: Outcome): string | undefined {
  const left = remaining.length > 0 ? 'The target is not gone.' : 'The release is still installed.';
  const isUntouched = changesIn(steps).length === 0;
  const verdicts: Partial<Record<Outcome['ended'], string>> = {
    'nothing-to-do': 'Nothing of the target was found, so there is nothing to delete.',
    'dry-run':
      steps.length + gone.length + remaining.length === 0 ? 'Nothing of the target was found.' : undefined,
    cleared: 'The target is gone.',
    progressing: 'You may no longer read the target, so it was not seen to go.',
    refused: isUntouched ? 'Nothing was deleted.' : 'The delete was stopped, and the target is not gone.',
    'no-more-steps': isUntouched ? `Nothing was deleted. ${left}` : `The delete is stuck. ${left}`,
    timeout: `The delete did not finish within --timeout. ${left}`,
  };
  return verdicts[ended];
}

export function verdictOf(outcome: Outcome): string {
  const { dryRun, ended, steps, manual, refusals, notes, ignored } = outcome;
  if (outcome.command === 'delete') return deleteVerdictOf(outcome) ?? ENDINGS[ended];
  const isIdle = steps.length + manual.length + refusals.length === 0;
  if (notes && (isIdle || !dryRun)) return 'There is nothing to unblock.';
  if (ended === 'cleared' && ignored)
    return `All in scope is gone, except what is accepted as stuck: ${listOf(ignored.map(label))}.`;
  return dryRun && isIdle ? 'Nothing in scope is stuck.' : ENDINGS[ended];
}

function unrevertedLines({ takenBack, scope, command = 'unblock' }: Outcome, style: Style): string[] {
  const left = takenBack.filter(({ failure }) => failure).map((each) => `${label(each)}: ${each.failure}`);
  if (left.length === 0) return [];
  return [
    ...bullets(style, 'To revert', left),
    ...block(style, '', [`The next ${command} reverts that first, whatever its scope:`]),
    ...commandLines(style, invoke('stuckctl', command, ...scope.arguments), 16),
  ];
}

export function endingText(outcome: Outcome, style: Style): string {
  const { ended, gone, leaks, takenBack, steps, coverage } = outcome;
  const remaining = outcome.dryRun ? [] : outcome.remaining;
  const idle = groupBy(
    remaining.filter(({ causes }) => causes.length === 0),
    ({ live }) => !!live,
  );
  const isDelete = outcome.command === 'delete';
  const byReason = groupBy(
    remaining.filter(({ causes }) => causes.length > 0),
    ({ causes }) => causes.map(({ summary }) => summary).join(' '),
  );
  const flags = new Set(
    steps.flatMap(({ status, allowedBy }) => (status === 'held-back' && allowedBy) || []),
  );
  const undone = takenBack.filter(({ failure }) => !failure);
  const lines = [
    // Each stage has named its objects already.
    ...changedLines(outcome.dryRun ? [] : steps.filter(({ stage }) => !stage), style),
    (GOOD.includes(ended) ? style.chalk.bold.green : style.chalk.bold.red)(verdictOf(outcome)),
    ...block(style, 'Note', outcome.notes ?? []),
    ...block(style, 'Gone', [
      gone.length > 0 ? `${count(gone.length, 'object')}: ${listOf(gone.map(label), 5)}` : undefined,
    ]),
    ...block(style, 'Deleting', [
      listOf((idle.get(false) ?? []).map(label)),
      ended === 'progressing'
        ? 'A deletion counts as stuck only after --stuck-after. To wait for it, use diagnose --wait 2m.'
        : undefined,
    ]),
    ...(byReason.size > 0 ? ['   Still stuck'] : []).map((line) => style.chalk.dim(line)),
    ...bullets(
      style,
      '',
      [...byReason].map(([reason, objects]) => `${listOf(objects.map(label))}: ${reason}`),
    ),
    ...block(style, 'Still live', [listOf((idle.get(true) ?? []).map(label))]),
    ...block(style, 'Not found', [listOf((outcome.absent ?? []).map(label))]),
    ...block(style, 'To finish', [
      isDelete && !GOOD.includes(ended) && changesIn(steps).length > 0
        ? `${ended === 'interrupted' || ended === 'stopped' ? 'Run' : 'Deal with what is named above, and run'} the same command again.`
        : undefined,
    ]),
    ...leakLines(leaks, style),
    ...block(style, 'Reverted', [listOf(undone.map(label), 2)]),
    ...block(style, 'Skipped', [
      flags.size > 0 && ended !== 'cleared'
        ? `More steps are allowed by ${[...flags].join(', or ')}.`
        : undefined,
    ]),
    ...block(style, 'Not read', [
      coverage.complete ? undefined : `${listOf(coverage.gaps.map(({ resource }) => resource))}.`,
    ]),
    ...retainedLines(outcome, style),
    ...disksLeftLines(outcome, style),
    ...filesLines(outcome, style),
    ...unrevertedLines(outcome, style),
    ...leftoverLines(outcome.leftovers ?? [], style, outcome.dryRun),
  ];
  return `${lines.join('\n')}\n`;
}
