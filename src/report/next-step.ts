import { invoke } from '../model/command.ts';
import { automaticFix, type Report } from '../model/report.ts';
import { exceeds, highestRisk } from '../model/risk.ts';
import { commandLines, labelledCommand } from './command-lines.ts';
import { RESCUE_OFFER, rescueScript } from './rescue-offer.ts';
import { coloured, type Style } from './style.ts';

/** Prints the command that shows one cause in full. */
export function openCause(
  { scope }: Pick<Report, 'scope'>,
  key: string,
  style: Style,
  origin: string[],
): string[] {
  const unpicked = scope.arguments.filter((word) => !word.startsWith('--cause='));
  return labelledCommand(
    style,
    'Open one:',
    invoke('stuckctl', 'diagnose', ...unpicked, `--cause=${key}`, ...origin),
  );
}

/** Prints the next command. A rescue is urgent, so its offer stays on the screen with that command. */
export function nextStep(report: Report, style: Style, origin: string[]): string[] {
  const rescue = rescueScript(report);
  const offer = origin.some((word) => /^--(from|demo)/.test(word))
    ? 'Deleted by accident? If it is still Terminating, run this in that cluster:'
    : RESCUE_OFFER;
  return [
    ...(rescue ? [...coloured(style.chalk.bold, offer, style), ...commandLines(style, rescue, 6)] : []),
    ...unblockStep(report, style, origin),
  ];
}

function unblockStep({ causes, scope, disksAtRisk }: Report, style: Style, origin: string[]): string[] {
  const risks = causes.flatMap(({ remedies }) => automaticFix(remedies)?.risk ?? []);
  const flags = new Set(causes.flatMap(({ remedies }) => remedies.flatMap(({ flag }) => flag ?? [])));
  if (disksAtRisk.some(({ reclaimPolicy, command }) => reclaimPolicy && command))
    flags.add('--retain-volumes');
  const [first] = causes;
  if (risks.length + flags.size === 0)
    return first
      ? labelledCommand({ ...style, connection: [] }, 'Next:', invoke('stuckctl', 'explain', first.code))
      : [];
  // Never suggest --max-risk data-loss. The dry run lists such steps as held back.
  const risk = highestRisk(risks.filter((each) => !exceeds(each, 'skip-cleanup')));
  // unblock does not take a culprit as its target, so select the culprit's causes by key.
  const selection = scope.culprits ? causes.map(({ key }) => `--cause=${key}`) : scope.arguments;
  const limit = risk === 'repair' ? [] : ['--max-risk', risk];
  return labelledCommand(
    style,
    'Next:',
    invoke('stuckctl', 'unblock', ...selection, ...origin, ...limit, ...flags, '--dry-run'),
  );
}
