import { type Tool, tools } from '../catalog/tools.ts';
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
import { areRelated, isDistinctive, matchesGlob } from './names.ts';
import { groupsWrittenBy, type Permissions } from './permissions.ts';
import { describePrincipal, goesBy, type Principal, repositoryOf } from './principals.ts';
import { driverOfPrincipal, isOfDriver, runsSidecar } from './sidecars.ts';

/** What may tie a workload to a finalizer, and the class of each. Only identity keeps it from being passed over. */
export const TIE_CLASSES = {
  /** The catalog names it. */
  catalog: 'identity',
  /** It goes by the distinctive name that added the finalizer. */
  manager: 'identity',
  /** Its Lease is named after the API group. */
  lease: 'identity',
  /** Its role names this very object. */
  rule: 'identity',
  /** Its log shows it being denied the type. */
  denied: 'identity',
  /** The same, but only for reading, as a monitor might be. */
  wants: 'identity',
  /** It writes to the objects, or logs its work on them. */
  acts: 'identity',
  /** It manages the API group that the finalizer is named after. */
  domain: 'identity',
  /** It was installed with the CRD. */
  release: 'identity',
  /** As `manager`, but many programs go by that name. */
  'default-name': 'hint',
  /** It runs the sidecar, and its name shares a word with this CSI driver. */
  'driver-word': 'hint',
  /** Its log names the objects in lines about others, as one that waits for them does. */
  mentions: 'hint',
} as const;
export type Tie = keyof typeof TIE_CLASSES;
export type Ties = Map<Tie, Evidence>;

export interface Known {
  principal: Principal;
  permissions: Permissions;
}

/** The ties that cost no request. */
export function tiesOf(view: View, inquiry: Inquiry, known: Known): Ties {
  const { principal, permissions } = known;
  const { entry, type, creator } = inquiry;
  const ties: Ties = new Map();
  const tie = (name: Tie, text: string, source: string): unknown => ties.set(name, { text, source });

  if (entry && isCatalogued(view, inquiry, known))
    tie(
      'catalog',
      `${describePrincipal(view, principal)} matches the controller of this finalizer in ${entry.project}.`,
      'catalog',
    );
  else if (runsSidecar(inquiry, principal) && driverOfPrincipal(view, inquiry, principal)?.own)
    tie(
      'driver-word',
      `Its name shares a word with CSI driver ${inquiry.driver}, and nothing else ties it to that driver.`,
      'names',
    );
  const manager = inquiry.manager ?? (permissions.reconcile ? creator : undefined);
  // A default name says nothing of one that plainly is another project's controller.
  const isOthers = (): boolean =>
    !permissions.reconcile &&
    !inquiry.foreign &&
    (!!otherProjectOf(view, inquiry, principal, true) ||
      principal.leases.some((each) => bearsOtherGroup(view, each, inquiry)));
  if (manager && goesBy(principal, manager) && (isDistinctive(manager) || !isOthers()))
    tie(
      isDistinctive(manager) ? 'manager' : 'default-name',
      `The finalizer was added by "${manager}".`,
      'managedFields',
    );
  const lease = principal.leases.find((each) => bearsGroup(each, inquiry));
  // One that runs and has no RBAC for the type would be logging denials, if it were the controller.
  if (lease && (permissions.through.length > 0 || healthOf(view, principal).state === 'down'))
    tie('lease', `Its ${view.label(lease)} is named after the API group.`, view.label(lease));
  if (permissions.byName && !inquiry.builtIn) tie('rule', `Its role names this very ${type.kind}.`, 'RBAC');
  const group = namesakeGroup(view, inquiry, known);
  if (group) tie('domain', `It manages ${group}, after which the finalizer is named.`, 'RBAC');
  const installer = installerOf(crdOf(view, inquiry));
  if (installer && installer === installerOf(principal.workload))
    tie('release', `It was installed with the CRD, by ${installer}.`, 'labels and annotations');
  return ties;
}

/** Scaffolds name the Lease `<hash>.<domain>`. A domain that is more than the API group fits a whole company. */
export function bearsGroup({ name }: KubeObject, { type, native }: Inquiry): boolean {
  return native && name.slice(name.indexOf('.') + 1) === type.group;
}

function namesakeGroup(
  view: View,
  { foreign, domain, type }: Inquiry,
  { principal, permissions }: Known,
): string | undefined {
  if (!foreign || /^(k8s|kubernetes)\.io$/.test(domain)) return undefined;
  const groups = groupsWrittenBy(grantsOf(view, principal.user)).filter((group) => group !== type.group);
  if (permissions.update !== 'none') return groups.find((group) => areRelated(group, domain));
  return permissions.watch ? groups.find((group) => group === domain) : undefined;
}

/** The CRD, if whoever installed it may be taken to have installed the finalizer's controller. */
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

/** A name as plain as `controller` identifies a project only in its usual namespace. */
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

export function isCatalogued(view: View, inquiry: Inquiry, { principal, permissions }: Known): boolean {
  if (runsSidecar(inquiry, principal)) return isOfDriver(view, inquiry, principal);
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

/** Anything that is installed along with a tool may bear its label, so where it matters only the image tells. */
export function toolOf({ workload }: Pick<Principal, 'workload'>, byImage = false): Tool | undefined {
  // A CronJob borrows a tool's image for a script of its own.
  if (workload?.type === Types.cronJob) return undefined;
  const { containers = [], labels } = templateOf(workload) ?? {};
  return tools.find(
    ({ images, partOf }) =>
      (!byImage && partOf?.includes(labels?.['app.kubernetes.io/part-of'] ?? '')) ||
      containers.some(({ image }) => images.some((end) => `/${repositoryOf(image)}`.endsWith(`/${end}`))),
  );
}

/** It is named after the domain of another API group that the cluster serves. */
export function bearsOtherGroup(view: View, { name }: KubeObject, { type, domain }: Inquiry): boolean {
  const suffix = name.slice(name.indexOf('.') + 1);
  const served = view.memo('groups', () => [...new Set(view.snapshot.types.map(({ group }) => group))]);
  return (
    served.some((group) => areRelated(group, suffix)) &&
    !areRelated(suffix, type.group) &&
    !areRelated(suffix, domain)
  );
}

/** An API group of another project that its own rules let it watch and write, or with `reconciled`, set the status of. */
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
      !areRelated(group, type.group) &&
      !areRelated(group, domain) &&
      watches(group),
  );
}

/** It is known to write under other names than the one that added the finalizer. */
export function differs({ manager }: Inquiry, { principal }: Known): boolean {
  return !!manager && principal.managers.length > 0 && !goesBy(principal, manager);
}

/** The same, and that name is distinctive. */
export function isMismatch(inquiry: Inquiry, known: Known): boolean {
  return differs(inquiry, known) && isDistinctive(inquiry.manager ?? '');
}
