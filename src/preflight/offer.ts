import { cascadeFlag } from '../actions/command.ts';
import { invoke, withArguments } from '../model/command.ts';
import type { Forecast } from './forecast.ts';
import { type Hazard, isUnforeseen } from './hazard.ts';

/** Adds the `stuckctl delete` command for the same target, if its order would help and it would not refuse. */
export function addDeleteCommand(forecast: Forecast, target: (string | undefined)[]): Forecast {
  const { doubts, hazards, safeOrder, noSafeOrder, alsoDeleted, cascade, orderRisk, orderLoses } = forecast;
  const helps = safeOrder.length > 0 || (hazards.length === 0 && doubts.some(isUnforeseen));
  if (noSafeOrder || !helps) return forecast;
  const plain = invoke('stuckctl', 'delete', ...target, cascadeFlag(cascade));
  const command = alsoDeleted.length > 0 ? withArguments(plain, '--include-stranded') : plain;
  const remedy: Hazard['remedies'][number] = {
    summary: 'Use stuckctl delete, which deletes in order, waits for each stage and diagnoses stuck objects.',
    risk: orderRisk ?? 'repair',
    loses: orderLoses,
    command,
  };
  return {
    ...forecast,
    deleteCommand: command,
    doubts: doubts.map((doubt) => (isUnforeseen(doubt) ? { ...doubt, remedies: [remedy] } : doubt)),
  };
}
