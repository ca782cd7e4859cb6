import { groupBy } from '../model/group-by.ts';
import { preferring } from '../model/preferring.ts';
import type { Evidence } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import { userOf } from '../rbac/identity.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, SAMPLE_SIZE, type View, weakest } from '../snapshot/view.ts';
import { hintFor } from './candidate-search.ts';
import { type Candidate, hasTie } from './candidates.ts';
import {
  allDeletedWorkloads,
  type DeletedWorkload,
  deletedWorkloadsFromEvents,
  listEventsOfWorkloads,
  readEventsOfWorkloads,
  shutdownGraceMs,
} from './deleted-workloads.ts';
import {
  crdOf,
  hasCataloguedName,
  installerOf,
  isLeaseNamedAfterGroup,
  isLeaseNamedAfterOtherGroup,
  releaseOf,
} from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { compareInstalls, orphanedWebhookOf } from './installs.ts';
import { workloadNameFromPodName } from './lease-holders.ts';
import { isDistinctive } from './names.ts';
import { groupsWrittenBy, permissionsOf } from './permissions.ts';
import { leaseManagersOf } from './principals.ts';
import { leasesMatchDriver } from './sidecars.ts';

/** A deleted workload that identity evidence ties to the finalizer. */
export interface Trace extends DeletedWorkload {
  /** The workload's remaining ServiceAccount, if that has RBAC for the objects. */
  account: Candidate | undefined;
  /** True if the workload used the field manager name that added the finalizer. */
  added: boolean;
  /** True if the workload was the controller and is known to have run. Only such a trace can rule out others. */
  firm: boolean;
  tie: Evidence;
}

/** Returns true if the deleted workload is known to have run while the objects existed. */
export function ranWhileObjectsExisted({ firm, since, until }: Trace): boolean {
  return firm || !!since || !!until;
}

/** The labels by which a CRD names the application that it belongs to. */
const APPLICATION = ['name', 'component', 'part-of'].map((key) => `app.kubernetes.io/${key}`);

/** Returns the deleted workloads that are tied to the finalizer, strongest first. */
export function tracesOf(view: View, inquiry: Inquiry, candidates: Candidate[]): Trace[] {
  const byNamespace = view.memo('departures by namespace', () =>
    groupBy(allDeletedWorkloads(view), ({ namespace }) => namespace),
  );
  const accounts = candidates.filter(({ permissions }) => permissions.update === 'specific');
  const nearby = accounts.flatMap(({ principal }) => byNamespace.get(principal.account.namespace) ?? []);
  const named = view.memo(`named departures|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () =>
    allDeletedWorkloads(view).filter((deletedWorkload) => tieOf(view, inquiry, deletedWorkload, undefined)),
  );
  // A released Lease has no holder, so it may belong to a controller that is only stopped or restarting.
  const mayReturn = (lease: KubeObject): boolean =>
    candidates.some(
      ({ principal, health, ties, permissions }) =>
        health.state !== 'gone' &&
        (principal.account.namespace === lease.namespace ||
          health.state === 'down' ||
          ties.size > 0 ||
          permissions.reconcile),
    );
  const traces = [...new Set([...nearby, ...(byNamespace.get(inquiry.namespace) ?? []), ...named])].flatMap(
    (deletedWorkload): Trace[] => {
      if (!deletedWorkload.name && deletedWorkload.leases.some(mayReturn)) return [];
      const account = serviceAccountOfDeletedWorkload(
        view,
        deletedWorkload,
        accounts,
        byNamespace.get(deletedWorkload.namespace) ?? [],
      );
      const tied = tieOf(view, inquiry, deletedWorkload, account);
      if (!tied || isUnrelatedWorkload(view, inquiry, deletedWorkload)) return [];
      // A finalizer from a manifest may be meant for a controller that was already deleted. That rules out no workload.
      const stale = stoppedBeforeObjectsExisted(view, inquiry, deletedWorkload) && {
        firm: false,
        since: undefined,
        until: undefined,
      };
      return [{ ...deletedWorkload, account, ...tied, ...stale }];
    },
  );
  return [
    ...traces,
    ...accounts.flatMap((account) =>
      traces.some((each) => each.account === account) ? [] : deletedAccount(view, inquiry, account),
    ),
  ].sort(
    preferring<Trace>(
      ({ firm }) => firm,
      ({ account }) => !!account,
      ({ name }) => !!name,
    ),
  );
}

/** Reads the events of each namespace from which the controller may have been deleted. */
export function readTraceEvents(view: View, inquiry: Inquiry): Coverage {
  return view.memo(`traces sought|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () => {
    const listed = listEventsOfWorkloads(view);
    const possiblyDeleted = deletedWorkloadsFromEvents(view);
    const namespaceLists = [
      possiblyDeleted.filter((each) =>
        tieOf(view, inquiry, { ...each, leases: [], evidence: [] }, undefined),
      ),
      possiblyDeleted.filter(({ wasLeader }) => wasLeader),
      // Most of these are pods. Do not read a namespace's events for a pod on a hint alone.
      possiblyDeleted.filter(
        (account) => !workloadNameFromPodName(account.name) && hintFor(inquiry, { account }),
      ),
    ].map((found) => [...new Set(found.map(({ namespace }) => namespace))]);
    // Do not sample: a trace can also lead to whatever could start the controller again.
    if (namespaceLists.some(({ length }) => length > SAMPLE_SIZE))
      return weakest(listed, readEventsOfWorkloads(view));
    return weakest(
      listed,
      ...namespaceLists.flat().map((namespace) => readEventsOfWorkloads(view, namespace)),
    );
  });
}

/** Returns the deleted workloads that used the finalizer's field manager. If that name is generic, this is a hint. */
export function deletedWorkloadsWithSameManager(view: View, inquiry: Inquiry): DeletedWorkload[] {
  return allDeletedWorkloads(view)
    .filter(({ namespace = '', name, leases }) => {
      if (!name || !leases.some((lease) => leaseManagersOf(lease).includes(inquiry.manager ?? '')))
        return false;
      const grants = grantsOf(view, userOf({ namespace, name }));
      const isOthers =
        !leasesMatchDriver(inquiry, leases) ||
        leases.some((lease) => isLeaseNamedAfterOtherGroup(view, lease, inquiry)) ||
        compareInstalls(view, inquiry, view.objects.get({ type: Types.namespace, name: namespace })) ===
          'apart' ||
        (groupsWrittenBy(grants).length > 0 && permissionsOf(grants, inquiry).update === 'none');
      return !isOthers;
    })
    .filter((deletedWorkload) => !stoppedBeforeObjectsExisted(view, inquiry, deletedWorkload));
}

/** Returns the one whose namespace came with the CRD or served its webhook. Namespaces are shared, so not a trace. */
export function likelyDeletedController(view: View, inquiry: Inquiry): DeletedWorkload | undefined {
  return deletedWorkloadsWithSameManager(view, inquiry).find(
    ({ namespace: name = '' }) =>
      compareInstalls(view, inquiry, view.objects.get({ type: Types.namespace, name })) === 'together' ||
      orphanedWebhookOf(view, inquiry)?.service.namespace === name,
  );
}

function stoppedBeforeObjectsExisted(
  view: View,
  { objects }: Inquiry,
  deletedWorkload: DeletedWorkload,
): boolean {
  return objects.some(
    ({ createdAt }) =>
      view.since(deletedWorkload.until) - view.since(createdAt) > shutdownGraceMs(deletedWorkload),
  );
}

/** Returns true if the workload served another driver or other namespaces, or stopped before the objects existed. */
function isUnrelatedWorkload(view: View, inquiry: Inquiry, deletedWorkload: DeletedWorkload): boolean {
  const { namespace = '', name = '', leases } = deletedWorkload;
  if (!leasesMatchDriver(inquiry, leases)) return true;
  if (inquiry.manager && stoppedBeforeObjectsExisted(view, inquiry, deletedWorkload)) return true;
  const { elsewhere, update } = permissionsOf(grantsOf(view, userOf({ namespace, name })), inquiry);
  return elsewhere && update === 'none';
}

/** Returns a trace for a binding whose ServiceAccount or workload was deleted, for example with its namespace. */
function deletedAccount(view: View, inquiry: Inquiry, account: Candidate): Trace[] {
  const { principal, health } = account;
  const ref = { type: Types.serviceAccount, ...principal.account };
  const isGone =
    principal.workload || (view.coverage(ref.type, ref.namespace) === 'whole' && !view.objects.get(ref));
  if (health.state !== 'gone' || !isGone) return [];
  const deletedWorkload = { ...view.nameOf(principal.workload ?? ref), leases: [], evidence: [] };
  const tied = tieOf(view, inquiry, deletedWorkload, account);
  return tied && leasesMatchDriver(inquiry, principal.leases)
    ? [{ ...deletedWorkload, account, ...tied, firm: tied.firm && !!principal.workload }]
    : [];
}

/** Guesses a deleted workload's ServiceAccount by name, since no trace records which one it used. */
function serviceAccountOfDeletedWorkload(
  view: View,
  deletedWorkload: DeletedWorkload,
  accounts: Candidate[],
  neighbours: DeletedWorkload[],
): Candidate | undefined {
  const { namespace, name } = deletedWorkload;
  if (!name) return undefined;
  const local = accounts.filter(({ principal }) => principal.account.namespace === namespace);
  const idle = local.filter(({ health }) => health.state === 'gone');
  const own = [...idle, ...local].find(({ principal }) => principal.account.name === name);
  if (own) return own;
  const alone = neighbours.every((other) => !other.name || other === deletedWorkload);
  const hasOwnAccount = view.objects.get({ type: Types.serviceAccount, namespace, name });
  return alone && idle.length === 1 && !hasOwnAccount ? idle[0] : undefined;
}

function tieOf(
  view: View,
  inquiry: Inquiry,
  deletedWorkload: DeletedWorkload,
  account: Candidate | undefined,
): Pick<Trace, 'added' | 'firm' | 'tie'> | undefined {
  const { manager, entry, native, type, builtIn } = inquiry;
  const { name = '', namespace, leases } = deletedWorkload;
  const added =
    !!manager && (name === manager || leases.some((lease) => leaseManagersOf(lease).includes(manager)));
  const tied = (firm: boolean, text: string, source: string): ReturnType<typeof tieOf> => ({
    added,
    firm,
    tie: { text, source },
  });
  const distinctive = !!manager && isDistinctive(manager);

  if (added && (distinctive || (account && (!builtIn || account.permissions.reconcile))))
    return tied(true, `The finalizer was added by "${manager}".`, 'managedFields');
  if (entry && name && hasCataloguedName(inquiry, deletedWorkload))
    return tied(true, `${name} is the controller of this finalizer in ${entry.project}.`, 'catalog');
  // If a distinctive field manager added the finalizer, do not match a workload that used a different one.
  if (!distinctive && leases.some((lease) => isLeaseNamedAfterGroup(lease, inquiry)))
    return tied(true, "The deleted workload's Lease is named after the API group.", 'leases');
  const inSpec = (): boolean =>
    inquiry.objects.some((object) => specFinalizersOf(object).includes(inquiry.finalizer));
  if (
    !distinctive &&
    account &&
    (hasTie(account, 'domain') || ((native || inSpec()) && account.permissions.reconcile))
  )
    return tied(true, `The deleted workload had a controller's RBAC for ${type.kind} objects.`, 'RBAC');

  const crd = crdOf(view, inquiry);
  const release = releaseOf(crd);
  const inRelease =
    release.name && release.namespace === namespace && `${name}-`.startsWith(`${release.name}-`);
  if (inRelease)
    return tied(
      false,
      `${name || 'The deleted workload'} was installed with the CRD, by ${installerOf(crd)}.`,
      'labels and annotations',
    );
  const labelled = isDistinctive(name) && APPLICATION.some((key) => crd?.labels?.[key] === name);
  return labelled ? tied(false, `The CRD's labels refer to ${name}.`, 'labels and annotations') : undefined;
}
