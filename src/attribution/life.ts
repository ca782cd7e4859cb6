import { components } from '../catalog/tools.ts';
import type { Evidence } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { stoppedAt } from '../snapshot/stopped.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Act, latestWrites, otherManagersOf } from './activity.ts';
import type { Candidate, Ruling } from './candidates.ts';
import { departuresIn, lastBreathOf } from './departures.ts';
import { healthOf } from './health.ts';
import { holderOf } from './holders.ts';
import { bearsGroup, bearsOtherGroup } from './identity.ts';
import { orphanedWebhookOf } from './installs.ts';
import { describeLease, electionLeases, hasMoved, isRenewing } from './leases.ts';
import { areRelated, isAmong, isDistinctive } from './names.ts';
import { permissionsOf, principalsGranted, subjectsWithRules } from './permissions.ts';
import { allPrincipals, goesBy, managersOf, type Principal, principalsNamed } from './principals.ts';
import { couldAsk } from './search.ts';
import type { Circumstances } from './timeline.ts';

export interface Scene extends Circumstances {
  candidates: Candidate[];
  acts: Act[];
}

export interface Weighed extends Scene {
  /** The existing workloads that are not ruled out. */
  standing: Candidate[];
  /** The remaining workloads that are probably not the controller, each with the reason. */
  passedOver: Map<Candidate, Ruling>;
  /** True if a guess may explain a write. That is acceptable for a diagnosis, but never for changing the cluster. */
  guesses: boolean;
  /** Workloads with 0 replicas, which explain any write made while they still had a pod. */
  stopped?: KubeObject[];
}

/** After a write this recent, read the object again to tell a just-deleted controller from one that runs elsewhere. */
const FRESH = 15_000;
/** The pods of a deleted namespace stop within this time, given the default grace period. */
const NAMESPACE_SHUTDOWN = 60_000;
/** A pod may still write for this long after its workload was scaled to zero, with the default grace period. */
const POD_SHUTDOWN = 35_000;

/** Returns evidence of a running controller that no workload in the cluster explains. */
export function signOfLife(scene: Weighed): Evidence | undefined {
  // If the watch counts are inconclusive, also count a Lease that only might be the controller's.
  return strayWatch(scene) ?? strayLease(scene, !scene.watches.only) ?? pastAct(scene) ?? otherWrite(scene);
}

/** Returns evidence that an unidentified controller is running right now. */
export function presentSign(scene: Scene): Evidence | undefined {
  return strayWatch(scene) ?? strayLease(scene, false);
}

/** Returns a write that happened too late to have come from the given scaled-down workloads. */
export function writeSinceStop(known: Weighed, stopped: Candidate[]): Evidence | undefined {
  const { view, inquiry, candidates } = known;
  const scene = {
    ...known,
    // If the controller's field manager is known, ignore edits from dashboards and GitOps tools.
    acts: known.acts.filter(
      ({ by }) =>
        !inquiry.manager || by === inquiry.manager || stopped.some(({ principal }) => goesBy(principal, by)),
    ),
    passedOver: new Map([...known.passedOver].filter(([each]) => !stopped.includes(each))),
    stopped: stopped.flatMap(({ principal }) => principal.workload ?? []),
  };
  // A second install serves other namespaces under the same name.
  const isOfSibling = ({ object, by }: Act): boolean =>
    object.namespace !== inquiry.namespace &&
    candidates.some(({ principal, health }) => health.state === 'running' && goesBy(principal, by));
  return (
    pastAct(scene) ??
    latestWrites(view, inquiry).items.find((act) => !isOfSibling(act) && !isAccountedFor(scene, act))
      ?.evidence
  );
}

/** Returns evidence of an unexplained watch. Wildcard RBAC explains none: that workload may be the controller. */
function strayWatch({ view, inquiry, watches }: Scene): Evidence | undefined {
  if (watches.extra === 0) return undefined;
  const explained = view.memo(`watchers|${inquiry.typeKey}`, () => {
    const watching = [...subjectsWithRules(view, inquiry)].flatMap(([namespace, grants]) =>
      grants.filter((grant) => permissionsOf([grant], { ...inquiry, namespace }).watch),
    );
    const principals = new Set(watching.flatMap((grant) => principalsGranted(view, grant)));
    return [...principals].reduce((sum, principal) => sum + watchingPodsOf(view, principal), 0);
  });
  return watches.extra > explained ? watches.evidence[0] : undefined;
}

/** Counts the pods that watch. With leader election, only the leader runs controllers. */
function watchingPodsOf(view: View, principal: Principal): number {
  const pods = Math.max(
    principal.workload?.body?.workload?.ready ?? 0,
    healthOf(view, principal).pods.length,
  );
  return principal.leases.length > 0 ? Math.min(pods, principal.leases.length) : pods;
}

function strayLease({ view, inquiry, traces }: Scene, nearToo: boolean): Evidence | undefined {
  const { manager, domain } = inquiry;
  const stray = view.memo('stray leases', () => {
    const placed = new Set(
      [...allPrincipals(view).filter(({ workload }) => workload), ...departuresIn(view)].flatMap(
        ({ leases }) => leases,
      ),
    );
    return electionLeases(view).items.filter((lease) => !placed.has(lease) && !holderOf(view, lease)?.pod);
  });
  const lease = stray.find((each) => {
    const sameManager = !!manager && managersOf(each).includes(manager);
    const inherited = traces.some(({ leases }) => leases.some(({ name }) => name === each.name));
    const tied = (sameManager && isDistinctive(manager)) || inherited || bearsGroup(each, inquiry);
    const builtIn = (each.managers ?? []).some(({ name }) => isAmong(components, name));
    const near =
      (sameManager && traces.length > 0) ||
      areRelated(each.name, domain) ||
      (!builtIn && traces.some(({ namespace }) => namespace === each.namespace));
    return (tied || (nearToo && near && !bearsOtherGroup(view, each, inquiry))) && isRenewing(view, each);
  });
  return lease && { text: describeLease(view, lease), source: view.label(lease) };
}

/** Returns a write or event of any age that no deleted pod and no other finalizer's controller explains. */
function pastAct(scene: Weighed): Evidence | undefined {
  const { view, inquiry, acts, watches, candidates } = scene;
  const others = otherManagersOf(inquiry);
  const isOthers = (by: string): boolean =>
    by !== inquiry.manager &&
    (others.includes(by) ||
      // Many clients write to built-in kinds, and a type's own controller writes regardless of other finalizers.
      inquiry.builtIn ||
      principalsNamed(view, by).some(
        (each) => isDistinctive(by) || candidates.some(({ principal }) => principal === each),
      ) ||
      (!inquiry.native &&
        candidates.some(({ permissions, health }) => permissions.reconcile && health.state === 'running')));
  const act = acts.find(({ by, certain }) => (certain || !watches.only) && !isOthers(by));
  return act && !isAccountedFor(scene, act) ? act.evidence : undefined;
}

/** A controller that polls from outside the cluster is visible only by its writes, possibly to other objects. */
function otherWrite(scene: Weighed): Evidence | undefined {
  return latestWrites(scene.view, scene.inquiry).items.find((act) => !isAccountedFor(scene, act))?.evidence;
}

/** Returns true if this may be the last write of an uninstalled operator that left only its webhook behind. */
function isLastWrite({ view, inquiry, watches }: Scene, { by, time }: Act): boolean {
  const webhook =
    (watches.only ? by === inquiry.manager : watches.extra > 0) && orphanedWebhookOf(view, inquiry);
  if (!webhook) return false;
  const home = view.objects.get({ type: Types.namespace, name: webhook.service.namespace });
  return !(view.since(home?.deletionTimestamp) - view.since(time) > NAMESPACE_SHUTDOWN);
}

/** Returns true if a deleted pod, a stopped workload or an unlikely candidate may have made the write. */
function isAccountedFor(scene: Weighed, act: Act): boolean {
  const { view, inquiry, traces, watches, passedOver, guesses, stopped = [] } = scene;
  const mayHaveWritten = ({ principal, permissions }: Candidate): boolean =>
    permissions.update !== 'none' && goesBy(principal, act.by);
  if ([...passedOver.keys()].some(mayHaveWritten)) return true;
  const isLive = !view.objects.get(act.object)?.deletionTimestamp;
  const ago = view.since(act.time);
  const byTrace = traces.some((trace) => {
    const { until, name, added } = trace;
    if (until) return view.since(until) - ago <= lastBreathOf(trace);
    // Live objects are written to constantly, so only a trace with a known stop time can explain such a write.
    if (isLive) return false;
    // The stop time is unknown, so require the workload's own name on the write, or proof that nothing else watches.
    const own = act.by === name || (added && act.by === inquiry.manager);
    return watches.only ? own || act.by === inquiry.manager || ago >= FRESH : own && isDistinctive(act.by);
  });
  const byStopped = stopped.some((each) => !(view.since(stoppedAt(view, each)) - ago > POD_SHUTDOWN));
  const accounted =
    byTrace || byStopped || (guesses && traces.length === 0 && !isLive && isLastWrite(scene, act));
  if (!accounted || !(ago < FRESH)) return accounted;
  // A live Secret is never read.
  if (isLive && act.object.type === 'secrets') return false;
  // The second read compares field managers, which the metadata scan omits for live objects.
  view.fetch(act.object);
  return !(hasMoved(view, act.object) ?? couldAsk(view, 'secondLook'));
}
