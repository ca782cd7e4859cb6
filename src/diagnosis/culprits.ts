import { writtenBy } from '../actions/reach.ts';
import { departuresIn } from '../attribution/departures.ts';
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
export function checkSuspects(view: View, scope: Scope, cleared: Suspect[]): void {
  const targets = cleared.flatMap(({ absent }) => absent ?? []);
  if (targets.length > 0) objectsInScope(view, { ...scope, targets });
}

/** Returns the deleted workload of a missing-controller finding. It may be named after its ServiceAccount. */
export function departedBehind(view: View, finding: Finding): ObjectName | undefined {
  if (!traitsOf(finding).permitsRemoval) return undefined;
  const { namespace, name } = finding.subject;
  const traced = finding.attribution?.candidates.find(({ standing }) => standing === 'departed');
  if (traced && traced.kind !== 'ServiceAccount') return traced;
  const kind = departuresIn(view).find((each) => each.namespace === namespace && each.name === name)?.kind;
  return kind ? { kind, namespace, name } : undefined;
}

/** Returns the finding's subject, the controller, the blocked object, and the objects that a fix would change. */
function partiesTo(view: View, { finding, holder }: Blockage): ObjectName[] {
  return [
    finding.subject,
    departedBehind(view, finding) ?? finding.subject,
    view.nameOf(holder),
    ...(finding.attribution?.candidates ?? []).filter(({ standing }) => standing === 'controller'),
    ...finding.fixes
      .flatMap(({ actions = [] }) => actions.flatMap((each) => writtenBy(each)))
      .map((ref) => view.nameOf(ref)),
  ];
}

/** Narrows the cluster-wide graph to the chains that end at a suspect or start at an `asked` object. */
export function heldBy(
  view: View,
  suspects: Suspect[],
  asked: KubeObject[],
  whole: Graph,
): { graph: Graph; held: KubeObject[]; culprits: Suspect[] } {
  const charges = whole.blockages.flatMap((blockage) => {
    const parties = partiesTo(view, blockage);
    const isParty = (suspect: Suspect): boolean =>
      parties.some(
        ({ kind, namespace, name }) =>
          name === suspect.name &&
          kind === view.nameOf(suspect).kind &&
          namespace === (suspect.namespace ?? namespace),
      );
    return suspects.filter(isParty).map((suspect) => ({ suspect, blockage }));
  });
  const charged = new Set(charges.map(({ blockage }) => blockage));
  const above = waitersIn(whole)([...charged].map(({ holder }) => holder));
  const below = reachable(
    asked.filter((object) => object.deletionTimestamp),
    (object) => whole.waits.get(object)?.map(({ on }) => on) ?? [],
  );
  const blockages = whole.blockages.filter((each) => charged.has(each) || below.has(each.holder));
  return {
    graph: partOf(whole, new Set([...above, ...below]), blockages),
    held: [...above].filter((object) => object.deletionTimestamp),
    culprits: [...new Set(charges.map(({ suspect }) => suspect))],
  };
}

export function partOf({ waits }: Graph, members: Set<KubeObject>, blockages: Blockage[]): Graph {
  const kept = [...waits].filter(([object]) => members.has(object));
  return {
    waits: new Map(kept.map(([object, list]) => [object, list.filter(({ on }) => members.has(on))])),
    blockages,
  };
}
