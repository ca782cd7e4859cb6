import { preferring } from '../model/preferring.ts';
import type { Confidence } from '../model/report.ts';
import { type Candidate, hasTie, type Ruling } from './candidates.ts';
import { type CandidateTie, isFieldManagerMismatch, usesOtherFieldManager } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { usesName } from './principals.ts';
import { belongsToDriver } from './sidecars.ts';
import { ageOf, INSTALL_WINDOW_MS, mayBeSuccessor, type TraceContext } from './timeline.ts';

/** The workload chosen as the controller, with the confidence and the rule that chose it. */
export interface Choice {
  controller: Candidate;
  confidence: Confidence;
  chosen: Ruling;
}

const IDENTITY: CandidateTie[] = ['manager', 'lease', 'rule', 'denied'];

/** Returns true if the evidence is enough to choose this candidate, provided that no other has more. */
export function isPlausible(inquiry: Inquiry, candidate: Candidate): boolean {
  const { update, reconcile, watch, elsewhere } = candidate.permissions;
  if (hasTie(candidate, 'catalog', 'acts', 'wants', 'domain', 'driver-word', ...IDENTITY)) return true;
  if (!inquiry.native) return update === 'specific' && hasTie(candidate, 'default-name') && !inquiry.builtIn;
  if (inquiry.foreign && isFieldManagerMismatch(inquiry, candidate)) return false;
  if (reconcile || elsewhere) return true;
  if (update === 'specific') return !isFieldManagerMismatch(inquiry, candidate);
  return update === 'wildcard' ? hasTie(candidate, 'release') : watch && hasTie(candidate, 'default-name');
}

type Preference = [name: string, reason: string, applies: (each: Candidate, inquiry: Inquiry) => boolean];

/** Tie-breakers, in order. The first one that differs between two plausible candidates decides. */
export const preferences: Preference[] = [
  ['covers-namespace', "covers the object's namespace", ({ otherNamespacesOnly }) => !otherNamespacesOnly],
  [
    'may-update',
    'can update the object, or logs that RBAC denies the update',
    (each) => each.permissions.update !== 'none' || hasTie(each, 'denied'),
  ],
  ['catalog', "matches the catalog's entry for this finalizer", (each) => hasTie(each, 'catalog')],
  [
    'identity',
    "matches the finalizer's field manager, or has a Lease, role or RBAC denial that points to the object",
    (each) => hasTie(each, ...IDENTITY),
  ],
  ['domain', 'manages the API group that the finalizer is named after', (each) => hasTie(each, 'domain')],
  [
    'more-than-wildcard',
    "has a role that lists the type's status subresource, or is working on the object",
    (each, inquiry) => inquiry.native && (each.permissions.namesStatus || isWorkingOnObjects(inquiry, each)),
  ],
  [
    'controller-role',
    "can update the type's status or finalizers subresource",
    ({ permissions }, { native }) => native && permissions.reconcile,
  ],
  ['acts', 'has acted on the object since its deletion', (each) => hasTie(each, 'acts')],
  ['driver-word', 'shares a word with the name of the CSI driver', (each) => hasTie(each, 'driver-word')],
  ['own-rule', 'has an RBAC rule for the API group', ({ permissions }) => permissions.update === 'specific'],
  [
    'default-name',
    'uses the generic field manager name that added the finalizer',
    (each) => hasTie(each, 'default-name'),
  ],
  [
    'names-resource',
    'has an RBAC rule that lists the resource by name',
    ({ permissions }) => permissions.namesResource,
  ],
  ['release', 'was installed with the CRD', (each) => hasTie(each, 'release')],
  [
    'same-program',
    'runs the program that added the finalizer',
    ({ principal }, { manager = '' }) => principal.managers.includes(manager),
  ],
  [
    'same-name',
    "has the same name as the finalizer's field manager",
    (each, { manager, creator }) =>
      hasTie(each, 'manager') && each.principal.workload?.name === (manager ?? creator),
  ],
];

/** Backup tools and policy engines log about objects too, so also require a matching role or name, or an error. */
function isWorkingOnObjects(inquiry: Inquiry, candidate: Candidate): boolean {
  const { principal, permissions, logsError } = candidate;
  return (
    hasTie(candidate, 'acts') &&
    (permissions.reconcile ||
      usesName(principal, inquiry.manager ?? inquiry.creator) ||
      (logsError && !usesOtherFieldManager(inquiry, candidate)))
  );
}

export function candidateOrder(inquiry: Inquiry): (a: Candidate, b: Candidate) => number {
  return preferring<Candidate>(
    ...preferences.map(
      ([, , applies]) =>
        (each: Candidate) =>
          applies(each, inquiry),
    ),
  );
}

function whyChosen(inquiry: Inquiry, controller: Candidate, [first, second]: Candidate[]): Ruling {
  if (controller !== first)
    return { rule: 'took-over', reason: 'is working on the object, and a more likely candidate is down' };
  if (!second) return { rule: 'only-one', reason: 'is the only workload that the evidence points to' };
  const [rule = 'first-of-equals', reason = 'comes first among workloads with the same evidence'] =
    preferences.find(([, , applies]) => applies(controller, inquiry) !== applies(second, inquiry)) ?? [];
  return { rule, reason };
}

/** Chooses the controller. `contenders` are the existing workloads that are neither ruled out nor unlikely. */
export function chooseController(
  circumstances: TraceContext & { candidates: Candidate[] },
  contenders: Candidate[],
  unlikely: Candidate[] = [],
): Choice | undefined {
  const { view, inquiry, traces } = circumstances;
  const order = candidateOrder(inquiry);
  const plausible = contenders.filter((each) => isPlausible(inquiry, each)).sort(order);
  const running = plausible.filter(({ health }) => health.state === 'running');
  // A stopped workload may have been replaced by one that is working on the object.
  const actor = running.find(
    (each) => hasTie(each, 'acts') && (each.permissions.reconcile || mayBeSuccessor(circumstances, each)),
  );
  const controller = plausible[0]?.health.state === 'down' && actor ? actor : plausible[0];
  if (!controller) return undefined;

  const { permissions, otherNamespacesOnly, health } = controller;
  const peers = plausible.filter((other) => other !== controller && order(controller, other) === 0);
  const busy = hasTie(controller, 'acts', 'denied');
  if (
    !busy &&
    !otherNamespacesOnly &&
    peers.some((other) => running.includes(other) || running.includes(controller))
  )
    return undefined;
  // Do not pick a surviving sibling, nor a newer one that writes under another name and has only the shared RBAC.
  const isSuccessor =
    mayBeSuccessor(circumstances, controller) &&
    (hasTie(controller, 'catalog', ...IDENTITY) ||
      !isFieldManagerMismatch(inquiry, controller) ||
      !circumstances.candidates.some((other) => other !== controller && isSibling(controller, other)));
  if (!busy && traces.some(({ firm }) => firm) && !isSuccessor) return undefined;

  // "Unlikely" is only a guess. Do not start an old workload next to a newer one that may have replaced it.
  const newcomers = unlikely.filter(
    (each) => each.health.state === 'running' && mayBeSuccessor(circumstances, each),
  );
  const replaced =
    health.state === 'down' &&
    [...running, ...newcomers].some(
      (other) =>
        !other.otherNamespacesOnly &&
        (other.permissions.reconcile || hasTie(other, 'catalog', ...IDENTITY)) &&
        other.permissions.update !== 'none' &&
        (mayBeSuccessor(circumstances, other) ||
          ageOf(view, controller) - ageOf(view, other) > INSTALL_WINDOW_MS) &&
        !isSibling(controller, other),
    );
  // A copy of the operator in another tenant's namespace has the same name but does not handle this object.
  const isOtherTenant = otherNamespacesOnly && permissions.update === 'none' && !busy;
  // The sidecars of all CSI drivers share their RBAC and their field manager.
  const anyDriver =
    !(busy && health.state === 'running') && !belongsToDriver(view, inquiry, controller.principal);
  const doubtful =
    replaced ||
    isOtherTenant ||
    anyDriver ||
    mayBeOnlyClient(inquiry, controller) ||
    (peers.length > 0 && !busy);
  const sure =
    hasTie(controller, 'catalog', ...IDENTITY) || (permissions.update === 'specific' && !inquiry.foreign);
  const confidence = doubtful ? 'possible' : sure ? 'confirmed' : 'likely';
  return { controller, confidence, chosen: whyChosen(inquiry, controller, plausible) };
}

/** Returns true if the evidence for the candidate would also fit a client or monitor of the type. */
function mayBeOnlyClient(inquiry: Inquiry, candidate: Candidate): boolean {
  const { permissions, ties, health, principal } = candidate;
  if (hasTie(candidate, 'catalog', 'domain', ...IDENTITY)) return false;
  if (permissions.update === 'none' && !permissions.reconcile)
    return !(hasTie(candidate, 'wants') && principal.leases.length > 0);
  if (ties.size > 0) return false;
  return (
    isFieldManagerMismatch(inquiry, candidate) ||
    (health.state === 'down' &&
      !permissions.reconcile &&
      (!permissions.watch || usesOtherFieldManager(inquiry, candidate)))
  );
}

/** Returns true if the candidates get their RBAC from the same binding, and so belong to the same install. */
export function isSibling(a: Candidate, b: Candidate): boolean {
  return a.permissions.through.some(({ binding }) =>
    b.permissions.through.some((grant) => grant.binding === binding),
  );
}

/** Returns the best candidates, among which the evidence cannot choose. */
export function bestCandidatesOf({
  inquiry,
  remaining,
}: TraceContext & { remaining: Candidate[] }): Candidate[] {
  const order = candidateOrder(inquiry);
  const [best, ...others] = remaining.filter((each) => isPlausible(inquiry, each)).sort(order);
  return best ? [best, ...others.filter((each) => order(best, each) === 0)] : [];
}
