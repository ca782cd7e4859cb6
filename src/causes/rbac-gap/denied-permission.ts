import { type Action, targetOf } from '../../actions/action.ts';
import type { Fix } from '../../actions/fix.ts';
import { byHand } from '../../actions/fix.ts';
import { wake } from '../../actions/workload.ts';
import { leastOf } from '../../model/confidence.ts';
import type { Confidence, Evidence } from '../../model/report.ts';
import { isRead, isWidened, whyNotGranted } from '../../rbac/escalation.ts';
import { accountOf } from '../../rbac/identity.ts';
import { type AccessDecision, describeAccess } from '../../rbac/review.ts';
import type { Access } from '../../snapshot/question.ts';
import { qualifiedName, sentences } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { Hold } from '../subjects.ts';
import { gapBehind } from './lasting-fix.ts';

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
  const lasting: Fix[] = gap
    ? [
        {
          ...harmOf(hold, accesses),
          ...gap.fix,
          // A log is only a claim, and what stuckctl would not grant for a while needs more thought for good.
          warning: sentences([
            gap.fix.warning,
            temporary.actions ? undefined : 'Do this only if you trust it with those rights.',
          ]),
          effects: [
            { grants: access, for: hold.object },
            { resumes: hold.object.type, finalizer: hold.finalizer },
          ],
        },
      ]
    : [];
  const fixes = { right: [temporary, ...lasting], role: [...lasting, temporary], many: lasting };
  return {
    key: `${access.user}|${gap?.key ?? `${access.verb}|${access.group}|${access.resource}`}`,
    confidence,
    summary: `${who} may not ${what}.`,
    subject: account ? { kind: 'ServiceAccount', ...account } : { kind: 'User', name: access.user },
    part: `its right to ${describeAccess({ ...access, verb: verbs, name: undefined, namespace: undefined })}`,
    evidence: [...evidence, check, ...(gap?.seen ? [{ text: gap.seen, source: 'RBAC' }] : [])],
    fixes: fixes[gap?.extent ?? 'right'],
  };
}

/** A write that stuckctl would not grant may do anything. */
function harmOf({ view, object }: Hold, accesses: Access[]): Pick<Fix, 'risk' | 'loses'> {
  return accesses.some((each) => !isRead(each) && whyNotGranted(view, object, each))
    ? { risk: 'data-loss', loses: 'Whatever the controller changes or deletes with it.' }
    : { risk: 'repair' };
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
