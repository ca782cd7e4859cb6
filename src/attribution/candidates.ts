import { isAbout } from '../messages/about.ts';
import { denialsIn } from '../messages/denial.ts';
import { isSinceDeletion, type Statement } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { groupBy } from '../model/group-by.ts';
import { background, type Evidence } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import type { QuestionOf } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import type { ObjectActivity } from './activity.ts';
import { fallbackPrincipalsFor, hintFor, principalsFor, watchedNamespacesOf } from './candidate-search.ts';
import { type Health, healthOf } from './health.ts';
import { type CandidateTie, type Ties, tiesOf, toolOf, usesOtherFieldManager } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { logsForSearch, logsNaming, logsOf } from './logs.ts';
import { isDistinctive } from './names.ts';
import { type Permissions, permissionsOf } from './permissions.ts';
import { type Principal, serviceAccountPods, usesName } from './principals.ts';
import type { Search } from './search.ts';

/** A workload or ServiceAccount that may handle a finalizer. */
export interface Candidate {
  principal: Principal;
  permissions: Permissions;
  health: Health;
  ties: Ties;
  /** True if RBAC or configuration limits the candidate to other namespaces. */
  otherNamespacesOnly: boolean;
  /** True if the candidate has logged an error about one of the objects since their deletion. */
  logsError: boolean;
  /** The evidence that this candidate is the controller. */
  evidence: Evidence[];
}

/** A named rule's conclusion about a candidate. `reason` is a predicate, such as "has no RBAC". */
export interface Ruling {
  rule: string;
  reason: string;
}

/** The limit on workloads whose logs are read when only wildcard RBAC or a hint points to them. */
const MAX_WEAK_CANDIDATES = 20;
export function hasTie({ ties }: Pick<Candidate, 'ties'>, ...any: CandidateTie[]): boolean {
  return any.some((tie) => ties.has(tie));
}

export function candidatesFor(
  view: View,
  inquiry: Inquiry,
  acts: ObjectActivity[],
  search: Search,
): Candidate[] {
  const toCandidate = (facts: Facts, readLog = true): Candidate =>
    buildCandidate(view, inquiry, acts, search, facts, readLog);
  const admitted = principalsFor(view, inquiry, search)
    .map((principal) => factsOf(view, inquiry, principal))
    .filter(
      ({ permissions: { through, reconcile, elsewhere }, ties }) =>
        through.length > 0 || reconcile || elsewhere || ties.size > 0,
    );
  const isWeakCandidate = ({ permissions, ties }: Facts): boolean =>
    ties.size === 0 && (inquiry.builtIn || permissions.update === 'wildcard');
  const weakCandidates = byHint(
    inquiry,
    admitted.filter((each) => isWeakCandidate(each) && each.permissions.update !== 'none'),
  );
  const read = search.take('workloads', weakCandidates, MAX_WEAK_CANDIDATES).length;
  const observed = [
    ...admitted.filter((each) => !isWeakCandidate(each)).map((each) => toCandidate(each)),
    ...weakCandidates.map((each, index) => toCandidate(each, index < read)),
  ];
  if (
    observed.some(
      ({ permissions, health, ties }) =>
        permissions.update === 'specific' && health.state !== 'gone' && (!inquiry.builtIn || ties.size > 0),
    )
  )
    return observed;

  // A controller that has lost its binding can be recognized only from its log.
  // If an unused ServiceAccount has RBAC for the type, read other workloads' logs only when a hint points to them.
  const hasUnusedAccount = observed.some(({ permissions }) => permissions.update === 'specific');
  const known = new Set(observed.map(({ principal }) => principal));
  const suspects = fallbackPrincipalsFor(view, inquiry);
  const hinted = view.memo(`hinted|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () =>
    suspects.filter((principal) => hintFor(inquiry, principal)),
  );
  const unbound = search
    .take('workloads', hasUnusedAccount ? hinted : suspects, MAX_WEAK_CANDIDATES)
    .flatMap((principal) => (known.has(principal) ? [] : toCandidate(factsOf(view, inquiry, principal))));
  return [...observed, ...unbound.filter((each) => hasTie(each, 'denied', 'wants'))];
}

type Facts = Pick<Candidate, 'principal' | 'permissions' | 'ties'>;

function factsOf(view: View, inquiry: Inquiry, principal: Principal): Facts {
  const permissions = permissionsOf(grantsOf(view, principal.user), inquiry);
  return { principal, permissions, ties: tiesOf(view, inquiry, { principal, permissions }) };
}

function byHint<T extends { principal: Principal }>(inquiry: Inquiry, items: T[]): T[] {
  const hinted = groupBy(items, ({ principal }) => hintFor(inquiry, principal) !== undefined);
  return [...(hinted.get(true) ?? []), ...(hinted.get(false) ?? [])];
}

/** Completes a candidate with the facts that require reading its pods and logs. */
function buildCandidate(
  view: View,
  inquiry: Inquiry,
  acts: ObjectActivity[],
  search: Search,
  facts: Facts,
  readLog: boolean,
): Candidate {
  const { principal, permissions, ties } = facts;
  const { kind } = inquiry.type;
  const health = healthOf(view, principal);
  search.need('pods', serviceAccountPods(view, principal.account).coverage);
  // Skip the log of a general tool: the tool is ruled out whatever it logs.
  const isTool = permissions.update === 'wildcard' && ties.size === 0 && toolOf(principal);
  const logs =
    readLog && !isTool ? logsForSearch(view, principal, search, permissions.update !== 'none') : undefined;
  const lines = logs && permissions.update !== 'none' ? linesNaming(view, inquiry, principal, logs) : [];
  const own = lines.filter(({ line, object }) => isAbout(view, line, object)).map(({ line }) => line);
  if (permissions.update === 'none') {
    const denialOf = (...verbs: string[]): Statement | undefined =>
      logs && logsOf(view, principal, logs).find((line) => isDeniedType(inquiry, principal, line, verbs));
    const write = denialOf('update', 'patch');
    const denial =
      write ??
      (inquiry.builtIn || (ties.size === 0 && usesOtherFieldManager(inquiry, facts))
        ? undefined
        : denialOf('list', 'watch'));
    const tie = write || ties.size > 0 || permissions.reconcile ? 'denied' : 'wants';
    if (denial)
      ties.set(tie, { text: `The workload keeps trying to access ${kind} objects.`, source: denial.source });
  } else if (health.state !== 'gone') {
    const [line] = own;
    const act = acts.find(
      ({ by, certain }) => certain && isDistinctive(by) && by !== inquiry.manager && usesName(principal, by),
    );
    const sign = line
      ? { text: "The workload's log mentions these objects after their deletion.", source: line.source }
      : act?.evidence;
    if (sign) ties.set('acts', sign);
    else if (lines[0])
      ties.set('mentions', {
        text: "The workload's log mentions these objects only in lines about other objects.",
        source: lines[0].line.source,
      });
  }
  const [grant] = permissions.update === 'specific' ? permissions.through : [];
  const capability = grant && {
    text: `ServiceAccount ${qualifiedName(principal.account)} has RBAC to update ${kind} objects.`,
    source: view.label(grant.binding),
  };
  return {
    ...facts,
    health,
    logsError: own.some(({ error }) => error),
    otherNamespacesOnly: coversOtherNamespacesOnly(inquiry, facts),
    evidence: [...(capability ? [capability] : []), ...ties.values()].map(background),
  };
}

function linesNaming(
  view: View,
  { objects }: Inquiry,
  principal: Principal,
  logs: QuestionOf<'logs'>[],
): { line: Statement; object: KubeObject }[] {
  if (logsOf(view, principal, logs).length === 0) return [];
  return objects.flatMap((object) =>
    logsNaming(view, principal, object, logs)
      .filter((line) => isSinceDeletion(line, object) && !matchesTopic('complaint', line.text))
      .map((line) => ({ line, object })),
  );
}

function isDeniedType(
  { type, objects }: Inquiry,
  { user }: Principal,
  { text }: Statement,
  verbs: string[],
): boolean {
  return denialsIn(text).some(
    (denial) =>
      denial.user === user &&
      denial.group === type.group &&
      denial.resource === type.resource &&
      verbs.includes(denial.verb) &&
      (!denial.name || objects.some(({ name }) => name === denial.name)),
  );
}

function coversOtherNamespacesOnly({ namespace }: Inquiry, { principal, permissions }: Facts): boolean {
  if (!namespace) return false;
  const watched = watchedNamespacesOf(principal);
  return (
    (permissions.elsewhere && permissions.update === 'none') ||
    (watched.length > 0 && !watched.includes(namespace))
  );
}
