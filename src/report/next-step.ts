import { invoke } from '../model/command.ts';
import type { Report } from '../model/report.ts';
import { exceeds, highest } from '../model/risk.ts';
import { wrap } from '../text/terminal.ts';
import { RESCUE_OFFER, rescueScript } from './rescue-offer.ts';
import { commandLines, type Style } from './style.ts';

function labelled(style: Style, label: string, ...words: (string | undefined)[]): string[] {
  const [line = '', ...rest] = commandLines(style, invoke('stuckctl', ...words), label.length + 1);
  return [`${style.chalk.bold(label)}${line.replace(' '.repeat(label.length), '')}`, ...rest];
}

/** The command that shows one cause in full. */
export function closerLook({ scope }: Report, key: string, style: Style, origin: string[]): string[] {
  const unpicked = scope.arguments.filter((word) => !word.startsWith('--cause='));
  return labelled(style, 'In full:', 'diagnose', ...unpicked, `--cause=${key}`, ...origin);
}

/** The offer of a rescue cannot wait, so it stays on the screen with the next command. */
export function nextStep(report: Report, style: Style, origin: string[]): string[] {
  const rescue = rescueScript(report);
  const offer = origin.some((word) => /^--(from|demo)/.test(word))
    ? 'Deleted by accident? If that is still under way, run this in that cluster:'
    : RESCUE_OFFER;
  return [
    ...(rescue
      ? [...wrap(offer, style.width).map((line) => style.chalk.bold(line)), ...commandLines(style, rescue, 6)]
      : []),
    ...unblockStep(report, style, origin),
  ];
}

function unblockStep({ causes, scope, disksAtRisk }: Report, style: Style, origin: string[]): string[] {
  const risks = causes.flatMap(
    ({ remedies }) => remedies.find(({ automatic, flag }) => automatic && !flag)?.risk ?? [],
  );
  const flags = new Set(causes.flatMap(({ remedies }) => remedies.flatMap(({ flag }) => flag ?? [])));
  if (disksAtRisk.some(({ reclaimPolicy, command }) => reclaimPolicy && command))
    flags.add('--retain-volumes');
  const [first] = causes;
  if (risks.length + flags.size === 0)
    return first ? labelled({ ...style, connection: [] }, 'Next:', 'explain', first.code) : [];
  // Nobody is nudged toward data-loss: the dry run lists such steps as skipped.
  const risk = highest(risks.filter((each) => !exceeds(each, 'skip-cleanup')));
  // To unblock, a target is only ever the object to be rid of.
  const selection = scope.culprits ? causes.map(({ key }) => `--cause=${key}`) : scope.arguments;
  const limit = risk === 'repair' ? [] : ['--max-risk', risk];
  return labelled(style, 'Next:', 'unblock', ...selection, ...origin, ...limit, ...flags, '--dry-run');
}
