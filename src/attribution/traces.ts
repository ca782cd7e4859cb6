import { groupBy } from '../model/group-by.ts';
import { preferring } from '../model/preferring.ts';
import type { Evidence } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import { userOf } from '../rbac/identity.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, SAMPLE_SIZE, type View, weakest } from '../snapshot/view.ts';
import { hintFor } from './admitted.ts';
import { type Candidate, has } from './candidates.ts';
import {
  type Departure,
  departuresIn,
  lastBreathOf,
  listEventsOfWorkloads,
  readEventsOfWorkloads,
  rumouredIn,
} from './departures.ts';
import { workloadBehind } from './holders.ts';
import { bearsGroup, bearsOtherGroup, crdOf, hasCataloguedName, installerOf, releaseOf } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { compareInstalls, orphanedWebhookOf } from './installs.ts';
import { isDistinctive } from './names.ts';
import { groupsWrittenBy, permissionsOf } from './permissions.ts';
import { managersOf } from './principals.ts';
import { areOfDriver } from './sidecars.ts';

/** A departure that is tied to the finalizer by identity. */
export interface Trace extends Departure {
  /** The ServiceAccount that it left, if that has RBAC for the objects. */
  account: Candidate | undefined;
  /** It went by the name that added the finalizer. */
  added: boolean;
  /** It was the controller itself, and is known to have run. Only then does it tell against other workloads. */
  firm: boolean;
  tie: Evidence;
}

/** It is known to have run while the objects existed, and so tells of those that ran beside it. */
export function isCurrent({ firm, since, until }: Trace): boolean {
  return firm || !!since || !!until;
}

/** The labels by which a CRD names the application that it belongs to. */
const APPLICATION = ['name', 'component', 'part-of'].map((key) => `app.kubernetes.io/${key}`);

/** The departures that are tied to the finalizer, the firmest first. */
export function tracesOf(view: View, inquiry: Inquiry, candidates: Candidate[]): Trace[] {
  const byNamespace = view.memo('departures by namespace', () =>
    groupBy(departuresIn(view), ({ namespace }) => namespace),
  );
  const accounts = candidates.filter(({ permissions }) => permissions.update === 'specific');
  const nearby = accounts.flatMap(({ principal }) => byNamespace.get(principal.account.namespace) ?? []);
  const named = view.memo(`named departures|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () =>
    departuresIn(view).filter((departure) => tieOf(view, inquiry, departure, undefined)),
  );
  // A Lease that was let go names nobody, so it may be that of a controller that is only stopped, or restarting.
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
    (departure): Trace[] => {
      if (!departure.name && departure.leases.some(mayReturn)) return [];
      const account = accountOfDeparture(
        view,
        departure,
        accounts,
        byNamespace.get(departure.namespace) ?? [],
      );
      const tied = tieOf(view, inquiry, departure, account);
      if (!tied || isUnconcerned(view, inquiry, departure)) return [];
      // A finalizer that came with the manifest may be for one that had left by then, but that clears nobody of today.
      const stale = leftBefore(view, inquiry, departure) && {
        firm: false,
        since: undefined,
        until: undefined,
      };
      return [{ ...departure, account, ...tied, ...stale }];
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

/** Reads the events in each namespace that a workload which may be it has left. */
export function seekTraces(view: View, inquiry: Inquiry): Coverage {
  return view.memo(`traces sought|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () => {
    const listed = listEventsOfWorkloads(view);
    const rumoured = rumouredIn(view);
    const homes = [
      rumoured.filter((each) => tieOf(view, inquiry, { ...each, leases: [], evidence: [] }, undefined)),
      rumoured.filter(({ led }) => led),
      // Most are pods, which a mere hint is not worth following to.
      rumoured.filter((account) => !workloadBehind(account.name) && hintFor(inquiry, { account })),
    ].map((found) => [...new Set(found.map(({ namespace }) => namespace))]);
    // No sample will do: a trace also leads to what could start the controller again.
    if (homes.some(({ length }) => length > SAMPLE_SIZE)) return weakest(listed, readEventsOfWorkloads(view));
    return weakest(listed, ...homes.flat().map((namespace) => readEventsOfWorkloads(view, namespace)));
  });
}

/** The workloads that have left, and went by the name that added the finalizer. For a default name that is a hint. */
export function departedNamesakes(view: View, inquiry: Inquiry): Departure[] {
  return departuresIn(view)
    .filter(({ namespace = '', name, leases }) => {
      if (!name || !leases.some((lease) => managersOf(lease).includes(inquiry.manager ?? ''))) return false;
      const grants = grantsOf(view, userOf({ namespace, name }));
      const isOthers =
        !areOfDriver(inquiry, leases) ||
        leases.some((lease) => bearsOtherGroup(view, lease, inquiry)) ||
        compareInstalls(view, inquiry, view.objects.get({ type: Types.namespace, name: namespace })) ===
          'apart' ||
        (groupsWrittenBy(grants).length > 0 && permissionsOf(grants, inquiry).update === 'none');
      return !isOthers;
    })
    .filter((departure) => !leftBefore(view, inquiry, departure));
}

/** The namesake whose namespace came with the CRD or served its webhook. Others may live there, so it is no trace. */
export function likelyNamesake(view: View, inquiry: Inquiry): Departure | undefined {
  return departedNamesakes(view, inquiry).find(
    ({ namespace: name = '' }) =>
      compareInstalls(view, inquiry, view.objects.get({ type: Types.namespace, name })) === 'together' ||
      orphanedWebhookOf(view, inquiry)?.service.namespace === name,
  );
}

function leftBefore(view: View, { objects }: Inquiry, departure: Departure): boolean {
  return objects.some(
    ({ createdAt }) => view.since(departure.until) - view.since(createdAt) > lastBreathOf(departure),
  );
}

/** No Lease ties it to this CSI driver, it had left before the finalizer was added, or its ServiceAccount had RBAC in other namespaces only. */
function isUnconcerned(view: View, inquiry: Inquiry, departure: Departure): boolean {
  const { namespace = '', name = '', leases } = departure;
  if (!areOfDriver(inquiry, leases)) return true;
  if (inquiry.manager && leftBefore(view, inquiry, departure)) return true;
  const { elsewhere, update } = permissionsOf(grantsOf(view, userOf({ namespace, name })), inquiry);
  return elsewhere && update === 'none';
}

/** A binding can outlive all else, as when a namespace is deleted. Nothing can act as an account that is gone. */
function deletedAccount(view: View, inquiry: Inquiry, account: Candidate): Trace[] {
  const { principal, health } = account;
  const ref = { type: Types.serviceAccount, ...principal.account };
  const isGone =
    principal.workload || (view.coverage(ref.type, ref.namespace) === 'whole' && !view.objects.get(ref));
  if (health.state !== 'gone' || !isGone) return [];
  const departure = { ...view.nameOf(principal.workload ?? ref), leases: [], evidence: [] };
  const tied = tieOf(view, inquiry, departure, account);
  return tied && areOfDriver(inquiry, principal.leases)
    ? [{ ...departure, account, ...tied, firm: tied.firm && !!principal.workload }]
    : [];
}

/** Nothing that is left of a workload says which ServiceAccount it ran as, but one is named after the other. */
function accountOfDeparture(
  view: View,
  departure: Departure,
  accounts: Candidate[],
  neighbours: Departure[],
): Candidate | undefined {
  const { namespace, name } = departure;
  if (!name) return undefined;
  const local = accounts.filter(({ principal }) => principal.account.namespace === namespace);
  const idle = local.filter(({ health }) => health.state === 'gone');
  const own = [...idle, ...local].find(({ principal }) => principal.account.name === name);
  if (own) return own;
  const alone = neighbours.every((other) => !other.name || other === departure);
  const hasOwnAccount = view.objects.get({ type: Types.serviceAccount, namespace, name });
  return alone && idle.length === 1 && !hasOwnAccount ? idle[0] : undefined;
}

function tieOf(
  view: View,
  inquiry: Inquiry,
  departure: Departure,
  account: Candidate | undefined,
): Pick<Trace, 'added' | 'firm' | 'tie'> | undefined {
  const { manager, entry, native, type, builtIn } = inquiry;
  const { name = '', namespace, leases } = departure;
  const added =
    !!manager && (name === manager || leases.some((lease) => managersOf(lease).includes(manager)));
  const tied = (firm: boolean, text: string, source: string): ReturnType<typeof tieOf> => ({
    added,
    firm,
    tie: { text, source },
  });
  const distinctive = !!manager && isDistinctive(manager);

  if (added && (distinctive || (account && (!builtIn || account.permissions.reconcile))))
    return tied(true, `The finalizer was added by "${manager}".`, 'managedFields');
  if (entry && name && hasCataloguedName(inquiry, departure))
    return tied(true, `${name} is the controller of this finalizer in ${entry.project}.`, 'catalog');
  // Where a distinctive name added the finalizer, one that did not go by it has more against it than for it.
  if (!distinctive && leases.some((lease) => bearsGroup(lease, inquiry)))
    return tied(true, 'Its Lease is named after the API group.', 'leases');
  const inSpec = (): boolean =>
    inquiry.objects.some((object) => specFinalizersOf(object).includes(inquiry.finalizer));
  if (
    !distinctive &&
    account &&
    (has(account, 'domain') || ((native || inSpec()) && account.permissions.reconcile))
  )
    return tied(true, `Its role is that of the controller of ${type.kind} objects.`, 'RBAC');

  const crd = crdOf(view, inquiry);
  const release = releaseOf(crd);
  const inRelease =
    release.name && release.namespace === namespace && `${name}-`.startsWith(`${release.name}-`);
  if (inRelease)
    return tied(false, `It was installed with the CRD, by ${installerOf(crd)}.`, 'labels and annotations');
  const labelled = isDistinctive(name) && APPLICATION.some((key) => crd?.labels?.[key] === name);
  return labelled ? tied(false, `The labels of the CRD name ${name}.`, 'labels and annotations') : undefined;
}
