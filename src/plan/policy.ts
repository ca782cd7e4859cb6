import { definitionOf, isIrreversible } from '../actions/action.ts';
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Risk } from '../model/report.ts';
import { exceeds } from '../model/risk.ts';
import type { SavedSteps } from './saved.ts';
import type { Step } from './step.ts';

/** What the user has allowed. */
export interface Policy {
  maxRisk: Risk;
  /** The finalizers of --force-finalizer. */
  force: string[];
  retainVolumes: boolean;
  grants: boolean;
  /** The most objects that the run may change, over all its rounds. */
  maxChanges?: number;
  /** Whether causes that are only possible get their repairs. */
  actOnGuesses: boolean;
  /** The scope is a list of names, so each is waited for, however young its deletion. */
  named?: boolean;
  /** With --plan: the only steps that may run. */
  saved?: SavedSteps;
}

/** A diagnosis, and what this machine's journals say of the runs whose temporary changes it shows. */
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
        'A cache is proven stale, so nothing that was read is sure enough for this. Restart the API servers first.',
    };
  }
  // Naming a finalizer is consent to skip its cleanup, but not to lose data.
  const tooRisky =
    exceeds(step.risk, policy.maxRisk) && !(step.origin === 'force' && step.risk === 'skip-cleanup');
  const ungranted = !policy.grants && step.actions.some((action) => definitionOf(action).grants);
  if (!tooRisky && !ungranted) return undefined;
  return {
    reason: tooRisky ? `It is riskier than ${policy.maxRisk}.` : '--yes alone grants no permissions.',
    flags: [tooRisky && `--max-risk ${step.risk}`, ungranted && '--allow-grants'].filter(Boolean).join(' '),
  };
}
