import { groupBy } from '../model/group-by.ts';
import type { Forecast } from '../preflight/forecast.ts';
import { isUnforeseen, UNFORESEEN } from '../preflight/hazard.ts';
import { KEEP } from '../preflight/kept.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { commandLines } from './command-lines.ts';
import { countDisks, diskSentence, keepSection } from './disks.ts';
import { doubtSection, hazardLines, unreadSection } from './hazards.ts';
import { section, sectionLines } from './section.ts';
import { coloured, indented, paragraphs, type Style } from './style.ts';

export function forecastText(forecast: Forecast, style: Style): string {
  const { hazards, source, cascade, release } = forecast;
  const where = [
    `context ${source.context}`,
    release && `namespace ${release.namespace}`,
    `cascade ${cascade}`,
  ];
  return `${paragraphs([
    [
      ...verdictLines(forecast, style, ' Nothing was changed.'),
      ...coloured(style.chalk.dim, where.filter(Boolean).join(', '), style),
    ],
    summaryLines(forecast, style),
    ...hazards.map((hazard, index) => hazardLines(hazard, index + 1, style)),
    // Repeat the verdict, because the hazards push the first one off the screen.
    [
      ...(hazards.length > 0 ? verdictLines(forecast, style) : []),
      ...orderLines(forecast, style),
      ...offerLines(forecast, style),
    ],
  ])}\n`;
}

function verdictLines(forecast: Forecast, style: Style, suffix = ''): string[] {
  const { hazards, doubts, destroyedVolumes, coverage, release } = forecast;
  const sure = destroyedVolumes.every(({ reclaimPolicy, state }) => reclaimPolicy && !state);
  const destroys =
    destroyedVolumes.length > 0 && `${sure ? 'destroys' : 'may destroy'} ${countDisks(destroyedVolumes)}`;
  const what = release ? `helm uninstall ${release.name}` : 'This delete';
  const print = (colour: 'red' | 'yellow' | 'green', text: string): string[] =>
    coloured(style.chalk.bold[colour], text, style);
  if (hazards.length + doubts.length === 0 && !coverage.complete)
    return print(
      'yellow',
      `${destroys ? `${what} ${destroys}. ` : ''}No hazard was seen, but not everything could be read.`,
    );
  const both = destroys ? `${destroys}, and ` : '';
  if (hazards.length > 0) {
    const lead = release ? `${what} ${outlookOf(forecast)}. It` : what;
    return print('red', `${lead} ${both}has ${count(hazards.length, 'hazard')}.${suffix}`);
  }
  if (doubts.length === 0) return print(destroys ? 'red' : 'green', `${what} ${both}has no hazard.${suffix}`);
  const unforeseen = doubts.filter(isUnforeseen).map(({ code }) => UNFORESEEN[code]);
  const verdict =
    unforeseen.length > 0
      ? `may hang: stuckctl cannot predict ${listOf(unforeseen)}`
      : `leaves ${count(doubts.length, 'doubt')}`;
  const unread = coverage.complete ? '' : ' Not everything could be read.';
  return print(destroys ? 'red' : 'yellow', `${what} ${both}${verdict}.${unread}${suffix}`);
}

/** A hazard to an object that is not deleted, such as a stranded one, blocks the uninstall only through a hook. */
function outlookOf({ objects, hazards }: Forecast): string {
  const deleted = new Set(objects.map(({ id }) => id));
  return hazards.some((hazard) => hazard.objects.some(({ id }) => deleted.has(id)))
    ? 'would hang'
    : 'may hang';
}

/** Lists the checks behind a forecast that has no hazard. */
function checkedText({ hazards, coverage, cleanups }: Forecast): string | undefined {
  if (hazards.length > 0 || !coverage.complete) return undefined;
  const rest = 'webhooks, APIServices, owner references, PVCs in use and nodes';
  return cleanups === 0
    ? `None of these objects has an operator's finalizer. Also checked: ${rest}.`
    : `The controller and the references of ${count(cleanups, 'object')} with an operator's finalizer, but not the cleanup itself. Also checked: ${rest}.`;
}

function summaryLines(forecast: Forecast, style: Style): string[] {
  const { objects, destroyedVolumes, kept, notKept, absent, doubts, coverage } = forecast;
  const kinds = [...groupBy(objects, ({ kind }) => kind)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, alike]) => (alike.length > 1 ? `${kind} (${alike.length})` : kind));
  const sections = [
    section('Deletes', [`${count(objects.length, 'object')}: ${listOf(kinds, 12) || 'none'}.`]),
    section('Disks', destroyedVolumes.map(diskSentence)),
    keepSection(destroyedVolumes, 'first'),
    section('Kept', [kept.length > 0 && keptText(forecast)]),
    section(
      'Not kept',
      notKept.map(({ reason }) => reason),
    ),
    section('May also be deleted', [uncertainText(forecast)]),
    unreadSection(coverage),
    section('Not found', [listOf(absent.map(label))]),
    section('Checked', [checkedText(forecast)]),
    doubtSection('Doubts', doubts),
  ];
  return sectionLines(sections, style);
}

function uncertainText({ uncertain }: Forecast): string | undefined {
  const [first] = uncertain;
  const disks = uncertain.reduce((sum, each) => sum + each.disks, 0);
  const destroys = disks > 0 ? `, which may destroy ${count(disks, 'more disk')}` : '';
  return (
    first &&
    `${listOf(uncertain.map(label))}: not checked. Helm deletes any that are in the release's manifest${destroys}. ${first.reason}`
  );
}

function offerLines({ deleteCommand, safeOrder }: Forecast, style: Style): string[] {
  if (!deleteCommand) return [];
  const heading = `${safeOrder.length > 0 ? 'Or let' : 'Let'} stuckctl delete it in order, and diagnose what hangs:`;
  return [...coloured(style.chalk.bold, heading, style), ...commandLines(style, deleteCommand, 3)];
}

function keptText({ kept, keptDisks, release }: Forecast): string {
  const names = listOf(kept.map(label), kept.length);
  if (release) return `${names}, by ${KEEP}: keep.`;
  const disks = keptDisks > 0 ? `, and would destroy ${count(keptDisks, 'more disk')}` : '';
  return `${names}: not checked, since helm uninstall obeys ${KEEP}: keep. kubectl delete -f ignores it${disks}.`;
}

function orderLines(forecast: Forecast, style: Style): string[] {
  const { hazards, safeOrder, noSafeOrder, orderRisk, orderLoses, orderDestroys } = forecast;
  const { alsoDeleted, leftOut, notKept, release } = forecast;
  if (noSafeOrder) return [style.chalk.bold('No order is safe.'), ...indented(style, noSafeOrder)];
  if (safeOrder.length === 0) return [];
  const notes = [
    alsoDeleted.length > 0 &&
      `WARNING: this also deletes ${listOf(alsoDeleted.map(label))}, which ${release ? 'Helm' : 'your own command'} would not.`,
    orderLoses && `[${orderRisk}] ${orderLoses}`,
    notKept.length > 0 && `WARNING: this deletes ${listOf(notKept.map(label))}, despite ${KEEP}: keep.`,
    leftOut.length > 0 &&
      `This leaves out ${listOf(leftOut.map(label), leftOut.length)}, because that would also delete objects with ${KEEP}: keep. To delete them too, remove the annotation and run preflight again.`,
  ];
  const more =
    orderDestroys.length > 0
      ? `, which destroys ${countDisks(orderDestroys)} that your own delete does not`
      : '';
  const heading = orderLoses
    ? `If you accept the loss below, use this order${more}:`
    : hazards.length > 0
      ? 'Delete in this order instead:'
      : release && safeOrder.length === 1
        ? 'To uninstall:'
        : 'It is safer to delete in this order:';
  return [
    ...coloured(style.chalk.bold, heading, style),
    ...notes
      .flatMap((text) => (text ? wrap(text, style.width - 5) : []))
      .map((line) => style.chalk.yellow(`   # ${line}`)),
    ...safeOrder.flatMap((command) => commandLines(style, command, 3)),
  ];
}
