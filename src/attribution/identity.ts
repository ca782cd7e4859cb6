import { type GeneralTool, generalTools } from '../catalog/tools.ts';
import type { Evidence } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import { templateOf } from '../snapshot/facts.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import { healthOf } from './health.ts';
import type { Inquiry } from './inquiry.ts';
import { areRelatedDomains, isDistinctive, matchesGlob } from './names.ts';
import { groupsWrittenBy, type Permissions } from './permissions.ts';
import { describePrincipal, type Principal, repositoryOf, usesName } from './principals.ts';
import { belongsToDriver, driverOfPrincipal, runsSidecar } from './sidecars.ts';

/**
 * The ways to tie a workload to a finalizer, by class. Only `identity` protects it from being marked unlikely.
 * explain/fact-terms.ts describes each.
 */
export const TIE_CLASSES = {
  catalog: 'identity',
  manager: 'identity',
  lease: 'identity',
  rule: 'identity',
  denied: 'identity',
  wants: 'identity',
  acts: 'identity',
  domain: 'identity',
  release: 'identity',
  'default-name': 'hint',
  'driver-word': 'hint',
  mentions: 'hint',
} as const;
export type CandidateTie = keyof typeof TIE_CLASSES;
export type Ties = Map<CandidateTie, Evidence>;

export interface PrincipalAccess {
  principal: Principal;
  permissions: Permissions;
}

/** Returns the ties that can be found without another API request. */
export function tiesOf(view: View, inquiry: Inquiry, known: PrincipalAccess): Ties {
  const { principal, permissions } = known;
  const { entry, type, creator } = inquiry;
  const ties: Ties = new Map();
  const tie = (name: CandidateTie, text: string, source: string): unknown => ties.set(name, { text, source });

  if (entry && matchesCatalogEntry(view, inquiry, known))
    tie(
      'catalog',
      `${describePrincipal(view, principal)} matches the ${entry.project} controller for this finalizer.`,
      'catalog',
    );
  else if (runsSidecar(inquiry, principal) && driverOfPrincipal(view, inquiry, principal)?.own)
    tie(
      'driver-word',
      `The workload's name shares a word with CSI driver ${inquiry.driver}. Nothing else links the two.`,
      'names',
    );
  const manager = inquiry.manager ?? (permissions.reconcile ? creator : undefined);
  // Ignore a generic field manager name if the workload is clearly another project's controller.
  const isOtherProject = (): boolean =>
    !permissions.reconcile &&
    !inquiry.foreign &&
    (!!otherProjectOf(view, inquiry, principal, true) ||
      principal.leases.some((each) => isLeaseNamedAfterOtherGroup(view, each, inquiry)));
  if (manager && usesName(principal, manager) && (isDistinctive(manager) || !isOtherProject()))
    tie(
      isDistinctive(manager) ? 'manager' : 'default-name',
      `The finalizer was added by "${manager}".`,
      'managedFields',
    );
  const lease = principal.leases.find((each) => isLeaseNamedAfterGroup(each, inquiry));
  // A running controller with no RBAC for the type would log denials, so its Lease alone is not enough.
  if (lease && (permissions.through.length > 0 || healthOf(view, principal).state === 'down'))
    tie('lease', `${view.label(lease)} is named after the API group.`, view.label(lease));
  if (permissions.byName && !inquiry.builtIn)
    tie('rule', `The workload's role lists this ${type.kind} in resourceNames.`, 'RBAC');
  const group = managedGroupOfFinalizer(view, inquiry, known);
  if (group) tie('domain', `The workload manages ${group}, which the finalizer is named after.`, 'RBAC');
  const installer = installerOf(crdOf(view, inquiry));
  if (installer && installer === installerOf(principal.workload))
    tie('release', `The workload was installed with the CRD, by ${installer}.`, 'labels and annotations');
  return ties;
}

/** Scaffolds name the Lease `<hash>.<domain>`. Require the exact API group: a parent domain covers a whole company. */
export function isLeaseNamedAfterGroup({ name }: KubeObject, { type, native }: Inquiry): boolean {
  return native && name.slice(name.indexOf('.') + 1) === type.group;
}

function managedGroupOfFinalizer(
  view: View,
  { foreign, domain, type }: Inquiry,
  { principal, permissions }: PrincipalAccess,
): string | undefined {
  if (!foreign || /^(k8s|kubernetes)\.io$/.test(domain)) return undefined;
  const groups = groupsWrittenBy(grantsOf(view, principal.user)).filter((group) => group !== type.group);
  if (permissions.update !== 'none') return groups.find((group) => areRelatedDomains(group, domain));
  return permissions.watch ? groups.find((group) => group === domain) : undefined;
}

/** Returns the CRD, unless the finalizer belongs to another project and so was not installed with it. */
export function crdOf(view: View, { typeKey, foreign }: Inquiry): KubeObject | undefined {
  return foreign ? undefined : view.objects.get({ type: Types.crd, name: typeKey });
}

export function releaseOf(object: KubeObject | undefined): Partial<Named> {
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } =
    object?.annotations ?? {};
  return { name, namespace };
}

export function installerOf(object: KubeObject | undefined): string | undefined {
  const { name, namespace } = releaseOf(object);
  if (name) return `the Helm release ${qualifiedName({ name, namespace })}`;
  const bundle = Object.keys(object?.labels ?? {}).find((key) => key.startsWith('operators.coreos.com/'));
  return bundle && `the OLM operator ${bundle.split('/')[1]}`;
}

/** Returns true if the name matches the catalog. A generic name like `controller` must be in its usual namespace. */
export function hasCataloguedName(
  { entry }: Inquiry,
  { namespace = '', name = '' }: Partial<Named>,
): boolean {
  const { workloads = [], namespaces = [] } = entry?.controller ?? {};
  return workloads.some(
    (glob) =>
      matchesGlob(glob, name) &&
      (isDistinctive(glob.replace(/^[*-]+|[*-]+$/g, '')) || namespaces.includes(namespace)),
  );
}

export function matchesCatalogEntry(
  view: View,
  inquiry: Inquiry,
  { principal, permissions }: PrincipalAccess,
): boolean {
  if (runsSidecar(inquiry, principal)) return belongsToDriver(view, inquiry, principal);
  const { labels = {} } = inquiry.entry?.controller ?? {};
  const { workload, account } = principal;
  const template = templateOf(workload);
  const wanted = Object.entries(labels);
  const byLabels =
    wanted.length > 0 &&
    wanted.every(
      ([key, glob]) => key in (template?.labels ?? {}) && matchesGlob(glob, template?.labels[key] ?? ''),
    );
  return hasCataloguedName(inquiry, workload ?? account) || (byLabels && permissions.through.length > 0);
}

/** Returns the general tool that the workload runs. `byImage` ignores labels, which add-ons of a tool share. */
export function toolOf({ workload }: Pick<Principal, 'workload'>, byImage = false): GeneralTool | undefined {
  // A CronJob often uses a tool's image to run an unrelated script.
  if (workload?.type === Types.cronJob) return undefined;
  const { containers = [], labels } = templateOf(workload) ?? {};
  return generalTools.find(
    ({ images, partOf }) =>
      (!byImage && partOf?.includes(labels?.['app.kubernetes.io/part-of'] ?? '')) ||
      containers.some(({ image }) => images.some((end) => `/${repositoryOf(image)}`.endsWith(`/${end}`))),
  );
}

/** Returns true if the Lease is named after another API group that the cluster serves. */
export function isLeaseNamedAfterOtherGroup(
  view: View,
  { name }: KubeObject,
  { type, domain }: Inquiry,
): boolean {
  const suffix = name.slice(name.indexOf('.') + 1);
  const served = view.memo('groups', () => [...new Set(view.snapshot.types.map(({ group }) => group))]);
  return (
    served.some((group) => areRelatedDomains(group, suffix)) &&
    !areRelatedDomains(suffix, type.group) &&
    !areRelatedDomains(suffix, domain)
  );
}

/** Returns another project's API group that the principal can watch and write (with `reconciled`, write status). */
export function otherProjectOf(
  view: View,
  { type, domain }: Inquiry,
  { user }: Principal,
  reconciled: boolean,
  among?: ReadonlySet<string>,
): string | undefined {
  const grants = grantsOf(view, user);
  const watches = (group: string): boolean =>
    grants.some(({ rules }) =>
      rules.some(
        ({ groups, verbs }) =>
          groups.includes(group) && verbs.some((verb) => verb === 'watch' || verb === '*'),
      ),
    );
  return groupsWrittenBy(grants, reconciled).find(
    (group) =>
      (among?.has(group) ?? true) &&
      !areRelatedDomains(group, type.group) &&
      !areRelatedDomains(group, domain) &&
      watches(group),
  );
}

/** Returns true if the candidate's known field managers do not include the one that added the finalizer. */
export function usesOtherFieldManager({ manager }: Inquiry, { principal }: PrincipalAccess): boolean {
  return !!manager && principal.managers.length > 0 && !usesName(principal, manager);
}

/** Like `usesOtherFieldManager`, but only if the finalizer's field manager has a distinctive name. */
export function isFieldManagerMismatch(inquiry: Inquiry, known: PrincipalAccess): boolean {
  return usesOtherFieldManager(inquiry, known) && isDistinctive(inquiry.manager ?? '');
}
