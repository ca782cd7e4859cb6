import { changesOf } from '../actions/change.ts';
import { objectArgs } from '../actions/command.ts';
import { releaseFixes, removeFinalizerAction, removeFinalizerFix } from '../actions/finalizer-fixes.ts';
import { saferThan } from '../actions/fix.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import { reachable } from '../model/traversal.ts';
import { contentOf, instancesOf } from '../snapshot/content.ts';
import { conditionOf } from '../snapshot/facts.ts';
import { Finalizers, finalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf } from '../text/phrases.ts';
import type { Policy } from './policy.ts';
import type { Proposal, Refused } from './step.ts';

/** Proposes the removals that --force-finalizer asks for, on the targets and their chains. */
export function forcedProposals(
  { view, graph, inScope, bounds }: Diagnosis,
  { force }: Policy,
): { proposals: Proposal[]; refusals: Refused[] } {
  const forcedOn = (object: KubeObject): string[] =>
    object.deletionTimestamp ? finalizersOf(object).filter((name) => force.includes(name)) : [];
  // Do not follow an inferred wait from an object whose own finalizer is force-removed.
  const chain = reachable(force.length > 0 ? inScope : [], (object) =>
    (graph.waits.get(object) ?? []).flatMap(({ on, via }) => (via && forcedOn(object).length > 0 ? [] : on)),
  );
  const proposals: Proposal[] = [];
  const refusals: Refused[] = [];
  for (const object of [...chain].reverse()) {
    for (const finalizer of forcedOn(object)) {
      const content = describeRemainingContent(view, object, finalizer);
      if (content) {
        refusals.push({
          reason: `${finalizer} is not removed from ${view.label(object)}, because ${content}. Removing it would orphan any content in etcd. Delete the content first: stuckctl diagnose shows what blocks it.`,
          command: invoke('stuckctl', 'diagnose', ...objectArgs(object)),
        });
        continue;
      }
      const action = { ...removeFinalizerAction(view, object, finalizer), forced: true } as const;
      const [fix, subject] = [
        { ...removeFinalizerFix(view, object, finalizer), actions: [action] },
        { chainEnd: object, finalizer },
      ];
      const withheld = bounds.whyHandsOff(fix, subject) ?? bounds.whyWithheld(action, object);
      if (withheld) {
        refusals.push({ reason: `${finalizer} is not removed from ${view.label(object)}. ${withheld}` });
        continue;
      }
      proposals.push({
        summary: fix.summary,
        origin: 'force',
        reason: 'You asked to force-remove the finalizer.',
        changes: changesOf(view, fix, subject),
        safer: saferThan(fix, releaseFixes(view, object, finalizer)),
      });
    }
  }
  return { proposals, refusals };
}

function describeRemainingContent(view: View, object: KubeObject, finalizer: string): string | undefined {
  const isNamespace = object.type === Types.namespace && finalizer === Finalizers.namespace;
  if (!isNamespace && finalizer !== Finalizers.crd) return undefined;
  const content = isNamespace ? contentOf(view, object) : instancesOf(view, object);
  if (content.length > 0)
    return `it still has ${count(content.length, 'object')}: ${listOf(content.map((each) => view.label(each)))}`;
  if (!isNamespace)
    return view.type(object.name) && view.coverage(object.name) === 'whole'
      ? undefined
      : 'its instances could not be listed';
  const reported = ['NamespaceContentRemaining', 'NamespaceDeletionContentFailure']
    .map((type) => conditionOf(object, type))
    .find((condition) => condition?.status === 'True');
  if (reported) return `its status reports remaining content: ${reported.message}`;
  // An API that is down for everyone is the usual reason to force a namespace. A list that failed for us is not.
  const unlisted = view.snapshot.types.filter(
    (type) => type.namespaced && view.coverage(typeKey(type), object.name) !== 'whole',
  );
  return unlisted.length > 0
    ? `${count(unlisted.length, 'resource type')} in it could not be listed, and may have objects`
    : undefined;
}

export function checkForcedNames({ view, inScope, graph, stuckAfter }: Diagnosis, { force }: Policy): void {
  const chain = [...inScope, ...graph.waits.keys()].filter((object) => object.deletionTimestamp);
  const present = new Set(chain.flatMap(finalizersOf));
  // A recent deletion's chain is still growing, so any object may join it.
  const isForming = chain.some((object) => view.waited(object) < stuckAfter);
  const mayAppear = (name: string): boolean =>
    isForming &&
    view.snapshot.types.some((type) =>
      view.objects.select(typeKey(type)).some((object) => finalizersOf(object).includes(name)),
    );
  const unknown = force.find((name) => !present.has(name) && !mayAppear(name));
  if (unknown !== undefined && present.size > 0) {
    throw new UserError(
      `neither the target nor its blockers have the finalizer "${unknown}"`,
      `Finalizers found: ${listOf([...present].sort(), 8)}.`,
    );
  }
}
