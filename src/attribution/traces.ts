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

/** A deleted workload that identity evidence ties to the finalizer. */
export interface Trace extends Departure {
  /** The workload's remaining ServiceAccount, if that has RBAC for the objects. */
  account: Candidate | undefined;
  /** True if the workload used the field manager name that added the finalizer. */
  added: boolean;
  /** True if the workload was the controller and is known to have run. Only such a trace can rule out others. */
  firm: boolean;
  tie: Evidence;
}

/** Returns true if the deleted workload is known to have run while the objects existed. */
export function isCurrent({ firm, since, until }: Trace): boolean {
  return firm || !!since || !!until;
}

/** The labels by which a CRD names the application that it belongs to. */
const APPLICATION = ['name', 'component', 'part-of'].map((key) => `app.kubernetes.io/${key}`);

/** Returns the deleted workloads that are tied to the finalizer, strongest first. */
export function tracesOf(view: View, inquiry: Inquiry, candidates: Candidate[]): Trace[] {
  const byNamespace = view.memo('departures by namespace', () =>
    groupBy(departuresIn(view), ({ namespace }) => namespace),
  );
  const accounts = candidates.filter(({ permissions }) => permissions.update === 'specific');
  const nearby = accounts.flatMap(({ principal }) => byNamespace.get(principal.account.namespace) ?? []);
  const named = view.memo(`named departures|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () =>
    departuresIn(view).filter((departure) => tieOf(view, inquiry, departure, undefined)),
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
      // A finalizer from a manifest may be meant for a controller that was already deleted. That rules out no workload.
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

/** Reads the events of each namespace from which the controller may have been deleted. */
export function seekTraces(view: View, inquiry: Inquiry): Coverage {
  return view.memo(`traces sought|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () => {
    const listed = listEventsOfWorkloads(view);
    const rumoured = rumouredIn(view);
    const homes = [
      rumoured.filter((each) => tieOf(view, inquiry, { ...each, leases: [], evidence: [] }, undefined)),
      rumoured.filter(({ led }) => led),
      // Most of these are pods. Do not read a namespace's events for a pod on a hint alone.
      rumoured.filter((account) => !workloadBehind(account.name) && hintFor(inquiry, { account })),
    ].map((found) => [...new Set(found.map(({ namespace }) => namespace))]);
    // Do not sample: a trace can also lead to whatever could start the controller again.
    if (homes.some(({ length }) => length > SAMPLE_SIZE)) return weakest(listed, readEventsOfWorkloads(view));
    return weakest(listed, ...homes.flat().map((namespace) => readEventsOfWorkloads(view, namespace)));
  });
}

/** Returns the deleted workloads that used the finalizer's field manager. If that name is generic, this is a hint. */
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

/** Returns the one whose namespace came with the CRD or served its webhook. Namespaces are shared, so not a trace. */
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

/** Returns true if the workload served another driver or other namespaces, or stopped before the objects existed. */
function isUnconcerned(view: View, inquiry: Inquiry, departure: Departure): boolean {
  const { namespace = '', name = '', leases } = departure;
  if (!areOfDriver(inquiry, leases)) return true;
  if (inquiry.manager && leftBefore(view, inquiry, departure)) return true;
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
  const departure = { ...view.nameOf(principal.workload ?? ref), leases: [], evidence: [] };
  const tied = tieOf(view, inquiry, departure, account);
  return tied && areOfDriver(inquiry, principal.leases)
    ? [{ ...departure, account, ...tied, firm: tied.firm && !!principal.workload }]
    : [];
}

/** Guesses a deleted workload's ServiceAccount by name, since no trace records which one it used. */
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
  // If a distinctive field manager added the finalizer, do not match a workload that used a different one.
  if (!distinctive && leases.some((lease) => bearsGroup(lease, inquiry)))
    return tied(true, "The deleted workload's Lease is named after the API group.", 'leases');
  const inSpec = (): boolean =>
    inquiry.objects.some((object) => specFinalizersOf(object).includes(inquiry.finalizer));
  if (
    !distinctive &&
    account &&
    (has(account, 'domain') || ((native || inSpec()) && account.permissions.reconcile))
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
