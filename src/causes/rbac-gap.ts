import type { Candidate } from '../attribution/candidates.ts';
import type { Outage } from '../attribution/health.ts';
import { logsOf } from '../attribution/logs.ts';
import { denialsIn } from '../messages/denial.ts';
import { asEvidence, isSinceDeletion } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { review } from '../rbac/review.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import { forceFinalizer, restartController, showLogs } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { deniedPermission } from './rbac-gap/denied-permission.ts';
import { quotedDenials } from './rbac-gap/quoted-denials.ts';
import { serviceAccountDeleted } from './rbac-gap/service-account-deleted.ts';
import type { PendingFinalizer } from './subjects.ts';

/** Outages that a missing permission can cause: a controller crashes if it cannot authenticate or list its type. */
const OUTAGES_FROM_RBAC: Outage[] = ['crashing', 'no-pods', 'dead-leader'];

export const rbacGap = defineCause({
  code: 'rbac-gap',
  title: 'Controller lacks a permission',
  possibleTitle: 'Controller may lack a permission',
  rules: {
    behindCrash: {
      examines: 'operator',
      role: 'decides',
      find: (pending) =>
        pending.controller?.health.state === 'down' &&
        OUTAGES_FROM_RBAC.includes(pending.controller.health.outage) &&
        rbacGaps(pending),
    },
    denied: {
      examines: 'operator',
      role: 'beside',
      find: (pending) => pending.attribution.state !== 'missing' && rbacGaps(pending),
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

function rbacGaps(pending: PendingFinalizer): Draft[] {
  const { controller } = pending;
  const account = controller && serviceAccountDeleted(pending, controller);
  if (account) return [account];
  const findings = quotedDenials(pending);
  const { group, resource } = splitTypeKey(pending.object.type);
  const covered = findings.some(
    ({ access }) =>
      access.group === group && access.resource === resource && ['update', 'patch'].includes(access.verb),
  );
  return [
    ...findings.map(({ finding }) => finding),
    ...(controller && !covered ? finalizerUpdateDenied(pending, controller) : []),
  ];
}

/** A denied list of another type may be harmless, or may prevent the controller from starting. */
function suspectedRbacGap(pending: PendingFinalizer): Draft | undefined {
  const { view, controller } = pending;
  for (const line of controller ? logsOf(view, controller.principal) : []) {
    if (!matchesTopic('informer', line.text) || !isSinceDeletion(line, pending.object)) continue;
    const access = denialsIn(line.text).find(({ user }) => user === controller?.principal.user);
    const decision = access && review(view, access, pending.sampled);
    if (decision && !decision.allowed)
      return deniedPermission(pending, access, decision, 'possible', [asEvidence(view, line)]);
  }
  return undefined;
}

/** A controller may use update or patch, so report a missing permission only if both are denied. */
function finalizerUpdateDenied(pending: PendingFinalizer, { principal }: Candidate): Draft[] {
  const { view, object, finalizer, sampled, attribution } = pending;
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
      pending,
      access,
      decision,
      attribution.state === 'present' ? attribution.confidence : 'possible',
      attribution.evidence,
      accesses.slice(1),
    ),
  ];
}
