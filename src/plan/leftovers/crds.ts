import { toolOf } from '../../attribution/identity.ts';
import { electionLeases } from '../../attribution/leases.ts';
import { areRelated } from '../../attribution/names.ts';
import { specificRules } from '../../attribution/permissions.ts';
import { allPrincipals, workloadCoverage } from '../../attribution/principals.ts';
import { recordedReleases } from '../../diagnosis/release.ts';
import { type Grant, grantsBySubject, grantsOf, rbacCoverage, ruleAllows } from '../../rbac/grants.ts';
import { accountOf } from '../../rbac/identity.ts';
import { instancesOf } from '../../snapshot/content.ts';
import { domainOf, operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import type { RoleRule } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { qualifiedName } from '../../text/phrases.ts';
import { departedGrants, isDepartedSubject } from './accounts.ts';
import type { Departed } from './departed.ts';
import { departedHolderOf } from './leases.ts';
import { accountUsers, survives } from './survivors.ts';
import type { Suspect } from './suspect.ts';

/** Helm creates what is in crds/, waits this long at most for it to be served, and then records the release. */
const CRD_WAIT = 60_000;

const writes = ({ verbs }: RoleRule): boolean => verbs.some((verb) => /^(update|patch|\*)$/.test(verb));

/** The rules that name the API group of a CRD, and cover its type or a subresource. */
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
      writes(rule) &&
      rule.resources.some((name) =>
        [splitTypeKey(crd.name).resource, '*'].some(
          (type) => name === `${type}/status` || name === `${type}/finalizers`,
        ),
      ),
  );

/** Whether a workload that stays, or a controller outside the cluster, has rules for the type. */
export function isCrdInUse(view: View, departed: Departed, crd: KubeObject): boolean {
  if (rbacCoverage(view, undefined) !== 'whole' || workloadCoverage(view) !== 'whole') return true;
  return [...grantsBySubject(view)].some(([subject, grants]) => {
    if (rulesAbout(grants, crd).length === 0) return false;
    const account = accountOf(subject);
    if (account) return accountUsers(view, departed, account)?.length !== 0;
    return reconciles(grants, crd) && !isDepartedSubject(view, departed, subject);
  });
}

/** A workload that stays and may write to everything could be the controller, unless it is a known tool. */
function hasOtherCandidate(view: View, departed: Departed, crd: KubeObject): boolean {
  const access = { ...splitTypeKey(crd.name), verb: 'update' };
  return allPrincipals(view).some(
    (each) =>
      each.workload &&
      survives(departed, each.workload) &&
      grantsOf(view, each.user).some(
        ({ binding, rules }) => !binding.namespace && rules.some((rule) => ruleAllows(rule, access)),
      ) &&
      !toolOf(each),
  );
}

/** Why a departed ServiceAccount is taken for the type's controller, and not for one of its clients. */
function controllerEvidence(
  view: View,
  departed: Departed,
  crd: KubeObject,
  grants: Grant[],
): string | undefined {
  const { group } = splitTypeKey(crd.name);
  const writing = grants.filter((grant) => rulesAbout([grant], crd).some(writes));
  const controlling = writing.filter((grant) => reconciles([grant], crd));
  const account = accountOf((controlling[0] ?? writing[0])?.subject ?? '');
  if (!account) return undefined;
  const who = `ServiceAccount ${qualifiedName(account)}`;
  const lease = electionLeases(view).items.find(
    (each) => each.name.slice(each.name.indexOf('.') + 1) === group && departedHolderOf(view, departed, each),
  );
  if (lease) return `Its controller ran as ${who}, and held ${view.label(lease)}.`;
  const instances = instancesOf(view, crd);
  const isEverywhere = (controlling.length > 0 ? controlling : writing).some(
    ({ binding }) => !binding.namespace,
  );
  const othersStay = instances.some((each) => !departed.takes(each));
  const hasRival = hasOtherCandidate(view, departed, crd);
  if (hasRival ? !isEverywhere || othersStay : !isEverywhere && othersStay) return undefined;
  if (controlling.length > 0)
    return `Its controller ran as ${who}, which could write its status or finalizers.`;
  const finalizer = instances.flatMap(operatorFinalizersOf).find((name) => isOfGroup(name, group));
  return finalizer && isEverywhere && !hasRival
    ? `Only ${who} could handle its finalizer ${finalizer}.`
    : undefined;
}

export const isOfGroup = (finalizer: string, group: string): boolean =>
  areRelated(domainOf(finalizer), group);

/** The CRDs whose controller went, and those of the same API group that it read. They may go with the target. */
export function crdsOfDeparted(view: View, departed: Departed): Suspect[] {
  return view.memoFor(crdsOfDeparted, departed, () => {
    const all = departedGrants(view, departed);
    const groups = new Set(specificRules(all).flatMap((rule) => rule.groups));
    const used = view.objects
      .select(Types.crd, undefined, ({ name }) => groups.has(splitTypeKey(name).group))
      .filter((crd) => rulesAbout(all, crd).length > 0 && !isCrdInUse(view, departed, crd));
    const proven = used.flatMap((object) => {
      const reason = controllerEvidence(view, departed, object, all);
      return reason ? { object, reason } : [];
    });
    return used.flatMap((object) => {
      const { group } = splitTypeKey(object.name);
      const kin = proven.filter((each) => splitTypeKey(each.object.name).group === group);
      const reason = `Only the departed controller of API group ${group} used it.`;
      return kin.find((each) => each.object === object) ?? (kin.length > 0 ? { object, reason } : []);
    });
  });
}

/** Helm leaves no mark on what is in a chart's crds/, so the time has to tell whose it is. */
export function crdsOfCharts(view: View, departed: Departed): Suspect[] {
  if (departed.releases.length === 0) return [];
  const installs = recordedReleases(view).filter(({ record }) => record.name.endsWith('.v1'));
  return view.objects.select(Types.crd).flatMap((object) => {
    if (!object.managers?.some(({ name }) => name === 'helm')) return [];
    const next = installs
      .map((release) => ({
        release,
        later: view.since(object.createdAt) - view.since(release.record.createdAt),
      }))
      .filter(({ later }) => later >= 0 && later <= CRD_WAIT)
      .sort((a, b) => a.later - b.later);
    const [first, second] = next;
    if (!first || first.later === second?.later || !departed.tookRelease(first.release)) return [];
    const wasUsed =
      instancesOf(view, object).some((each) => departed.takes(each)) ||
      rulesAbout(departedGrants(view, departed), object).length > 0;
    const reason = `Helm created it as it installed release ${qualifiedName(first.release)}, and never deletes what is in a chart's crds/.`;
    return wasUsed ? { object, reason } : [];
  });
}
