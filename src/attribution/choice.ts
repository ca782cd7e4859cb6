import { preferring } from '../model/preferring.ts';
import type { Confidence } from '../model/report.ts';
import { type Candidate, has, type Ruling } from './candidates.ts';
import { differs, isMismatch, type Tie } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { goesBy } from './principals.ts';
import { isOfDriver } from './sidecars.ts';
import { ageOf, type Circumstances, isNewcomer, ONE_INSTALL } from './timeline.ts';

/** The workload that the evidence names, how surely, and by which rule. */
export interface Choice {
  controller: Candidate;
  confidence: Confidence;
  chosen: Ruling;
}

const IDENTITY: Tie[] = ['manager', 'lease', 'rule', 'denied'];

/** Whether there is enough to call it the controller, if no other has more. */
export function isPlausible(inquiry: Inquiry, candidate: Candidate): boolean {
  const { update, reconcile, watch, elsewhere } = candidate.permissions;
  if (has(candidate, 'catalog', 'acts', 'wants', 'domain', 'driver-word', ...IDENTITY)) return true;
  if (!inquiry.native) return update === 'specific' && has(candidate, 'default-name') && !inquiry.builtIn;
  if (inquiry.foreign && isMismatch(inquiry, candidate)) return false;
  if (reconcile || elsewhere) return true;
  if (update === 'specific') return !isMismatch(inquiry, candidate);
  return update === 'wildcard' ? has(candidate, 'release') : watch && has(candidate, 'default-name');
}

type Preference = [name: string, reason: string, holds: (each: Candidate, inquiry: Inquiry) => boolean];

/** The first that tells two plausible candidates apart decides between them. */
export const preferences: Preference[] = [
  ['covers-namespace', "covers the object's namespace", ({ confined }) => !confined],
  [
    'may-update',
    'may update the object, or is denied that',
    (each) => each.permissions.update !== 'none' || has(each, 'denied'),
  ],
  ['catalog', 'is the workload that the catalog names', (each) => has(each, 'catalog')],
  [
    'identity',
    'is named by the field manager, a Lease, its role or a denial',
    (each) => has(each, ...IDENTITY),
  ],
  ['domain', 'manages the API group that the finalizer is named after', (each) => has(each, 'domain')],
  [
    'more-than-wildcard',
    "has a role that names the type's status, or is at work on the object",
    (each, inquiry) => inquiry.native && (each.permissions.namesStatus || isAtWork(inquiry, each)),
  ],
  [
    'controller-role',
    "may write the type's status or finalizers",
    ({ permissions }, { native }) => native && permissions.reconcile,
  ],
  ['acts', 'has acted on the object since its deletion', (each) => has(each, 'acts')],
  ['driver-word', 'shares a word with the name of the CSI driver', (each) => has(each, 'driver-word')],
  ['own-rule', 'has a rule for the API group', ({ permissions }) => permissions.update === 'specific'],
  ['default-name', 'goes by the default name that added the finalizer', (each) => has(each, 'default-name')],
  ['names-resource', 'has a rule that names the resource', ({ permissions }) => permissions.spelled],
  ['release', 'was installed with the CRD', (each) => has(each, 'release')],
  [
    'same-program',
    'runs the program that added the finalizer',
    ({ principal }, { manager = '' }) => principal.managers.includes(manager),
  ],
  [
    'same-name',
    'has the name of the field manager',
    (each, { manager, creator }) =>
      has(each, 'manager') && each.principal.workload?.name === (manager ?? creator),
  ],
];

/** A backup or a policy engine logs about objects too, so it takes the right role or name, or an error. */
function isAtWork(inquiry: Inquiry, candidate: Candidate): boolean {
  const { principal, permissions, logsError } = candidate;
  return (
    has(candidate, 'acts') &&
    (permissions.reconcile ||
      goesBy(principal, inquiry.manager ?? inquiry.creator) ||
      (logsError && !differs(inquiry, candidate)))
  );
}

export function orderFor(inquiry: Inquiry): (a: Candidate, b: Candidate) => number {
  return preferring<Candidate>(
    ...preferences.map(
      ([, , holds]) =>
        (each: Candidate) =>
          holds(each, inquiry),
    ),
  );
}

function whyChosen(inquiry: Inquiry, controller: Candidate, [first, second]: Candidate[]): Ruling {
  if (controller !== first) return { rule: 'took-over', reason: 'is at work, while a likelier one is down' };
  if (!second) return { rule: 'only-one', reason: 'is the only workload that the evidence points to' };
  const [rule = 'first-of-equals', reason = 'comes first among workloads with the same evidence'] =
    preferences.find(([, , holds]) => holds(controller, inquiry) !== holds(second, inquiry)) ?? [];
  return { rule, reason };
}

/** `contenders` are the existing workloads that are neither cleared nor passed over. */
export function choose(
  circumstances: Circumstances & { candidates: Candidate[] },
  contenders: Candidate[],
  passedOver: Candidate[] = [],
): Choice | undefined {
  const { view, inquiry, traces } = circumstances;
  const order = orderFor(inquiry);
  const plausible = contenders.filter((each) => isPlausible(inquiry, each)).sort(order);
  const running = plausible.filter(({ health }) => health.state === 'running');
  // One that is stopped may have been retired in favour of one that is at work.
  const actor = running.find(
    (each) => has(each, 'acts') && (each.permissions.reconcile || isNewcomer(circumstances, each)),
  );
  const controller = plausible[0]?.health.state === 'down' && actor ? actor : plausible[0];
  if (!controller) return undefined;

  const { permissions, confined, health } = controller;
  const peers = plausible.filter((other) => other !== controller && order(controller, other) === 0);
  const busy = has(controller, 'acts', 'denied');
  if (!busy && !confined && peers.some((other) => running.includes(other) || running.includes(controller)))
    return undefined;
  // Do not pick a surviving sibling, nor a newer one that writes under another name and has only the shared RBAC.
  const succeeds =
    isNewcomer(circumstances, controller) &&
    (has(controller, 'catalog', ...IDENTITY) ||
      !isMismatch(inquiry, controller) ||
      !circumstances.candidates.some((other) => other !== controller && isSibling(controller, other)));
  if (!busy && traces.some(({ firm }) => firm) && !succeeds) return undefined;

  // Passing over is a guess, and no reason to start a workload beside one that came after it.
  const newcomers = passedOver.filter(
    (each) => each.health.state === 'running' && isNewcomer(circumstances, each),
  );
  const replaced =
    health.state === 'down' &&
    [...running, ...newcomers].some(
      (other) =>
        !other.confined &&
        (other.permissions.reconcile || has(other, 'catalog', ...IDENTITY)) &&
        other.permissions.update !== 'none' &&
        (isNewcomer(circumstances, other) || ageOf(view, controller) - ageOf(view, other) > ONE_INSTALL) &&
        !isSibling(controller, other),
    );
  // The same operator in another tenant's namespace has the same name, and no business here.
  const stranger = confined && permissions.update === 'none' && !busy;
  // The sidecars of all CSI drivers share their RBAC and their field manager.
  const anyDriver = !(busy && health.state === 'running') && !isOfDriver(view, inquiry, controller.principal);
  const doubtful =
    replaced || stranger || anyDriver || isDoubtful(inquiry, controller) || (peers.length > 0 && !busy);
  const sure =
    has(controller, 'catalog', ...IDENTITY) || (permissions.update === 'specific' && !inquiry.foreign);
  const confidence = doubtful ? 'possible' : sure ? 'confirmed' : 'likely';
  return { controller, confidence, chosen: whyChosen(inquiry, controller, plausible) };
}

/** It is the best there is, and yet fits a mere client or monitor of the type as well. */
function isDoubtful(inquiry: Inquiry, candidate: Candidate): boolean {
  const { permissions, ties, health, principal } = candidate;
  if (has(candidate, 'catalog', 'domain', ...IDENTITY)) return false;
  if (permissions.update === 'none' && !permissions.reconcile)
    return !(has(candidate, 'wants') && principal.leases.length > 0);
  if (ties.size > 0) return false;
  return (
    isMismatch(inquiry, candidate) ||
    (health.state === 'down' && !permissions.reconcile && (!permissions.watch || differs(inquiry, candidate)))
  );
}

/** They have their RBAC from one binding, and so are parts of one install. */
export function isSibling(a: Candidate, b: Candidate): boolean {
  return a.permissions.through.some(({ binding }) =>
    b.permissions.through.some((grant) => grant.binding === binding),
  );
}

/** The candidates that the evidence cannot tell apart, and puts before all others. */
export function likeliestOf({ inquiry, standing }: Circumstances & { standing: Candidate[] }): Candidate[] {
  const order = orderFor(inquiry);
  const [best, ...others] = standing.filter((each) => isPlausible(inquiry, each)).sort(order);
  return best ? [best, ...others.filter((each) => order(best, each) === 0)] : [];
}
