import { groupBy } from '../model/group-by.ts';
import type { Forecast } from '../preflight/forecast.ts';
import { isUnforeseen, UNFORESEEN } from '../preflight/hazard.ts';
import { KEEP } from '../preflight/kept.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { countDisks, diskSentence, keepLines } from './disks.ts';
import { doubtTexts, hazardLines, paragraphs, unreadLines } from './hazards.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

export function forecastText(forecast: Forecast, style: Style): string {
  const { hazards, source, cascade, release } = forecast;
  const where = [
    `context ${source.context}`,
    release && `namespace ${release.namespace}`,
    `cascade ${cascade}`,
  ];
  return paragraphs([
    [
      ...verdictLines(forecast, style, ' Nothing was changed.'),
      ...wrap(where.filter(Boolean).join(', '), style.width).map((line) => style.chalk.dim(line)),
    ],
    summaryLines(forecast, style),
    ...hazards.map((hazard, index) => hazardLines(hazard, index + 1, style)),
    // The hazards push the headline off the screen.
    [
      ...(hazards.length > 0 ? verdictLines(forecast, style) : []),
      ...orderLines(forecast, style),
      ...offerLines(forecast, style),
    ],
  ]);
}

function verdictLines(forecast: Forecast, style: Style, rider = ''): string[] {
  const { hazards, doubts, destroyedVolumes, coverage, release } = forecast;
  const sure = destroyedVolumes.every(({ reclaimPolicy, state }) => reclaimPolicy && !state);
  const destroys =
    destroyedVolumes.length > 0 && `${sure ? 'destroys' : 'may destroy'} ${countDisks(destroyedVolumes)}`;
  const what = release ? `helm uninstall ${release.name}` : 'This delete';
  const print = (colour: 'red' | 'yellow' | 'green', text: string): string[] =>
    wrap(text, style.width).map((line) => style.chalk.bold[colour](line));
  if (hazards.length + doubts.length === 0 && !coverage.complete)
    return print(
      'yellow',
      `${destroys ? `${what} ${destroys}. ` : ''}No hazard was seen, but not everything could be read.`,
    );
  const both = destroys ? `${destroys}, and ` : '';
  if (hazards.length > 0) {
    const lead = release ? `${what} ${outlookOf(forecast)}. It` : what;
    return print('red', `${lead} ${both}has ${count(hazards.length, 'hazard')}.${rider}`);
  }
  if (doubts.length === 0) return print(destroys ? 'red' : 'green', `${what} ${both}has no hazard.${rider}`);
  const unforeseen = doubts.filter(isUnforeseen).map(({ code }) => UNFORESEEN[code]);
  const verdict =
    unforeseen.length > 0
      ? `may hang: ${listOf(unforeseen)} could not be foreseen`
      : `leaves ${count(doubts.length, 'doubt')}`;
  const unread = coverage.complete ? '' : ' Not everything could be read.';
  return print(destroys ? 'red' : 'yellow', `${what} ${both}${verdict}.${unread}${rider}`);
}

/** A hazard to what stays behind, such as a stranded object, does not hold up the uninstall. One of its hooks may. */
function outlookOf({ objects, hazards }: Forecast): string {
  const going = new Set(objects.map(({ id }) => id));
  return hazards.some((hazard) => hazard.objects.some(({ id }) => going.has(id))) ? 'would hang' : 'may hang';
}

/** What stands behind a forecast that has no hazard. */
function checkedText({ hazards, coverage, cleanups }: Forecast): string | undefined {
  if (hazards.length > 0 || !coverage.complete) return undefined;
  const rest = 'webhooks, APIServices, owner references, PVCs in use and nodes';
  return cleanups === 0
    ? `No object that would go carries an operator's finalizer. Also checked: ${rest}.`
    : `The controller and the references of ${count(cleanups, 'object')} with an operator's finalizer, but not the cleanup itself. Also checked: ${rest}.`;
}

function summaryLines(forecast: Forecast, style: Style): string[] {
  const { objects, destroyedVolumes, kept, notKept, absent, doubts, coverage } = forecast;
  const kinds = [...groupBy(objects, ({ kind }) => kind)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, alike]) => `${alike.length} ${kind}`);
  return [
    ...block(style, 'Would go', [`${count(objects.length, 'object')}: ${listOf(kinds, 12) || 'none'}.`]),
    ...bullets(style, 'Disks', destroyedVolumes.map(diskSentence)),
    ...keepLines(destroyedVolumes, style, 'first'),
    ...block(style, 'Kept', [kept.length > 0 ? keptText(forecast) : undefined]),
    ...bullets(
      style,
      'Not kept',
      notKept.map(({ reason }) => reason),
    ),
    ...block(style, 'May go too', [uncertainText(forecast)]),
    ...unreadLines(coverage, style),
    ...block(style, 'Not found', [listOf(absent.map(label))]),
    ...block(style, 'Checked', [checkedText(forecast)]),
    ...bullets(style, 'In doubt', doubtTexts(doubts)),
  ];
}

function uncertainText({ uncertain }: Forecast): string | undefined {
  const [first] = uncertain;
  const disks = uncertain.reduce((sum, each) => sum + each.disks, 0);
  const destroys = disks > 0 ? `, which may destroy ${count(disks, 'more disk')}` : '';
  return (
    first &&
    `${listOf(uncertain.map(label))}: left out here. Helm deletes those that its manifest holds${destroys}. ${first.reason}`
  );
}

function offerLines({ deleteCommand, safeOrder }: Forecast, style: Style): string[] {
  if (!deleteCommand) return [];
  const heading = `${safeOrder.length > 0 ? 'Or let' : 'Let'} stuckctl delete it in order, and diagnose what hangs:`;
  return [
    ...wrap(heading, style.width).map((line) => style.chalk.bold(line)),
    ...commandLines(style, deleteCommand, 3),
  ];
}

function keptText({ kept, keptDisks, release }: Forecast): string {
  const names = listOf(kept.map(label), kept.length);
  if (release) return `${names}, by ${KEEP}: keep.`;
  const disks = keptDisks > 0 ? `, and would destroy ${count(keptDisks, 'more disk')}` : '';
  return `${names}: left out here, as helm uninstall obeys ${KEEP}: keep. kubectl delete -f does not${disks}.`;
}

function orderLines(forecast: Forecast, style: Style): string[] {
  const { hazards, safeOrder, noSafeOrder, orderRisk, orderLoses, orderDestroys } = forecast;
  const { alsoDeleted, leftOut, notKept, release } = forecast;
  if (noSafeOrder)
    return [
      style.chalk.bold('No order is safe.'),
      ...wrap(noSafeOrder, style.width - 3).map((line) => `   ${line}`),
    ];
  if (safeOrder.length === 0) return [];
  const notes = [
    alsoDeleted.length > 0 &&
      `WARNING: this also deletes ${listOf(alsoDeleted.map(label))}, which ${release ? 'Helm' : 'your own command'} would not.`,
    orderLoses && `[${orderRisk}] ${orderLoses}`,
    notKept.length > 0 && `WARNING: this deletes ${listOf(notKept.map(label))}, despite ${KEEP}: keep.`,
    leftOut.length > 0 &&
      `This leaves out ${listOf(leftOut.map(label), leftOut.length)}, whose deletion would take what bears ${KEEP}: keep. If that may go, remove the annotation and run preflight again.`,
  ];
  const more =
    orderDestroys.length > 0
      ? `, which destroys ${countDisks(orderDestroys)} that your own delete does not`
      : '';
  const heading = orderLoses
    ? `If what it loses may go, use this order${more}:`
    : hazards.length > 0
      ? 'Delete in this order instead:'
      : release && safeOrder.length === 1
        ? 'To uninstall:'
        : 'It is safer to delete in this order:';
  return [
    ...wrap(heading, style.width).map((line) => style.chalk.bold(line)),
    ...notes
      .flatMap((text) => (text ? wrap(text, style.width - 5) : []))
      .map((line) => style.chalk.yellow(`   # ${line}`)),
    ...safeOrder.flatMap((command) => commandLines(style, command, 3)),
  ];
}
