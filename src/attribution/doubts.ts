import { rbacCoverage } from '../rbac/grants.ts';
import { readEventsAbout } from '../snapshot/events.ts';
import { conditionOf, templateOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, type Listing, type View, weakest } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { latestWrites } from './activity.ts';
import type { Candidate } from './candidates.ts';
import { electionLeases, lacksSecondLeaseRead } from './leases.ts';
import { describePrincipal, strayPodsOf, workloadCoverage } from './principals.ts';
import { MAX_SEARCHED, type Search } from './search.ts';
import type { CandidateContext, RankedCandidates } from './signs-of-life.ts';
import { ranWhileObjectsExisted, readTraceEvents } from './traces.ts';
import { stoppedWorkloadsWithoutRbac } from './unbound.ts';

// A verdict is more confident than `possible`, and so permits removing a finalizer, only if both lists are empty.

/** Returns a sentence for each group of candidates that could update the objects and are not ruled out. */
export function doubtsFromCandidates({
  view,
  inquiry,
  remaining,
  traces,
  candidates,
  unlikely,
}: RankedCandidates): string[] {
  const able = candidates.filter(({ permissions }) => permissions.update !== 'none');
  const idle = able.filter(({ health }) => health.state === 'gone');
  // A token can be used without a pod, and watch counts cannot reveal a ServiceAccount that is not allowed to watch.
  const pollers = idle.filter(
    ({ principal: { account }, permissions }) =>
      !permissions.mayWatch &&
      !traces.some(ranWhileObjectsExisted) &&
      view.objects.get({ type: Types.serviceAccount, ...account }),
  );
  const names = [
    ...[...remaining.filter((each) => able.includes(each) && !unlikely.has(each)), ...pollers].map(
      ({ principal }) => describePrincipal(view, principal),
    ),
    ...new Set(
      able.flatMap((each) => otherUsersOfServiceAccount(view, each).map((other) => view.label(other))),
    ),
  ];
  const namespaces = new Set([
    ...traces.map(({ namespace }) => namespace),
    ...idle
      .filter(
        ({ permissions }) => permissions.update === 'specific' && (permissions.reconcile || !inquiry.builtIn),
      )
      .map(({ principal }) => principal.account.namespace),
  ]);
  const [unknown] = [
    ...[...namespaces].flatMap((namespace) => unknownWorkloadsIn(view, namespace)),
    ...idle.flatMap(({ principal: { account } }) =>
      unknownWorkloadsIn(view, account.namespace).filter((each) => mayRunAs(view.fetch(each), account)),
    ),
  ];
  const unbound = stoppedWorkloadsWithoutRbac({ view, inquiry, candidates, traces }, namespaces).map(
    (principal) => describePrincipal(view, principal),
  );
  return [
    ...[...unlikely].map(
      ([{ principal }, { reason }]) =>
        `${describePrincipal(view, principal)} is probably not the controller: it ${reason}.`,
    ),
    unbound.length > 0 &&
      `${listOf(unbound)} ${unbound.length > 1 ? 'have' : 'has'} no ready pod, and could be a controller that lost its RBAC. Check serviceAccountName and the role bindings.`,
    names.length > 0 &&
      `${listOf(names)} ${names.length > 1 ? 'have' : 'has'} RBAC to update these objects, and could be the controller.`,
    unknown && `${view.label(unknown)} could run the controller, and was not examined.`,
  ].filter((doubt) => typeof doubt === 'string');
}

/** The types whose metadata identifies Lease holders, deleted workloads and other ways to run a controller. */
const LISTED = [
  ...[Types.serviceAccount, Types.replicaSet, 'replicationcontrollers', Types.job],
  ...[Types.node, Types.namespace],
];

/** Returns the sources that could show a running controller but were forbidden, failed or were skipped. */
export function doubtsFromGaps({
  view,
  inquiry,
  watches,
  search,
  candidates,
}: CandidateContext & { search: Search }): string[] {
  const namespaces = candidates.flatMap(({ principal, permissions }) =>
    permissions.update === 'none' ? [] : principal.account.namespace,
  );
  const sources: [string, Coverage][] = [
    ['workloads', weakest(workloadCoverage(view), ...namespaces.map((home) => jobsIn(view, home).coverage))],
    ['roles and bindings', rbacCoverage(view, inquiry.namespace)],
    ['Leases', lacksSecondLeaseRead(view) ? 'none' : electionLeases(view).coverage],
    ['events', readTraceEvents(view, inquiry)],
    ['events', weakest(...new Set(inquiry.objects.map((object) => readEventsAbout(view, object))))],
    [`other ${inquiry.type.kind} objects`, latestWrites(view, inquiry).coverage],
    ...LISTED.map((type): [string, Coverage] => [type, view.coverage(type)]),
  ];
  const unread = [...sources.flatMap(([what, read]) => (read === 'whole' ? [] : what)), ...search.unread];
  return [
    watches.unread,
    unread.length > 0 &&
      `Could not read all ${listOf([...new Set(unread)])}, which could show the controller.`,
    search.skipped.size > 0 &&
      `More than ${MAX_SEARCHED} ${listOf([...search.skipped])} could show the controller. stuckctl reads only ${MAX_SEARCHED}.`,
  ].filter((doubt) => typeof doubt === 'string');
}

/** A workload whose template was not read may run as any ServiceAccount. */
function mayRunAs(workload: KubeObject | undefined, { name }: { name: string }): boolean {
  return (templateOf(workload)?.serviceAccount ?? name) === name;
}

/** Returns the pods and unfinished Jobs that use the candidate's ServiceAccount but belong to no known workload. */
function otherUsersOfServiceAccount(view: View, { principal: { account } }: Candidate): KubeObject[] {
  const jobs = jobsIn(view, account.namespace).items.filter(
    (job) =>
      mayRunAs(job, account) &&
      !['Complete', 'Failed'].some((type) => conditionOf(job, type)?.status === 'True'),
  );
  return [...jobs, ...strayPodsOf(view, account)];
}

/** Lists Jobs, because a suspended or backing-off Job has no pod. Skips those of a CronJob, itself a candidate. */
function jobsIn(view: View, namespace: string): Listing {
  return view.memo(`own jobs|${namespace}`, () => {
    const isOwn = ({ owners, deletionTimestamp }: KubeObject): boolean =>
      !deletionTimestamp && owners?.[0]?.kind !== 'CronJob';
    if (view.objects.select(Types.job, namespace, isOwn).length === 0)
      return { items: [], coverage: 'whole' };
    const { items, coverage } = view.bodies(Types.job, namespace);
    return { items: items.filter(isOwn), coverage };
  });
}

/** A Rollout or DeploymentConfig with 0 replicas is visible only as a replica set that no Deployment owns. */
function unknownWorkloadsIn(view: View, namespace: string | undefined): KubeObject[] {
  return [Types.replicaSet, 'replicationcontrollers'].flatMap((type) =>
    view.objects.select(
      type,
      namespace,
      ({ owners, deletionTimestamp }) => !deletionTimestamp && owners?.[0]?.kind !== 'Deployment',
    ),
  );
}
