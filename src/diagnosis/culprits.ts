import { writtenBy } from '../actions/effects.ts';
import { allDeletedWorkloads } from '../attribution/deleted-workloads.ts';
import type { Finding } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import type { ObjectName } from '../model/report.ts';
import { reachable } from '../model/traversal.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Graph, waitersIn } from './graph.ts';
import type { Blockage } from './outcome.ts';
import { objectsInScope, resolveTargets, type Scope } from './scope.ts';
import type { TargetWords } from './targets.ts';

/** A named target that is not terminating. The user wants to know what it blocks. */
export interface Suspect extends ObjectRef {
  /** The target as typed, if the object does not exist. A deleted node or operator can still block deletions. */
  absent?: TargetWords;
}

export function suspectsIn(view: View, scope: Scope): Suspect[] {
  // A user who waits for a target to be deleted is asking about that deletion, not about what the target blocks.
  if (scope.mayBeGone) return [];
  return scope.targets.flatMap((target) =>
    resolveTargets({ ...scope, targets: [target] }, view.snapshot.types).flatMap(
      ({ type, namespace, name }) => {
        const found = view.objects.select(type, namespace, (object) => object.name === name);
        if (!name || found.some((object) => object.deletionTimestamp)) return [];
        return { type, namespace, name, absent: found.length > 0 ? undefined : target };
      },
    ),
  );
}

/** Throws the scope's not-found error for a target that does not exist and blocks nothing. */
export function checkSuspects(view: View, scope: Scope, notBlocking: Suspect[]): void {
  const targets = notBlocking.flatMap(({ absent }) => absent ?? []);
  if (targets.length > 0) objectsInScope(view, { ...scope, targets });
}

/** Returns the deleted workload of a missing-controller finding. It may be named after its ServiceAccount. */
export function deletedWorkloadOfFinding(view: View, finding: Finding): ObjectName | undefined {
  if (!traitsOf(finding).permitsRemoval) return undefined;
  const { namespace, name } = finding.subject;
  const traced = finding.attribution?.candidates.find(({ standing }) => standing === 'departed');
  if (traced && traced.kind !== 'ServiceAccount') return traced;
  const kind = allDeletedWorkloads(view).find(
    (each) => each.namespace === namespace && each.name === name,
  )?.kind;
  return kind ? { kind, namespace, name } : undefined;
}

/** Returns the finding's subject, the controller, the blocked object, and the objects that a fix would change. */
function objectsInvolvedIn(view: View, { finding, chainEnd }: Blockage): ObjectName[] {
  return [
    finding.subject,
    deletedWorkloadOfFinding(view, finding) ?? finding.subject,
    view.nameOf(chainEnd),
    ...(finding.attribution?.candidates ?? []).filter(({ standing }) => standing === 'controller'),
    ...finding.fixes
      .flatMap(({ actions = [] }) => actions.flatMap((each) => writtenBy(each)))
      .map((ref) => view.nameOf(ref)),
  ];
}

/** Narrows the cluster-wide graph to the chains that end at a suspect or start at an `asked` object. */
export function chainsBlockedBy(
  view: View,
  suspects: Suspect[],
  asked: KubeObject[],
  whole: Graph,
): { graph: Graph; blocked: KubeObject[]; culprits: Suspect[] } {
  const matches = whole.blockages.flatMap((blockage) => {
    const involved = objectsInvolvedIn(view, blockage);
    const isInvolved = (suspect: Suspect): boolean =>
      involved.some(
        ({ kind, namespace, name }) =>
          name === suspect.name &&
          kind === view.nameOf(suspect).kind &&
          namespace === (suspect.namespace ?? namespace),
      );
    return suspects.filter(isInvolved).map((suspect) => ({ suspect, blockage }));
  });
  const matched = new Set(matches.map(({ blockage }) => blockage));
  const above = waitersIn(whole)([...matched].map(({ chainEnd }) => chainEnd));
  const below = reachable(
    asked.filter((object) => object.deletionTimestamp),
    (object) => whole.waits.get(object)?.map(({ on }) => on) ?? [],
  );
  const blockages = whole.blockages.filter((each) => matched.has(each) || below.has(each.chainEnd));
  return {
    graph: subgraphOf(whole, new Set([...above, ...below]), blockages),
    blocked: [...above].filter((object) => object.deletionTimestamp),
    culprits: [...new Set(matches.map(({ suspect }) => suspect))],
  };
}

export function subgraphOf({ waits }: Graph, members: Set<KubeObject>, blockages: Blockage[]): Graph {
  const kept = [...waits].filter(([object]) => members.has(object));
  return {
    waits: new Map(kept.map(([object, list]) => [object, list.filter(({ on }) => members.has(on))])),
    blockages,
  };
}
