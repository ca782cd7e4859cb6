import { type Action, targetOf } from '../../actions/action.ts';
import type { Fix } from '../../actions/fix.ts';
import { manualFix } from '../../actions/fix.ts';
import { wake } from '../../actions/workload.ts';
import { lowestConfidence } from '../../model/confidence.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Confidence, Evidence } from '../../model/report.ts';
import {
  isRead,
  mayEscalate,
  nameInRule,
  needsClusterWideGrant,
  whyNotGranted,
} from '../../rbac/escalation.ts';
import { accountOf } from '../../rbac/identity.ts';
import { type AccessDecision, describeAccess, objectOfAccess } from '../../rbac/review.ts';
import type { Access } from '../../snapshot/question.ts';
import { isBuiltInGroup } from '../../snapshot/types.ts';
import { count, listOf, qualifiedName, sentences } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { PendingFinalizer } from '../subjects.ts';
import { explainDenial, type MissingPermission } from './permanent-fix.ts';

const CERTAINTY: Record<AccessDecision['by'], Confidence> = {
  review: 'confirmed',
  roles: 'likely',
  'some-roles': 'possible',
};

export function deniedPermission(
  pending: PendingFinalizer,
  access: Access,
  decision: AccessDecision | undefined,
  relevance: Confidence,
  evidence: Evidence[],
  also: Access[] = [],
): Draft {
  const account = accountOf(access.user);
  const who = account ? `ServiceAccount ${qualifiedName(account)}` : `User ${access.user}`;
  const confidence = lowestConfidence(relevance, decision ? CERTAINTY[decision.by] : 'possible');
  const verbs = [access, ...also].map(({ verb }) => verb).join(' or ');
  const what = describeAccess({ ...access, verb: verbs });
  const check: Evidence = !decision
    ? { text: 'The denial could not be confirmed with an access review.', source: 'coverage' }
    : decision.by === 'review'
      ? {
          text: `The API server confirms that the ${account ? 'ServiceAccount' : 'user'} cannot ${what}.${decision.reason ? ` ${decision.reason}` : ''}`,
          source: 'access review',
        }
      : { text: `No role was found that allows ${who} to ${what}.`, source: 'RBAC' };
  const accesses = [access, ...also];
  const gap = confidence === 'possible' ? undefined : explainDenial(pending, access);
  const temporary = grantFix(pending, accesses, decision, confidence);
  const permanent = gap && permanentFix(pending, access, gap);
  const fixes = permanent
    ? { right: [temporary, permanent], role: [permanent, temporary], many: [permanent] }[gap.extent]
    : [temporary];
  return {
    key: `${access.user}|${gap?.key ?? `${access.verb}|${access.group}|${access.resource}`}`,
    confidence,
    summary: `${who} ${decision && decision.by !== 'some-roles' ? 'cannot' : 'may lack permission to'} ${what}.`,
    subject: account ? { kind: 'ServiceAccount', ...account } : { kind: 'User', name: access.user },
    part: `the permission to ${describeAccess({ ...access, verb: verbs, name: undefined, namespace: undefined })}`,
    evidence: [...evidence, check, ...(gap?.seen ? [{ text: gap.seen, source: 'RBAC' }] : [])],
    fixes,
  };
}

/** A denial can be forged, so never suggest a permanent grant to an unrelated user, or one that allows escalation. */
function permanentFix(
  pending: PendingFinalizer,
  access: Access,
  { fix, rights }: MissingPermission,
): Fix | undefined {
  if (!actsFor(pending, access.user) || rights.some(mayEscalate)) return undefined;
  // A ServiceAccount that a tenant's object names must not get cluster-wide permissions.
  if (access.user !== pending.controller?.principal.user && rights.some(({ namespace }) => !namespace))
    return undefined;
  const accesses = rights.map((right) => ({ ...right, user: access.user }));
  const { risk, loses } = grantRiskOf(pending, accesses);
  return {
    ...fix,
    risk,
    loses: loses ?? fix.loses,
    warning: sentences([fix.warning, describePermissions(pending, accesses)]),
    effects: [
      { grants: { ...access, name: undefined }, for: pending.object },
      { grants: access, for: pending.object },
      { resumes: pending.object.type, finalizer: pending.finalizer },
    ],
  };
}

/** Returns true if the user is the controller's ServiceAccount, or one that the object tells it to impersonate. */
function actsFor({ object, controller }: PendingFinalizer, user: string): boolean {
  const account = accountOf(user);
  return (
    user === controller?.principal.user ||
    !!object.body?.references?.some(
      ({ kind, name, namespace = object.namespace }) =>
        /serviceaccount$/i.test(kind ?? '') && name === account?.name && namespace === account.namespace,
    )
  );
}

/** Describes the permissions. A role may have many, so those that stuckctl would not grant come first. */
function describePermissions(pending: PendingFinalizer, accesses: Access[]): string | undefined {
  const riskyFirst = new Set([...accesses.filter((each) => isRiskyGrant(pending, each)), ...accesses]);
  const rules = groupBy([...riskyFirst], (each) => describeAccess({ ...each, verb: '' }));
  const phrases = [...rules].map(([what, alike]) => {
    const verbs = listOf([...new Set(alike.map(({ verb }) => verb))], 8);
    return `${verbs} ${alike[0]?.name || verbs === 'create' ? '' : 'all '}${what}${alike[0]?.namespace ? '' : ' cluster-wide'}`;
  });
  const more = phrases.length > 3 ? `; and more, on ${count(phrases.length - 3, 'other resource')}` : '';
  return phrases.length > 0
    ? `This allows the ServiceAccount to ${phrases.slice(0, 3).join('; ')}${more}.`
    : undefined;
}

/** Returns true if stuckctl would not grant this, unless it reads one object or updates the stuck type. */
function isRiskyGrant({ view, object, controller }: PendingFinalizer, access: Access): boolean {
  const updatesOwnType =
    access.user === controller?.principal.user &&
    !isBuiltInGroup(access.group) &&
    objectOfAccess(access).type === object.type &&
    ['update', 'patch'].includes(access.verb);
  return !updatesOwnType && !(isRead(access) && nameInRule(access)) && !!whyNotGranted(view, object, access);
}

function grantRiskOf(pending: PendingFinalizer, accesses: Access[]): Pick<Fix, 'risk' | 'loses'> {
  const risky = accesses.filter((each) => isRiskyGrant(pending, each));
  if (risky.length === 0) return { risk: 'repair' };
  return {
    risk: 'data-loss',
    loses: `The controller could ${risky.every(isRead) ? 'read and use other objects' : 'change or delete objects'} with this permission.`,
  };
}

export function grantFix(
  pending: PendingFinalizer,
  accesses: Access[],
  decision: AccessDecision | undefined,
  confidence: Confidence,
  objection?: string,
): Fix {
  const { view, object, controller } = pending;
  const [access] = accesses;
  const needsClusterWide = !!access && needsClusterWideGrant(view, access);
  const grants = accesses.map(
    (each): Action => ({
      do: 'grant',
      access: each,
      clusterWide: needsClusterWide || !each.namespace,
      stuck: targetOf(view, object),
    }),
  );
  // Only a sample of similar objects is reviewed here. Each is reviewed again just before its grant.
  const reviewed =
    decision?.by === 'review' ||
    (!pending.sampled &&
      decision?.by === 'roles' &&
      view.memo('reviews', () => Object.keys(view.snapshot.answers.access).length > 0));
  const unlisted = accesses.map((each) => whyNotGranted(view, object, each)).find(Boolean);
  const refusal = [
    // The workload writes its own logs, so do not trust them to choose who gets a grant.
    accesses.some(({ user }) => user !== controller?.principal.user) &&
      "it is not for the controller's own ServiceAccount",
    unlisted,
    objection,
    confidence === 'possible' && 'it may be unrelated to this deletion',
    !reviewed && 'no access review confirmed the denial',
  ].find(Boolean);
  const warning = needsClusterWide
    ? `The grant must be cluster-wide, because the terminating namespace ${access?.namespace} accepts no new RoleBinding.`
    : undefined;
  if (refusal) {
    return {
      summary: `Grant the missing permission yourself if you trust the controller. stuckctl will not: ${refusal}.`,
      ...grantRiskOf(pending, accesses),
      ...manualFix(view, grants),
      warning,
    };
  }
  return {
    summary: 'Grant only the missing permission until the deletion ends.',
    risk: 'repair',
    actions: [...grants, wake(view, object)],
    warning,
  };
}
