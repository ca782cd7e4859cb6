import { type Action, targetOf } from '../../actions/action.ts';
import type { Fix } from '../../actions/fix.ts';
import { byHand } from '../../actions/fix.ts';
import { wake } from '../../actions/workload.ts';
import { leastOf } from '../../model/confidence.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Confidence, Evidence } from '../../model/report.ts';
import { isRead, isWidened, mayEscalate, nameInRule, whyNotGranted } from '../../rbac/escalation.ts';
import { accountOf } from '../../rbac/identity.ts';
import { type AccessDecision, describeAccess, objectOfAccess } from '../../rbac/review.ts';
import type { Access } from '../../snapshot/question.ts';
import { isBuiltInGroup } from '../../snapshot/types.ts';
import { count, listOf, qualifiedName, sentences } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { Hold } from '../subjects.ts';
import { type Gap, gapBehind } from './lasting-fix.ts';

const CERTAINTY: Record<AccessDecision['by'], Confidence> = {
  review: 'confirmed',
  roles: 'likely',
  'some-roles': 'possible',
};

export function deniedPermission(
  hold: Hold,
  access: Access,
  decision: AccessDecision | undefined,
  relevance: Confidence,
  evidence: Evidence[],
  also: Access[] = [],
): Draft {
  const account = accountOf(access.user);
  const who = account ? `ServiceAccount ${qualifiedName(account)}` : `User ${access.user}`;
  const confidence = leastOf(relevance, decision ? CERTAINTY[decision.by] : 'possible');
  const verbs = [access, ...also].map(({ verb }) => verb).join(' or ');
  const what = describeAccess({ ...access, verb: verbs });
  const check: Evidence = !decision
    ? { text: 'No access review could be made to confirm it.', source: 'coverage' }
    : decision.by === 'review'
      ? {
          text: `The API server confirms that it may not ${what}.${decision.reason ? ` ${decision.reason}` : ''}`,
          source: 'access review',
        }
      : { text: `No role that was read lets it ${what}.`, source: 'RBAC' };
  const accesses = [access, ...also];
  const gap = confidence === 'possible' ? undefined : gapBehind(hold, access);
  const temporary = grantFix(hold, accesses, decision, confidence);
  const lasting = gap && lastingFix(hold, access, gap);
  const fixes = lasting
    ? { right: [temporary, lasting], role: [lasting, temporary], many: [lasting] }[gap.extent]
    : [temporary];
  return {
    key: `${access.user}|${gap?.key ?? `${access.verb}|${access.group}|${access.resource}`}`,
    confidence,
    summary: `${who} may not ${what}.`,
    subject: account ? { kind: 'ServiceAccount', ...account } : { kind: 'User', name: access.user },
    part: `its right to ${describeAccess({ ...access, verb: verbs, name: undefined, namespace: undefined })}`,
    evidence: [...evidence, check, ...(gap?.seen ? [{ text: gap.seen, source: 'RBAC' }] : [])],
    fixes,
  };
}

/** A denial is only a claim, so it gets nothing for good for a stranger, and nobody a way to further rights. */
function lastingFix(hold: Hold, access: Access, { fix, rights }: Gap): Fix | undefined {
  if (!actsFor(hold, access.user) || rights.some(mayEscalate)) return undefined;
  // The account that a tenant's object names stays within a namespace.
  if (access.user !== hold.controller?.principal.user && rights.some(({ namespace }) => !namespace))
    return undefined;
  const accesses = rights.map((right) => ({ ...right, user: access.user }));
  const { risk, loses } = harmOf(hold, accesses);
  return {
    ...fix,
    risk,
    loses: loses ?? fix.loses,
    warning: sentences([fix.warning, describeRights(hold, accesses)]),
    effects: [
      { grants: { ...access, name: undefined }, for: hold.object },
      { grants: access, for: hold.object },
      { resumes: hold.object.type, finalizer: hold.finalizer },
    ],
  };
}

/** It is the controller's account, or one that the object names for the controller to act as. */
function actsFor({ object, controller }: Hold, user: string): boolean {
  const account = accountOf(user);
  return (
    user === controller?.principal.user ||
    !!object.body?.references?.some(
      ({ kind, name, namespace = object.namespace }) =>
        /serviceaccount$/i.test(kind ?? '') && name === account?.name && namespace === account.namespace,
    )
  );
}

/** A role may have many rules, so those that stuckctl would not grant come first. */
function describeRights(hold: Hold, accesses: Access[]): string | undefined {
  const graveFirst = new Set([...accesses.filter((each) => isGrave(hold, each)), ...accesses]);
  const rules = groupBy([...graveFirst], (each) => describeAccess({ ...each, verb: '' }));
  const phrases = [...rules].map(([what, alike]) => {
    const verbs = listOf([...new Set(alike.map(({ verb }) => verb))], 8);
    return `${verbs} ${alike[0]?.name || verbs === 'create' ? '' : 'all '}${what}${alike[0]?.namespace ? '' : ' cluster-wide'}`;
  });
  const more = phrases.length > 3 ? `; and more, on ${count(phrases.length - 3, 'other resource')}` : '';
  return phrases.length > 0 ? `That lets it ${phrases.slice(0, 3).join('; ')}${more}.` : undefined;
}

/** A right that stuckctl would not grant may do anything, unless it only reads one object or is any controller's due. */
function isGrave({ view, object, controller }: Hold, access: Access): boolean {
  const isDue =
    access.user === controller?.principal.user &&
    !isBuiltInGroup(access.group) &&
    objectOfAccess(access).type === object.type &&
    ['update', 'patch'].includes(access.verb);
  return !isDue && !(isRead(access) && nameInRule(access)) && !!whyNotGranted(view, object, access);
}

function harmOf(hold: Hold, accesses: Access[]): Pick<Fix, 'risk' | 'loses'> {
  const grave = accesses.filter((each) => isGrave(hold, each));
  if (grave.length === 0) return { risk: 'repair' };
  return {
    risk: 'data-loss',
    loses: `Whatever the controller ${grave.every(isRead) ? 'does with what it reads' : 'changes or deletes with it'}.`,
  };
}

export function grantFix(
  hold: Hold,
  accesses: Access[],
  decision: AccessDecision | undefined,
  confidence: Confidence,
  objection?: string,
): Fix {
  const { view, object, controller } = hold;
  const [access] = accesses;
  const closed = !!access && isWidened(view, access);
  const grants = accesses.map(
    (each): Action => ({
      do: 'grant',
      access: each,
      clusterWide: closed || !each.namespace,
      stuck: targetOf(view, object),
    }),
  );
  // Like objects are reviewed by sample here, and each once more just before its grant.
  const reviewed =
    decision?.by === 'review' ||
    (!hold.sampled &&
      decision?.by === 'roles' &&
      view.memo('reviews', () => Object.keys(view.snapshot.answers.access).length > 0));
  const unlisted = accesses.map((each) => whyNotGranted(view, object, each)).find(Boolean);
  const refusal = [
    // Logs are written by the workload, so they are a claim and not an order.
    accesses.some(({ user }) => user !== controller?.principal.user) &&
      "it is not for the controller's own ServiceAccount",
    unlisted,
    objection,
    confidence === 'possible' && 'it may have nothing to do with this deletion',
    !reviewed && 'no access review has confirmed it',
  ].find(Boolean);
  const warning = closed
    ? `Namespace ${access?.namespace} is terminating and takes no new RoleBinding, so the grant has to be cluster-wide.`
    : undefined;
  if (refusal) {
    return {
      summary: `Grant that permission yourself if you trust the controller with it. stuckctl will not: ${refusal}.`,
      ...harmOf(hold, accesses),
      ...byHand(view, grants),
      warning,
    };
  }
  return {
    summary: 'Grant just that permission until the deletion ends.',
    risk: 'repair',
    actions: [...grants, wake(view, object)],
    warning,
  };
}
