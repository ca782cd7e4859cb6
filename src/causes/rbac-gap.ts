import type { Candidate } from '../attribution/candidates.ts';
import type { Outage } from '../attribution/health.ts';
import { logsOf } from '../attribution/logs.ts';
import { denialsIn } from '../messages/denial.ts';
import { asEvidence, isSinceDeletion } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { review } from '../rbac/review.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import { forceFinalizer, restartController, showLogs } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { accountGone } from './rbac-gap/account-gone.ts';
import { deniedPermission } from './rbac-gap/denied-permission.ts';
import { quotedDenials } from './rbac-gap/quoted-denials.ts';
import type { Hold } from './subjects.ts';

/** A controller that cannot sign in or list its type crashes, and then that is the root cause. */
const CAUSED_BY_GAPS: Outage[] = ['crashing', 'no-pods', 'dead-leader'];

export const rbacGap = defineCause({
  code: 'rbac-gap',
  title: 'Controller lacks a permission',
  rules: {
    behindCrash: {
      examines: 'operator',
      role: 'decides',
      find: (hold) =>
        hold.controller?.health.state === 'down' &&
        CAUSED_BY_GAPS.includes(hold.controller.health.outage) &&
        rbacGaps(hold),
    },
    denied: {
      examines: 'operator',
      role: 'beside',
      find: (hold) => hold.attribution.state !== 'missing' && rbacGaps(hold),
    },
    suspected: { examines: 'operator', role: 'guess', find: suspectedRbacGap },
  },
  traits: { stopsController: true },
  article: {
    title: 'Its controller is denied something',
    meaning:
      'The controller runs, but may not remove the finalizer or perform a step of its cleanup, or its ServiceAccount is gone. Removing a finalizer takes patch or update on the resource itself; a rule for its finalizers subresource is not enough.',
    confirm: [
      {
        text: 'Search its log for "forbidden" and "Unauthorized". A denial names the verb and resource, which may be another one than is stuck.',
        commands: [showLogs],
      },
      {
        text: 'Ask the API server, and check that the ServiceAccount exists: the answer can be yes for a deleted one.',
        commands: [
          'kubectl auth can-i VERB TYPE -n NAMESPACE --as=system:serviceaccount:CONTROLLER_NAMESPACE:ACCOUNT',
          'kubectl get serviceaccount ACCOUNT -n CONTROLLER_NAMESPACE',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Grant the missing permission, and delete the grant once the object is gone. No RoleBinding can be created in a terminating namespace; a ClusterRoleBinding can, but applies everywhere. With `--yes`, stuckctl grants only if `--allow-grants` is given too.',
        commands: [
          'kubectl create clusterrole GRANT --verb=VERB --resource=TYPE',
          'kubectl create rolebinding GRANT -n NAMESPACE --clusterrole=GRANT --serviceaccount=CONTROLLER_NAMESPACE:ACCOUNT',
        ],
      },
      {
        risk: 'repair',
        text: 'Recreate a deleted ServiceAccount, then restart the controller, because its old token stays invalid.',
        commands: ['kubectl create serviceaccount ACCOUNT -n CONTROLLER_NAMESPACE', restartController],
      },
      forceFinalizer,
    ],
  },
});

function rbacGaps(hold: Hold): Draft[] {
  const { controller } = hold;
  const account = controller && accountGone(hold, controller);
  if (account) return [account];
  const findings = quotedDenials(hold);
  const { group, resource } = splitTypeKey(hold.object.type);
  const covered = findings.some(
    ({ access }) =>
      access.group === group && access.resource === resource && ['update', 'patch'].includes(access.verb),
  );
  return [
    ...findings.map(({ finding }) => finding),
    ...(controller && !covered ? finalizerUpdateDenied(hold, controller) : []),
  ];
}

/** A denied list of some other type may be harmless, or may keep the controller from starting at all. */
function suspectedRbacGap(hold: Hold): Draft | undefined {
  const { view, controller } = hold;
  for (const line of controller ? logsOf(view, controller.principal) : []) {
    if (!speaksOf('informer', line.text) || !isSinceDeletion(line, hold.object)) continue;
    const access = denialsIn(line.text).find(({ user }) => user === controller?.principal.user);
    const decision = access && review(view, access, hold.sampled);
    if (decision && !decision.allowed)
      return deniedPermission(hold, access, decision, 'possible', [asEvidence(view, line)]);
  }
  return undefined;
}

/** A controller may use either verb, so only the lack of both is a certain gap. */
function finalizerUpdateDenied(hold: Hold, { principal }: Candidate): Draft[] {
  const { view, object, finalizer, sampled, attribution } = hold;
  const { group, resource } = splitTypeKey(object.type);
  const inSpec = specFinalizersOf(object).includes(finalizer);
  const base = {
    user: principal.user,
    group,
    resource: inSpec ? `${resource}/finalize` : resource,
    namespace: object.namespace,
    name: object.name,
  };
  const accesses = (inSpec ? ['update'] : ['update', 'patch']).map((verb) => ({ ...base, verb }));
  const decisions = accesses.map((access) => review(view, access, sampled));
  const [access, decision] = [accesses[0], decisions[0]];
  if (!access || !decision || decisions.some((each) => !each || each.allowed)) return [];
  return [
    deniedPermission(
      hold,
      access,
      decision,
      attribution.state === 'present' ? attribution.confidence : 'possible',
      attribution.evidence,
      accesses.slice(1),
    ),
  ];
}
