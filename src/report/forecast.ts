import { groupBy } from '../model/group-by.ts';
import type { Forecast } from '../preflight/forecast.ts';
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
    [...(hazards.length > 0 ? verdictLines(forecast, style) : []), ...orderLines(forecast, style)],
  ]);
}

function verdictLines(forecast: Forecast, style: Style, rider = ''): string[] {
  const { hazards, destroyedVolumes, coverage, release } = forecast;
  const sure = destroyedVolumes.every(({ reclaimPolicy, state }) => reclaimPolicy && !state);
  const destroys =
    destroyedVolumes.length > 0 && `${sure ? 'destroys' : 'may destroy'} ${countDisks(destroyedVolumes)}`;
  const what = release ? `helm uninstall ${release.name}` : 'This delete';
  if (hazards.length === 0 && !coverage.complete) {
    const text = `${destroys ? `${what} ${destroys}. ` : ''}No hazard was seen, but not everything could be read.`;
    return wrap(text, style.width).map((line) => style.chalk.bold.yellow(line));
  }
  const has = `has ${hazards.length > 0 ? count(hazards.length, 'hazard') : 'no hazard'}`;
  const lead = release ? `${what} ${outlookOf(forecast)}. It` : what;
  const colour = style.chalk.bold[hazards.length > 0 || destroys ? 'red' : 'green'];
  return wrap(`${lead} ${destroys ? `${destroys}, and ` : ''}${has}.${rider}`, style.width).map((line) =>
    colour(line),
  );
}

/** A hazard to what stays behind, such as a stranded object, does not hold up the uninstall itself. */
function outlookOf({ objects, hazards, doubts, coverage }: Forecast): string {
  const going = new Set(objects.map(({ id }) => id));
  const holds = (hazard: Forecast['hazards'][number]): boolean =>
    hazard.objects.some(({ id }) => going.has(id));
  if (hazards.some(holds)) return 'would hang';
  return doubts.some(holds) || !coverage.complete ? 'may hang' : 'should finish';
}

function summaryLines(forecast: Forecast, style: Style): string[] {
  const { objects, destroyedVolumes, kept, notKept, absent, doubts, coverage, release } = forecast;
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
    ...unreadLines(coverage, style),
    ...block(style, 'Not found', [listOf(absent.map(label))]),
    ...bullets(style, 'In doubt', doubtTexts(doubts)),
    ...block(style, 'Not seen', [release && "The chart's delete hooks, which only Helm's Secret holds."]),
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
  const heading =
    hazards.length === 0
      ? 'To uninstall:'
      : orderLoses
        ? `If what it loses may go, use this order${more}:`
        : 'Delete in this order instead:';
  return [
    ...wrap(heading, style.width).map((line) => style.chalk.bold(line)),
    ...notes
      .flatMap((text) => (text ? wrap(text, style.width - 5) : []))
      .map((line) => style.chalk.yellow(`   # ${line}`)),
    ...safeOrder.flatMap((command) => commandLines(style, command, 3)),
  ];
}
