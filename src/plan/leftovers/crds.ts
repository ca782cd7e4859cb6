import { attribute } from '../../attribution/attribution.ts';
import { toolOf } from '../../attribution/identity.ts';
import { electionLeases } from '../../attribution/leases.ts';
import { areRelatedDomains } from '../../attribution/names.ts';
import { specificRules } from '../../attribution/permissions.ts';
import { allPrincipals, workloadCoverage } from '../../attribution/principals.ts';
import { recordedReleases } from '../../diagnosis/release.ts';
import { groupBy } from '../../model/group-by.ts';
import { type Grant, grantsBySubject, grantsOf, rbacCoverage, ruleAllows } from '../../rbac/grants.ts';
import { accountOf } from '../../rbac/identity.ts';
import { instancesOf } from '../../snapshot/content.ts';
import { domainOf, operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import type { RoleRule } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import { qualifiedName } from '../../text/phrases.ts';
import { deletedBackendOf } from './backends.ts';
import type { LeftoverCandidate } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';
import { deletedLeaseHolderOf, groupOfLease } from './leases.ts';
import { allowsUpdate, grantsOfDeleted, isDeletedSubject } from './rbac.ts';
import { isAccountInUse, keepsRunning } from './remaining-workloads.ts';

/** Helm creates the CRDs in crds/, waits at most this long for them to be served, and then records the release. */
const HELM_CRD_WAIT_MS = 60_000;

/** Returns the RBAC rules that name a CRD's API group, and cover its type or a subresource. */
function rulesAbout(grants: Grant[], crd: KubeObject): RoleRule[] {
  const { group, resource } = splitTypeKey(crd.name);
  return specificRules(grants).filter(
    ({ groups, resources }) =>
      groups.includes(group) && resources.some((name) => ['*', resource].includes(name.split('/')[0] ?? '')),
  );
}

/** Only a type's own controller needs to write its status or finalizers. */
const reconciles = (grants: Grant[], crd: KubeObject): boolean =>
  rulesAbout(grants, crd).some(
    (rule) =>
      allowsUpdate(rule) &&
      rule.resources.some((name) =>
        [splitTypeKey(crd.name).resource, '*'].some(
          (type) => name === `${type}/status` || name === `${type}/finalizers`,
        ),
      ),
  );

/** Returns the workloads that are seen to handle the finalizers of a CRD's instances. */
function finalizingWorkloads(
  view: View,
  crd: KubeObject,
  instances: KubeObject[],
): { workload: KubeObject; finalizer: string }[] {
  const { group } = splitTypeKey(crd.name);
  const withFinalizer = instances.flatMap((object) =>
    operatorFinalizersOf(object).flatMap((finalizer) =>
      isOfGroup(finalizer, group) ? { object, finalizer } : [],
    ),
  );
  return withFinalizer.slice(0, SAMPLE_SIZE).flatMap(({ object, finalizer }) => {
    const attribution = attribute(view, view.fetch(object) ?? object, finalizer);
    const workload =
      attribution.state === 'present' &&
      attribution.confidence !== 'possible' &&
      attribution.controller.principal.workload;
    return workload ? { workload, finalizer } : [];
  });
}

/** Returns true if a remaining workload or an external controller has RBAC for the type or handles its instances. */
export function isCrdInUse(view: View, deleted: DeletedSet, crd: KubeObject): boolean {
  if (rbacCoverage(view, undefined) !== 'whole' || workloadCoverage(view) !== 'whole') return true;
  const hasUser = [...grantsBySubject(view)].some(([subject, grants]) => {
    if (rulesAbout(grants, crd).length === 0) return false;
    const account = accountOf(subject);
    if (account) return isAccountInUse(view, deleted, account);
    return reconciles(grants, crd) && !isDeletedSubject(view, deleted, subject);
  });
  const remaining = instancesOf(view, crd).filter((each) => !deleted.has(each));
  return (
    hasUser ||
    finalizingWorkloads(view, crd, remaining).some(({ workload }) => keepsRunning(deleted, workload))
  );
}

const mayUpdate = ({ binding, rules }: Grant, crd: KubeObject): boolean =>
  !binding.namespace && rules.some((rule) => ruleAllows(rule, { ...splitTypeKey(crd.name), verb: 'update' }));

/** Returns true if a remaining workload, other than a known tool, can update the type and so may be its controller. */
function hasOtherCandidate(view: View, deleted: DeletedSet, crd: KubeObject): boolean {
  return allPrincipals(view).some(
    (each) =>
      each.workload &&
      keepsRunning(deleted, each.workload) &&
      grantsOf(view, each.user).some((grant) => mayUpdate(grant, crd)) &&
      !toolOf(each),
  );
}

/** Returns the evidence that the target contained the type's controller, and not just one of its clients. */
function controllerEvidence(view: View, deleted: DeletedSet, crd: KubeObject): string | undefined {
  const { group } = splitTypeKey(crd.name);
  // Avoid fetching the CRD's large body: only a CRD with several versions uses conversion.
  const isConverted = view.type(crd.name)?.versions?.length !== 1;
  const converter =
    isConverted && deletedBackendOf(view, deleted, view.fetch(crd)?.body?.crd?.conversion?.service);
  if (converter) return `The CRD's conversion webhook calls ${converter}, which is deleted with the target.`;

  const instances = instancesOf(view, crd);
  const controlling = grantsOfDeleted(view, deleted).filter((grant) => reconciles([grant], crd));
  const account = accountOf(controlling[0]?.subject ?? '');
  // One of these doubts is normal for a controller. With two, the workload may be a client of another controller.
  const doubts = [
    controlling.every(({ binding }) => binding.namespace),
    instances.some((each) => !deleted.has(each)),
    !!account && hasOtherCandidate(view, deleted, crd),
  ];
  if (account && doubts.filter(Boolean).length < 2)
    return `The CRD's controller ran as ServiceAccount ${qualifiedName(account)}, which had RBAC to write status or finalizers.`;

  const lease = electionLeases(view).items.find(
    (each) => groupOfLease(each) === group && deletedLeaseHolderOf(view, deleted, each),
  );
  if (lease) return `The CRD's controller held ${view.label(lease)}, and is deleted with the target.`;
  const isLocal = !grantsOfDeleted(view, deleted).some((grant) => mayUpdate(grant, crd));
  if (isLocal && hasOtherCandidate(view, deleted, crd)) return undefined;
  const handler = finalizingWorkloads(view, crd, instances).find(({ workload }) => deleted.has(workload));
  return (
    handler &&
    `${view.label(handler.workload)} was the CRD's controller, and handled the finalizer ${handler.finalizer}.`
  );
}

export const isOfGroup = (finalizer: string, group: string): boolean =>
  areRelatedDomains(domainOf(finalizer), group);

/** Returns the CRDs whose controller is deleted, and others that it used in their groups, even if in the target. */
export function leftoverCrds(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  const grants = grantsOfDeleted(view, deleted);
  const used = view.objects
    .select(Types.crd)
    .filter((crd) => rulesAbout(grants, crd).length > 0 || grants.some((grant) => mayUpdate(grant, crd)))
    .filter((crd) => !isCrdInUse(view, deleted, crd));
  return [...groupBy(used, ({ name }) => splitTypeKey(name).group)].flatMap(([group, crds]) => {
    const reasons = crds.map((crd) => controllerEvidence(view, deleted, crd));
    const otherwise = `Used only by the deleted controller of API group ${group}.`;
    return reasons.some(Boolean)
      ? crds.map((object, index) => ({ object, reason: reasons[index] ?? otherwise }))
      : [];
  });
}

/** Returns the CRDs from a deleted release's crds/. Helm does not label them, so match them by creation time. */
export function leftoverChartCrds(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  if (deleted.releases.length === 0) return [];
  const installs = recordedReleases(view).filter(({ record }) => record.name.endsWith('.v1'));
  return view.objects.select(Types.crd).flatMap((object) => {
    if (!object.managers?.some(({ name }) => name === 'helm')) return [];
    const next = installs
      .map((release) => ({
        release,
        later: view.since(object.createdAt) - view.since(release.record.createdAt),
      }))
      .filter(({ later }) => later >= 0 && later <= HELM_CRD_WAIT_MS)
      .sort((a, b) => a.later - b.later);
    const [first, second] = next;
    if (!first || first.later === second?.later || !deleted.hasRelease(first.release)) return [];
    const wasUsed =
      instancesOf(view, object).some((each) => deleted.has(each)) ||
      rulesAbout(grantsOfDeleted(view, deleted), object).length > 0;
    const reason = `Created when Helm installed release ${qualifiedName(first.release)}. Helm never deletes the CRDs in a chart's crds/.`;
    return wasUsed ? { object, reason } : [];
  });
}
