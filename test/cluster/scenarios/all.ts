import { claimInUse } from './claim-in-use.ts';
import { cloud403 } from './cloud-403.ts';
import { controllerManagerDown } from './controller-manager-down.ts';
import { crashLoop } from './crash-loop.ts';
import { deadAndLiveFinalizer } from './dead-and-live-finalizer.ts';
import { finalizerUpdateDenied } from './finalizer-update-denied.ts';
import { fixedDenial } from './fixed-denial.ts';
import { gracePeriod } from './grace-period.ts';
import { healthyOperators } from './healthy-operators.ts';
import { imagePull } from './image-pull.ts';
import { incidentA } from './incident-a.ts';
import { incidentB } from './incident-b.ts';
import { incidentC, incidentCSlow } from './incident-c.ts';
import { incidentD } from './incident-d.ts';
import { incidentE } from './incident-e.ts';
import { scaledToZero } from './scaled-to-zero.ts';
import { serviceAccountGone } from './service-account-gone.ts';
import { silentNode } from './silent-node.ts';
import { staleInformer } from './stale-informer.ts';
import { unschedulable } from './unschedulable.ts';

/** The founding incidents that can share a cluster. */
export const incidents = [
  incidentA(),
  incidentB(),
  incidentC(),
  incidentCSlow(),
  incidentD(),
  healthyOperators,
];

export const scenarios = [
  ...incidents,
  incidentE(),
  claimInUse,
  cloud403,
  controllerManagerDown,
  crashLoop,
  deadAndLiveFinalizer,
  finalizerUpdateDenied,
  fixedDenial,
  gracePeriod,
  imagePull,
  scaledToZero,
  serviceAccountGone,
  silentNode,
  staleInformer,
  unschedulable,
];

export const shareable = scenarios.filter((scenario) => scenario.shareable);

export function scenarioNamed(name) {
  const found = scenarios.find((scenario) => scenario.name === name);
  if (!found) throw new Error(`There is no scenario "${name}".`);
  return found;
}
