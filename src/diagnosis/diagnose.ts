import type { PlanContext } from '../actions/change.ts';
import { diskRecord } from '../actions/disks.ts';
import { directWaitersIn } from '../graph/wait.ts';
import { groupBy } from '../model/group-by.ts';
import type { Edge, Report, ReportObject, TemporaryChange } from '../model/report.ts';
import type { Premises } from '../safety/reach.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { overdueMs } from '../snapshot/facts.ts';
import { finalizersOf } from '../snapshot/finalizers.ts';
import { managedBy } from '../snapshot/managed-by.ts';
import { describeMarker, MARKED_TYPES, markersOn } from '../snapshot/marker.ts';
import { compareRefs, compareText, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { apiVersionOf, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Bounds, boundsOf, withinBounds } from './bounds.ts';
import { type RootCause, rootCauses } from './causes.ts';
import { chainsBlockedBy, type Suspect, subgraphOf } from './culprits.ts';
import { whileDeleting } from './deleting.ts';
import { buildGraph, type Graph } from './graph.ts';
import { noteOnIgnored, skipTestFor, whyIgnored } from './ignored.ts';
import { noteOnRecentDeletions, noteOnUnexamined, notesOn } from './notes.ts';
import { noteOnUnmatched, pickedAmong } from './picking.ts';
import { limitStoppingPods, oldestFirst, prefetchForRules } from './prefetch.ts';
import { awaitedBy } from './progress.ts';
import { rescueOffers } from './rescue-offers.ts';
import { coverOf, objectsInScope, type Scope } from './scope.ts';
import { type Stakes, stakesOf } from './stakes.ts';

export interface Query {
  scope: Scope;
  /** In milliseconds. An object that has been terminating for less time is progressing, not stuck. */
  stuckAfter: number;
  /** Also follows the chains of recent deletions, reporting only causes that are certain to block them. */
  followsYoung?: boolean;
  /** The keys and codes given with --cause. */
  picks?: string[];
  /** Objects blocked by one of these targets are in scope too. */
  suspects?: Suspect[];
  /** Skips objects marked with stuckctl.io/ignore, unless they are named as targets. */
  heedsIgnore?: boolean;
  /** The objects of a `delete`, used instead of those that the scope selects. */
  target?: Pick<Premises, 'covers' | 'ordered'> & {
    /** A live object in this list is one whose delete request was rejected. */
    objects: KubeObject[];
    /** A deletion is examined from this age. Until `stuckAfter`, only repairs are automatic. */
    examineAfter: number;
  };
}

/** `picks` narrows everything except the report's objects, edges and causes, which explain what stays stuck. */
export interface Diagnosis extends PlanContext {
  stakes: Stakes;
  stuckAfter: number;
  inScope: KubeObject[];
  bounds: Bounds;
  graph: Graph;
  causes: RootCause[];
  /** The causes in scope that were not picked. */
  unpicked: RootCause[];
  /** The suspects that block nothing. */
  notBlocking: Suspect[];
  /** The objects in scope that were skipped because of stuckctl.io/ignore. */
  accepted: KubeObject[];
  report: Report;
}

function askedAbout(view: View, { scope, heedsIgnore, target }: Query): KubeObject[] {
  if (target) return target.objects;
  const objects = objectsInScope(view, scope);
  if (!heedsIgnore) return objects;
  const isSkipped = skipTestFor(view, scope);
  return objects.filter((object) => !isSkipped(object));
}

/** Returns a test for deletions old enough to examine. A pod's age includes its grace period, where it can hang too. */
function oldEnoughTest(view: View, query: Query): (object: KubeObject) => boolean {
  const stuckAfter = query.target?.examineAfter ?? query.stuckAfter;
  return (object) => view.waited(object) + (object.gracePeriodSeconds ?? 0) * 1000 >= stuckAfter;
}

function graphFor(view: View, inScope: KubeObject[], query: Query, samplesOnly: boolean): Graph {
  const { suspects = [], stuckAfter } = query;
  const isOld = oldEnoughTest(view, query);
  const isRoot = (each: KubeObject): boolean =>
    isOld(each) || (!!query.followsYoung && !!each.deletionTimestamp);
  const roots = limitStoppingPods(
    view,
    oldestFirst((suspects.length > 0 ? view.terminating() : inScope).filter(isRoot)),
  );
  // On a healthy cluster, stop after the metadata scan and a read of the pods that are slow to stop.
  if (roots.some((root) => view.waited(root) >= 0)) prefetchForRules(view, roots);
  else readBodies(view, roots);
  // A pod whose grace period has only just ended may still be being killed.
  const hadTime = (object: KubeObject): boolean =>
    view.waited(object) < 0 ? isOld(object) : overdueMs(view, object) >= stuckAfter;
  const first = samplesOnly && view.wanted.size > 0 ? [] : roots;
  const graph = buildGraph(view, first, hadTime, stuckAfter, samplesOnly);
  return query.target ? whileDeleting(view, graph, inScope, hadTime) : graph;
}

/** Runs the rules on samples only, to fill `view.wanted`. */
export function runOnSamples(view: View, query: Query): void {
  graphFor(view, askedAbout(view, query), query, true);
}

/** Returns the objects in scope and their chains. Finding what a suspect blocks takes the whole cluster's graph. */
function findChains(view: View, query: Query): { inScope: KubeObject[]; found: Graph; culprits: Suspect[] } {
  const asked = askedAbout(view, query);
  const found = graphFor(view, asked, query, false);
  if (!query.suspects?.length) return { inScope: asked, found, culprits: [] };
  const { graph, blocked, culprits } = chainsBlockedBy(view, query.suspects, asked, found);
  return { inScope: [...new Set([...asked, ...blocked])], found: graph, culprits };
}

function narrowed(
  inScope: KubeObject[],
  graph: Graph,
  causes: RootCause[],
): Pick<Diagnosis, 'inScope' | 'graph'> {
  const waiting = new Set(causes.flatMap((each) => [...each.waiting]));
  return {
    inScope: inScope.filter((object) => waiting.has(object)),
    graph: subgraphOf(
      graph,
      waiting,
      causes.flatMap(({ blockages }) => blockages),
    ),
  };
}

/** Pure: the same snapshot always gives the same diagnosis. */
export function diagnose(view: View, query: Query): Diagnosis {
  const { scope, stuckAfter, picks, suspects = [] } = query;
  const { inScope, found, culprits } = findChains(view, query);
  const { covers = coverOf(scope, inScope), ordered } = query.target ?? {};
  const premises = { covers, ordered, suspectedWaitersOf: directWaitersIn(found) };
  const scene = { view, premises };
  const bounds = boundsOf(scene, scope, inScope, found);
  const graph = withinBounds(found, bounds);
  const all = rootCauses(scene, graph);
  // Apply --cause last, so that each cause is judged with all of its effects.
  const causes = picks ? pickedAmong(all, picks) : all;
  const picked = picks ? narrowed(inScope, graph, causes) : { inScope, graph };
  const accepted = query.heedsIgnore ? objectsInScope(view, scope).filter(skipTestFor(view, scope)) : [];
  // An ignored object is not unblocked, but its disk is still at risk.
  const stakes = stakesOf(
    scene,
    scope,
    [...picked.inScope, ...(picks ? [] : accepted)],
    picked.graph,
    bounds,
  );
  const notes = [
    ...(query.target ? [] : notesOn(view, scope, inScope)),
    ...noteOnUnexamined(
      inScope
        .filter(oldEnoughTest(view, query))
        .filter((each) => view.waited(each) < 0 && !found.waits.has(each)),
    ),
    ...noteOnUnmatched(all, picks ?? []),
    ...noteOnIgnored(view, accepted),
    ...(suspects.length > 0 ? noteOnRecentDeletions(view, stuckAfter) : []),
  ];

  const report: Report = {
    schemaVersion: 1,
    source: view.snapshot.source,
    scope: {
      description: scope.description,
      arguments: scope.arguments,
      stuckAfterSeconds: stuckAfter / 1000,
      culprits: culprits.length > 0 ? culprits.map((culprit) => view.nameOf(culprit)) : undefined,
    },
    notes: notes.length > 0 ? notes : undefined,
    coverage: coverageOf(view),
    objects: objectsOf(view, inScope, graph, all, oldEnoughTest(view, query)),
    disksAtRisk: stakes.disks.map((disk) => diskRecord(view, disk)),
    rescues: rescueOffers(view, stakes, picked.inScope, stuckAfter),
    edges: edgesOf(graph),
    causes: all.map(({ cause }) => cause),
    temporaryChanges: temporaryChanges(view),
  };
  const unpicked = picks ? all.filter((each) => !causes.includes(each)) : [];
  const notBlocking = suspects.filter((suspect) => !culprits.includes(suspect));
  return { ...scene, ...picked, stuckAfter, stakes, bounds, causes, unpicked, notBlocking, accepted, report };
}

function objectsOf(
  view: View,
  inScope: KubeObject[],
  graph: Graph,
  causes: RootCause[],
  isOld: (object: KubeObject) => boolean,
): ReportObject[] {
  const links = causes.flatMap(({ cause, waiting }) =>
    [...waiting].map((object) => ({ object, id: cause.id })),
  );
  const causesOf = groupBy(links, ({ object }) => object);
  return [...new Set([...inScope, ...graph.waits.keys()])].sort(compareRefs).map((object) => {
    const ids = causesOf.get(object)?.map(({ id }) => id) ?? [];
    // An object is not stuck, however old, while everything that it waits for is making progress.
    const stuck = ids.length > 0 && isOld(object);
    const type = view.type(object.type);
    return {
      id: idOf(object),
      apiVersion: type ? apiVersionOf(type) : '',
      ...view.nameOf(object),
      shortName: type?.shortNames[0],
      uid: object.uid,
      deletionTimestamp: object.deletionTimestamp,
      deletionGracePeriodSeconds: object.gracePeriodSeconds || undefined,
      finalizers: finalizersOf(object),
      state: !object.deletionTimestamp ? 'live' : stuck ? 'stuck' : 'progressing',
      waitsFor: object.deletionTimestamp && ids.length === 0 ? awaitedBy(view, object, graph) : undefined,
      managedBy: managedBy(view, object),
      ignored: whyIgnored(view, object),
      causes: ids,
    };
  });
}

function edgesOf(graph: Graph): Edge[] {
  return [...graph.waits]
    .flatMap(([from, waits]) =>
      waits.map(({ on, type, via, messageOnly }) => ({
        from: idOf(from),
        to: idOf(on),
        type,
        inferred: via !== undefined,
        via,
        messageOnly: messageOnly || undefined,
      })),
    )
    .sort((a, b) => compareText(a.from, b.from) || compareText(a.to, b.to));
}

export function coverageOf(view: View): Report['coverage'] {
  const { types, reads, gaps: scanGaps } = view.snapshot;
  const missed = new Map([...view.missed].map((gap) => [`${gap.resource}|${gap.reason}`, gap]));
  const gaps = [...scanGaps, ...missed.values()].sort(
    (a, b) => compareText(a.resource, b.resource) || compareText(a.message, b.message),
  );
  const read = new Set(reads.map(({ type }) => type));
  return {
    complete: gaps.length === 0,
    typesRead: types.filter((type) => read.has(typeKey(type)) || view.isOnDemand(typeKey(type))).length,
    typesTotal: types.length,
    eventsOnDemand: view.snapshot.eventsOnDemand,
    gaps,
  };
}

function temporaryChanges(view: View): TemporaryChange[] {
  return MARKED_TYPES.flatMap((type) => view.objects.select(type)).flatMap((object) =>
    markersOn(object).map(({ run, marker }) => ({
      object: view.nameOf(object),
      summary: describeMarker(object, marker),
      run,
      expiresAt: marker.expiresAt,
      abandoned: view.since(marker.expiresAt) > 0,
    })),
  );
}
