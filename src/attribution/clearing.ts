import { Types } from '../snapshot/types.ts';
import { otherManagersOf } from './activity.ts';
import { hintFor } from './admitted.ts';
import { type Candidate, has } from './candidates.ts';
import { isPlausible } from './choice.ts';
import { isMismatch, otherProjectOf, toolOf } from './identity.ts';
import { hasUnreadLog } from './logs.ts';
import { goesBy, managersOf } from './principals.ts';
import { type Circumstances, cameAfter, hasHadTime, hasRunSince, isNewcomer } from './timeline.ts';
import { isCurrent, type Trace } from './traces.ts';

type Clearing = (
  candidate: Candidate,
  known: Circumstances & { firm: Trace[] },
) => string | false | undefined;

/** These hold even for a workload that is at work on the objects. */
const BUSY_OTHERWISE: Clearing[] = [
  (candidate) => {
    const tool =
      candidate.permissions.update !== 'specific' &&
      !has(candidate, 'catalog', 'manager', 'denied') &&
      toolOf(candidate.principal, has(candidate, 'default-name'));
    return tool && `is ${tool.name}, which removes no finalizers but its own`;
  },
  (candidate, { inquiry, firm }) => {
    if (!inquiry.manager || has(candidate, 'catalog', 'manager', 'default-name', 'domain')) return false;
    const other = otherManagersOf(inquiry).find((name) => goesBy(candidate.principal, name));
    return (
      other &&
      (firm.length > 0 || (inquiry.foreign && candidate.health.state === 'running')) &&
      `added another finalizer, as "${other}", and not this one`
    );
  },
];

/** These go by what it may do, and so hold for a workload of any kind. */
const UNABLE: Clearing[] = [
  ({ confined }, { firm }) => confined && firm.length > 0 && 'covers other namespaces',
  (candidate, known) =>
    candidate.permissions.update === 'none' &&
    !has(candidate, 'denied') &&
    (candidate.ties.size === 0
      ? !candidate.permissions.reconcile && !candidate.confined
      : known.firm.length > 0 && !isNewcomer(known, candidate)) &&
    `has no RBAC to update ${known.inquiry.type.kind} objects`,
];

/** A controller that runs all the time is told from these by what it is, or by the watch that it would hold. */
const IDLE: Clearing[] = [
  (candidate, known) => {
    const { view, inquiry, firm } = known;
    if (cameAfter(known, candidate)) return false;
    const { principal, permissions, health, ties } = candidate;
    if (ties.size > 0 || permissions.reconcile) return false;
    if (firm.length === 0 && (health.state === 'down' || !inquiry.native)) return false;
    const needsControllerRole = permissions.update === 'specific' || maySucceedUnseen(known, candidate);
    const own = otherProjectOf(view, inquiry, principal, needsControllerRole);
    return own && `is the controller of another project, ${own}`;
  },
  (candidate, known) => {
    const { inquiry, firm } = known;
    const { permissions, ties } = candidate;
    if ((permissions.watch && cameAfter(known, candidate)) || maySucceedUnseen(known, candidate))
      return false;
    if (ties.size > 0 || permissions.update !== 'specific' || permissions.reconcile || inquiry.builtIn)
      return false;
    const lesser =
      firm.some(({ account }) => account?.permissions.reconcile) ||
      (!permissions.watch && isMismatch(inquiry, candidate));
    return lesser && 'has only the RBAC of a client of the type';
  },
  (candidate, known) => {
    const { principal } = candidate;
    const added = known.firm.filter((trace) => trace.added);
    if (added.length === 0 || goesBy(principal, known.inquiry.manager) || isNewcomer(known, candidate))
      return false;
    // What is down holds no Lease either, and a controller's role outweighs the name of its program.
    const stopped = candidate.health.state === 'down' && candidate.permissions.reconcile;
    if (stopped || maySucceedUnseen(known, candidate) || has(candidate, 'catalog', 'lease', 'rule', 'denied'))
      return false;
    // No watch would betray a second install on a built-in kind, so there it takes more than a program's name.
    const isPeer = known.inquiry.builtIn && candidate.permissions.reconcile;
    const [own] = isPeer ? principal.leases.flatMap(managersOf) : principal.managers;
    if (own) return `writes as "${own}", and ran beside the one that added the finalizer`;
    const elected =
      !isPeer &&
      // What polls needs no election.
      candidate.permissions.mayWatch &&
      candidate.health.state === 'running' &&
      added.some(({ leases }) => leases.length > 0) &&
      principal.leases.length === 0;
    return elected && 'holds no Lease, and ran beside the one that added the finalizer, which did';
  },
  (candidate, known) => {
    const { permissions, ties } = candidate;
    // On a custom type its watch would show. On a built-in kind, a second install would have the role of the first.
    const wouldShow = known.inquiry.builtIn
      ? known.firm.some(({ account }) => account)
      : permissions.mayWatch;
    return (
      ties.size === 0 &&
      permissions.update === 'wildcard' &&
      wouldShow &&
      !maySucceedUnseen(known, candidate) &&
      ranBeside(known, candidate) &&
      'has broad RBAC only, and was here before the object was, beside the one that has left'
    );
  },
  (candidate, known) => {
    const { permissions, health, ties } = candidate;
    // What may not watch would poll.
    if (!known.watches.only || !permissions.mayWatch) return false;
    if (health.state !== 'running' || !hasHadTime(known, candidate)) return false;
    const plain = permissions.update === 'wildcard' && ties.size === Number(has(candidate, 'default-name'));
    const client =
      permissions.update === 'specific' &&
      !permissions.reconcile &&
      ties.size === 0 &&
      isMismatch(known.inquiry, candidate);
    const sibling =
      known.firm.length > 0 && !isNewcomer(known, candidate) && !has(candidate, 'rule', 'denied', 'lease');
    return (plain || client || sibling) && 'does not watch the type';
  },
];

/** A CronJob holds no watch and no Lease between its runs, and has no log. */
const SCHEDULED: Clearing[] = [
  (candidate, known) => {
    if (candidate.ties.size > 0 || candidate.permissions.reconcile) return false;
    if (ranBeside(known, candidate) && (candidate.permissions.update === 'wildcard' || known.firm.length > 0))
      return 'was here before the object was, beside the controller that has left';
    return (
      !isPlausible(known.inquiry, candidate) &&
      hasRunSince(known, candidate) &&
      'has run to success since the deletion, and left the finalizer'
    );
  },
];

/** It is down, so that no watch or log would show that it has taken over, and it is not plainly a bystander. */
function maySucceedUnseen(
  { view, inquiry }: Circumstances,
  { health, principal, permissions }: Candidate,
): boolean {
  if (health.state !== 'down' || permissions.update === 'none') return false;
  if (permissions.update === 'specific') return permissions.watch || permissions.mayWatch;
  const isGrantedLater = permissions.through.every(({ binding }) =>
    inquiry.objects.some(({ createdAt }) => view.since(binding.createdAt) < view.since(createdAt)),
  );
  return isGrantedLater || !!hintFor(inquiry, principal);
}

function ranBeside(known: Circumstances, candidate: Candidate): boolean {
  return known.traces.some(isCurrent) && !isNewcomer(known, candidate);
}

/** The positive evidence that an existing workload is not the controller. No name is ever that. */
export function whyCleared(candidate: Candidate, circumstances: Circumstances): string | undefined {
  const known = { ...circumstances, firm: circumstances.traces.filter(({ firm }) => firm) };
  // A log that could not be read may show it at work.
  const mayAct =
    has(candidate, 'acts') ||
    (candidate.permissions.update !== 'none' && hasUnreadLog(known.view, candidate.principal));
  const byKind = candidate.principal.workload?.type === Types.cronJob ? SCHEDULED : IDLE;
  for (const clearing of mayAct ? BUSY_OTHERWISE : [...BUSY_OTHERWISE, ...UNABLE, ...byKind]) {
    const reason = clearing(candidate, known);
    if (reason) return reason;
  }
  return undefined;
}
