import { Types } from '../snapshot/types.ts';
import { otherFinalizerManagers } from './activity.ts';
import { hintFor } from './candidate-search.ts';
import { type Candidate, hasTie, type Ruling } from './candidates.ts';
import { isPlausible } from './choice.ts';
import { isFieldManagerMismatch, otherProjectOf, toolOf } from './identity.ts';
import { hasUnreadLog } from './logs.ts';
import { leaseManagersOf, usesName } from './principals.ts';
import { cameAfter, hasHadTimeToWatch, hasRunSince, mayBeSuccessor, type TraceContext } from './timeline.ts';
import { ranWhileObjectsExisted, type Trace } from './traces.ts';

/** Decides which rules may rule out a workload. `busy`: its log mentions the objects or could not be read. */
type Situation = 'busy' | 'cronjob' | 'may-succeed-unseen' | 'quiet';

interface RuleOutRule {
  name: string;
  appliesTo: Situation[];
  because: (candidate: Candidate, known: TraceContext & { firm: Trace[] }) => string | false | undefined;
}

const NOT_BUSY: Situation[] = ['cronjob', 'may-succeed-unseen', 'quiet'];

/** Rules that show that an existing workload is not the controller. A workload's name is never enough. */
export const ruleOutRules: RuleOutRule[] = [
  {
    name: 'general-tool',
    appliesTo: ['busy', ...NOT_BUSY],
    because: (candidate) => {
      if (candidate.permissions.update === 'specific' || hasTie(candidate, 'catalog', 'manager', 'denied'))
        return false;
      const tool = toolOf(candidate.principal, hasTie(candidate, 'default-name'));
      return tool && `is ${tool.name}, which removes only its own finalizers`;
    },
  },
  {
    name: 'added-another',
    appliesTo: ['busy', ...NOT_BUSY],
    because: (candidate, { inquiry, firm }) => {
      if (!inquiry.manager || hasTie(candidate, 'catalog', 'manager', 'default-name', 'domain')) return false;
      const other = otherFinalizerManagers(inquiry).find((name) => usesName(candidate.principal, name));
      return (
        other &&
        (firm.length > 0 || (inquiry.foreign && candidate.health.state === 'running')) &&
        `added a different finalizer, as field manager "${other}"`
      );
    },
  },
  {
    name: 'other-namespaces',
    appliesTo: NOT_BUSY,
    because: ({ otherNamespacesOnly }, { firm }) =>
      otherNamespacesOnly && firm.length > 0 && 'covers only other namespaces',
  },
  {
    name: 'no-rbac',
    appliesTo: NOT_BUSY,
    because: (candidate, known) =>
      candidate.permissions.update === 'none' &&
      !hasTie(candidate, 'denied') &&
      (candidate.ties.size === 0
        ? !candidate.permissions.reconcile && !candidate.otherNamespacesOnly
        : known.firm.length > 0 && !mayBeSuccessor(known, candidate)) &&
      `has no RBAC to update ${known.inquiry.type.kind} objects`,
  },
  {
    name: 'other-project-rbac',
    appliesTo: ['quiet'],
    because: (candidate, known) =>
      candidate.permissions.update !== 'specific' && otherProjectReason(candidate, known, false),
  },
  {
    name: 'other-project-controller',
    appliesTo: ['may-succeed-unseen', 'quiet'],
    because: (candidate, known) => otherProjectReason(candidate, known, true),
  },
  {
    name: 'client-rbac',
    appliesTo: ['quiet'],
    because: (candidate, known) => {
      const { inquiry, firm } = known;
      const { permissions, ties } = candidate;
      if (permissions.watch && cameAfter(known, candidate)) return false;
      if (ties.size > 0 || permissions.update !== 'specific' || permissions.reconcile || inquiry.builtIn)
        return false;
      const lesser =
        firm.some(({ account }) => account?.permissions.reconcile) ||
        (!permissions.watch && isFieldManagerMismatch(inquiry, candidate));
      return lesser && "has a client's RBAC for the type, not a controller's";
    },
  },
  {
    name: 'ran-beside-unlike',
    appliesTo: ['quiet'],
    because: (candidate, known) => {
      const { principal, permissions, health } = candidate;
      const added = known.firm.filter((trace) => trace.added);
      if (
        added.length === 0 ||
        usesName(principal, known.inquiry.manager) ||
        mayBeSuccessor(known, candidate)
      )
        return false;
      // A stopped workload renews no Lease either, and a controller's RBAC counts for more than a program name.
      const stopped = health.state === 'down' && permissions.reconcile;
      if (stopped || hasTie(candidate, 'catalog', 'lease', 'rule', 'denied')) return false;
      // Watch counts cannot reveal a second install on a built-in kind, so a program name is not enough there.
      const isPeer = known.inquiry.builtIn && permissions.reconcile;
      const [own] = isPeer ? principal.leases.flatMap(leaseManagersOf) : principal.managers;
      if (own) return `writes as "${own}", and ran alongside the controller that added the finalizer`;
      const elected =
        !isPeer &&
        // A controller that polls needs no leader election.
        permissions.mayWatch &&
        health.state === 'running' &&
        added.some(({ leases }) => leases.length > 0) &&
        principal.leases.length === 0;
      return elected && 'holds no Lease, and ran alongside the Lease holder that added the finalizer';
    },
  },
  {
    name: 'ran-beside-wildcard',
    appliesTo: ['quiet'],
    because: (candidate, known) =>
      candidate.ties.size === 0 &&
      candidate.permissions.update === 'wildcard' &&
      // On a custom type, its watch would be counted. On a built-in kind, a second install would reuse the first role.
      (known.inquiry.builtIn ? known.firm.some(({ account }) => account) : candidate.permissions.mayWatch) &&
      ranBeside(known, candidate) &&
      'has only wildcard RBAC, predates the object, and ran alongside the deleted controller',
  },
  {
    name: 'no-watch',
    appliesTo: ['quiet'],
    because: (candidate, known) => {
      const { permissions, health, ties } = candidate;
      // A workload that is not allowed to watch would poll instead.
      if (!known.watches.only || !permissions.mayWatch) return false;
      if (health.state !== 'running' || !hasHadTimeToWatch(known, candidate)) return false;
      const plain =
        permissions.update === 'wildcard' && ties.size === Number(hasTie(candidate, 'default-name'));
      const client =
        permissions.update === 'specific' &&
        !permissions.reconcile &&
        ties.size === 0 &&
        isFieldManagerMismatch(known.inquiry, candidate);
      const sibling =
        known.firm.length > 0 &&
        !mayBeSuccessor(known, candidate) &&
        !hasTie(candidate, 'rule', 'denied', 'lease');
      return (plain || client || sibling) && 'does not watch the type';
    },
  },
  {
    name: 'cronjob-ran-beside',
    appliesTo: ['cronjob'],
    because: (candidate, known) =>
      hasNoTies(candidate) &&
      ranBeside(known, candidate) &&
      (candidate.permissions.update === 'wildcard' || known.firm.length > 0) &&
      'predates the object, and ran alongside the deleted controller',
  },
  {
    name: 'cronjob-ran-since',
    appliesTo: ['cronjob'],
    because: (candidate, known) =>
      hasNoTies(candidate) &&
      !isPlausible(known.inquiry, candidate) &&
      hasRunSince(known, candidate) &&
      'has completed a run since the deletion without removing the finalizer',
  },
];

const hasNoTies = ({ ties, permissions }: Candidate): boolean => ties.size === 0 && !permissions.reconcile;

function otherProjectReason(
  candidate: Candidate,
  known: TraceContext & { firm: Trace[] },
  byControllerRole: boolean,
): string | undefined {
  const { view, inquiry, firm } = known;
  if (cameAfter(known, candidate) || !hasNoTies(candidate)) return undefined;
  if (firm.length === 0 && (candidate.health.state === 'down' || !inquiry.native)) return undefined;
  const own = otherProjectOf(view, inquiry, candidate.principal, byControllerRole);
  return own && `is the controller of another project, ${own}`;
}

function ranBeside(known: TraceContext, candidate: Candidate): boolean {
  return known.traces.some(ranWhileObjectsExisted) && !mayBeSuccessor(known, candidate);
}

/** Returns true if a stopped workload could be the controller's successor, which no watch or log would show. */
function mayBeStoppedSuccessor(
  { view, inquiry }: TraceContext,
  { health, principal, permissions }: Candidate,
): boolean {
  if (health.state !== 'down' || permissions.update === 'none') return false;
  if (permissions.update === 'specific') return permissions.watch || permissions.mayWatch;
  const isGrantedLater = permissions.through.every(({ binding }) =>
    inquiry.objects.some(({ createdAt }) => view.since(binding.createdAt) < view.since(createdAt)),
  );
  return isGrantedLater || !!hintFor(inquiry, principal);
}

function situationOf(known: TraceContext, candidate: Candidate): Situation {
  const { principal, permissions } = candidate;
  if (hasTie(candidate, 'acts', 'mentions')) return 'busy';
  if (permissions.update !== 'none' && hasUnreadLog(known.view, principal)) return 'busy';
  // Between runs, a CronJob has no watch, no Lease and no log.
  if (principal.workload?.type === Types.cronJob) return 'cronjob';
  return mayBeStoppedSuccessor(known, candidate) ? 'may-succeed-unseen' : 'quiet';
}

export function whyRuledOut(candidate: Candidate, circumstances: TraceContext): Ruling | undefined {
  const known = { ...circumstances, firm: circumstances.traces.filter(({ firm }) => firm) };
  const situation = situationOf(known, candidate);
  for (const { name, appliesTo, because } of ruleOutRules) {
    const reason = appliesTo.includes(situation) && because(candidate, known);
    if (reason) return { rule: name, reason };
  }
  return undefined;
}
