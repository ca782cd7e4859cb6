// The sections that say what a run did, for its ending, for `history` and for an incident note.

import { invoke, script } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { ObjectName } from '../model/report.ts';
import type { Orphaned } from '../plan/orphaned.ts';
import { disksStillAtRisk, type Outcome } from '../plan/outcome.ts';
import { changesIn, type Provenance, type RunSummary, type StepSummary } from '../plan/run-summary.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { canKeep, diskSentence, disksVerdict } from './disks.ts';
import { externalIdTexts } from './plan.ts';
import { firstOf, type Section, section } from './section.ts';

const MAX_NAMED = 3;
const MAX_IDS = 20;
const MAX_CHANGES = 20;
const HISTORY = '`stuckctl history last`';

/** A journal has a `RunSummary`. A run that has just ended has an `Outcome`, which knows more. */
type RunFacts = RunSummary & Pick<Provenance, 'journal' | 'backups'>;

const names = (objects: readonly ObjectName[], all: boolean): string[] =>
  all ? objects.map(label) : [listOf(objects.map(label), MAX_NAMED)];

export const leakTitle = ({ dataLoss }: Orphaned): string => (dataLoss ? 'Data loss' : 'May be orphaned');

export function leakText({ objects, text, uncertain }: Orphaned, all = false): string {
  const labels = listOf(objects.map(label), all ? Infinity : MAX_NAMED);
  if (uncertain) return `The change to ${labels} may have been applied. If so: ${text}`;
  return objects.every((object) => text.includes(label(object))) ? text : `${labels}: ${text}`;
}

export function leakSections(leaks: readonly Orphaned[], all: boolean, listedBy = HISTORY): Section[] {
  const ids = externalIdTexts(leaks.flatMap(({ externalIds }) => externalIds ?? []));
  return [
    ...[...groupBy(leaks, leakTitle)].map(([title, alike]) =>
      section(
        title,
        alike.map((leak) => leakText(leak, all)),
        `From ${count(alike.flatMap(({ objects }) => objects).length, 'object')}, listed above.`,
      ),
    ),
    section(
      'External',
      firstOf(ids, all ? Infinity : MAX_IDS, listedBy),
      `${count(ids.length, 'ID')}, listed above.`,
    ),
  ];
}

export function changedSection(
  steps: readonly StepSummary[],
  most = MAX_CHANGES,
  listedBy = HISTORY,
): Section {
  const changes = changesIn(steps);
  return section(
    'Changed',
    firstOf(changes, most, listedBy),
    `${count(changes.length, 'change')}, which ${HISTORY} lists.`,
  );
}

export function fileSections(
  { journal, backups = [] }: Pick<Provenance, 'journal' | 'backups'>,
  all = false,
): Section[] {
  const paths = (title: string, list: string[]): Section =>
    section(
      title,
      list.map((text) => ({ text, isPath: true })),
    );
  return [
    paths('Journal', journal ? [journal] : []),
    paths('Backups', all ? backups : [...new Set(backups.map((path) => path.replace(/[^/\\]*\.json$/, '')))]),
  ];
}

/** Returns the results of a run, apart from its steps and changes. `all` names every object. */
export function runSections(run: RunFacts, outcome: Outcome | undefined, all: boolean): Section[] {
  const isDryRun = run.ended === 'dry-run';
  const reverted = run.takenBack.filter(({ failure }) => !failure);
  const { gone = [], absent = [], notes = [], retained = [] } = outcome ?? {};
  const gaps = outcome?.coverage.gaps.map(({ resource }) => resource) ?? [];
  return [
    section('Note', notes),
    section('Deleted', names(gone, all), `${count(gone.length, 'object')}.`),
    ...(isDryRun ? [] : remainingSections(run, outcome, all)),
    section('Not found', names(absent, all)),
    ...leakSections(run.leaks, all),
    section('Reverted', names(reverted, all), `${count(reverted.length, 'temporary change')}.`),
    section('Left by the deleted operator', all ? run.remnants.map(label) : []),
    section('Not read', all ? gaps : [listOf(gaps)]),
    // Name every retained PV, because the path of its backup is printed nowhere else.
    section('To reuse', retained, `${count(retained.length, 'retained PV')}; the commands are above.`),
    ...(outcome ? diskSections(outcome) : []),
    ...fileSections(run, all),
    ...unrevertedSections(run, outcome),
    ...leftoverSections(run, outcome),
  ];
}

function remainingSections({ remaining }: RunFacts, outcome: Outcome | undefined, all: boolean): Section[] {
  if (!outcome) return [section('Not deleted', names(remaining, all))];
  const stuck = outcome.remaining.filter(({ causes }) => causes.length > 0);
  const others = groupBy(
    outcome.remaining.filter(({ causes }) => causes.length === 0),
    ({ live }) => !!live,
  );
  const [terminating = [], live = []] = [others.get(false), others.get(true)];
  return [
    section('Deleting', names(terminating, all), `${count(terminating.length, 'object')}, not stuck.`),
    section(
      'Stuck',
      [...groupBy(stuck, ({ causes }) => causes.map(({ summary }) => summary).join(' '))].map(
        ([reason, objects]) => `${listOf(objects.map(label), all ? Infinity : MAX_NAMED)}: ${reason}`,
      ),
      `${count(stuck.length, 'object')}.`,
    ),
    section('Not deleted', names(live, all), `${count(live.length, 'object')}.`),
  ];
}

function diskSections(outcome: Outcome): Section[] {
  const left = disksStillAtRisk(outcome);
  if (left.length === 0) return [];
  const advice = outcome.retainVolumes || !canKeep(left) ? '' : ' To keep the data, add --retain-volumes.';
  const text = `${disksVerdict(left, ' when the deletion finishes')}.${advice}`;
  return [section('At risk', [text], text), section('', left.map(diskSentence), '')];
}

function unrevertedSections({ takenBack }: RunFacts, outcome: Outcome | undefined): Section[] {
  const left = takenBack.flatMap((each) => (each.failure ? `${label(each)}: ${each.failure}` : []));
  if (left.length === 0) return [];
  const command = outcome?.command ?? 'unblock';
  return [
    section('Not reverted', left, `${count(left.length, 'temporary change')}, listed above.`),
    section('To revert', [
      outcome && {
        text: `Run ${command} again. It reverts such changes first, whatever its scope.`,
        command: invoke('stuckctl', command, ...outcome.scope.arguments),
      },
    ]),
  ];
}

/** Lists every leftover with its reason, and then the commands together, so that they can be pasted as one block. */
function leftoverSections({ leftovers = [], ended }: RunFacts, outcome: Outcome | undefined): Section[] {
  const command = script(outcome?.leftovers?.map((each) => each.command) ?? []);
  return [
    section(
      ended === 'dry-run' ? 'Would be left behind' : 'Left behind',
      [...groupBy(leftovers, ({ reason }) => reason)].map(
        ([reason, alike]) => `${listOf(alike.map(label), Infinity)}: ${reason}`,
      ),
      `${count(leftovers.length, 'object')}, listed above.`,
    ),
    section(
      'To remove',
      [command && { text: 'stuckctl does not delete leftovers. Run these in order:', command }],
      'Run the commands above. stuckctl does not delete leftovers.',
    ),
  ];
}
