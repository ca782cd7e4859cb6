import { type Command, comment, script } from '../model/command.ts';
import type { Report } from '../model/report.ts';
import { type Route, shellText } from '../text/command.ts';

const MAX_OFFERED = 3;

export const RESCUE_OFFER = 'Deleted by accident? Run this now:';

export function rescueScript({ rescues = [] }: Report): Command | undefined {
  const more = rescues.length - MAX_OFFERED;
  return script([
    ...rescues.slice(0, MAX_OFFERED).map(({ command }) => command),
    ...(more > 0 ? [comment(`and ${more} more, which -o json lists`)] : []),
  ]);
}

/** Returns the offer of a rescue and its commands, for a format of plain lines. */
export function rescueOffer(report: Report, route: Route): string[] {
  const command = rescueScript(report);
  return command ? [RESCUE_OFFER, ...shellText(command, route).split('\n')] : [];
}
