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

/** Outages that a missing permission can cause: a controller crashes if it cannot authenticate or list its type. */
const CAUSED_BY_GAPS: Outage[] = ['crashing', 'no-pods', 'dead-leader'];

export const rbacGap = defineCause({
  code: 'rbac-gap',
  title: 'Controller lacks a permission',
  possibleTitle: 'Controller may lack a permission',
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
    title: 'The controller lacks an RBAC permission',
    meaning:
      'The controller is not allowed to clean up or remove the finalizer, or its ServiceAccount was deleted. Removing a finalizer needs patch or update on the resource itself, not its finalizers subresource.',
    confirm: [
      {
        text: 'Search the controller\'s log for "forbidden" and "Unauthorized". The denied resource may differ from the stuck one.',
        commands: [showLogs],
      },
      {
        text: 'Ask the API server. Also check that the ServiceAccount exists, because the answer can be yes for a deleted one. A terminating namespace accepts no RoleBinding, so a grant there needs a ClusterRoleBinding, which applies everywhere.',
        commands: [
          'kubectl auth can-i VERB TYPE -n NAMESPACE --as=system:serviceaccount:CONTROLLER_NAMESPACE:ACCOUNT',
          'kubectl get serviceaccount ACCOUNT -n CONTROLLER_NAMESPACE',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Grant the missing permission until the object is deleted. With `--yes`, stuckctl also needs `--allow-grants`.',
        commands: [
          'kubectl create clusterrole GRANT --verb=VERB --resource=TYPE',
          'kubectl create rolebinding GRANT -n NAMESPACE --clusterrole=GRANT --serviceaccount=CONTROLLER_NAMESPACE:ACCOUNT',
        ],
      },
      {
        risk: 'repair',
        text: 'Recreate a deleted ServiceAccount, then restart the controller for a new token.',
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

/** A denied list of another type may be harmless, or may prevent the controller from starting. */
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

/** A controller may use update or patch, so report a missing permission only if both are denied. */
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
