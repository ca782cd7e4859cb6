import { definitionOf, isIrreversible } from '../actions/action.ts';
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Risk } from '../model/report.ts';
import { exceeds } from '../model/risk.ts';
import type { SavedSteps } from './saved.ts';
import type { Step } from './step.ts';

/** The limits and permissions that the user has set for a run. */
export interface Policy {
  maxRisk: Risk;
  /** The finalizers of --force-finalizer. */
  force: string[];
  retainVolumes: boolean;
  grants: boolean;
  /** The most objects that the run may change, over all its rounds. */
  maxChanges?: number;
  /** If true, causes with confidence `possible` get their repairs too. */
  actOnGuesses: boolean;
  /** True if the scope is a list of names. The run then waits for each object, however recent its deletion. */
  named?: boolean;
  /** The steps from --plan. No other step may run. */
  saved?: SavedSteps;
}

/** A diagnosis, and the state in this machine's journals of each run whose temporary changes it shows. */
export type Observation = Diagnosis & { runs?: ReadonlyMap<string, Liveness> };
export type Liveness = 'going' | 'finished' | 'dead' | 'unknown';

export function whyHeldBack(
  { causes }: Diagnosis,
  policy: Policy,
  step: Pick<Step, 'actions' | 'risk' | 'origin'>,
): Step['heldBack'] {
  const stale = causes.some(({ cause }) => traitsOf(cause).taintsReads && cause.confidence === 'confirmed');
  if (
    stale &&
    step.actions.some((action) => isIrreversible(action) || definitionOf(action).removes === 'content')
  ) {
    return {
      reason:
        'An API server cache is stale, so the scan is not reliable enough for this step. Restart the API servers first.',
    };
  }
  // Naming a finalizer in --force-finalizer is consent to skip its cleanup, but not to lose data.
  const tooRisky =
    exceeds(step.risk, policy.maxRisk) && !(step.origin === 'force' && step.risk === 'skip-cleanup');
  const ungranted = !policy.grants && step.actions.some((action) => definitionOf(action).grants);
  if (!tooRisky && !ungranted) return undefined;
  return {
    reason: tooRisky ? `This step is riskier than ${policy.maxRisk}.` : '--yes alone grants no permissions.',
    flags: [tooRisky && `--max-risk ${step.risk}`, ungranted && '--allow-grants'].filter(Boolean).join(' '),
  };
}
