import type { PlanContext } from '../actions/change.ts';
import { isDiskGone } from '../actions/disks.ts';
import { type Finding, leadingFinding, mergeKey } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { digest } from '../model/digest.ts';
import { groupBy } from '../model/group-by.ts';
import type { Cause, ManagedBy } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import { userOf } from '../rbac/identity.ts';
import type { Start } from '../safety/cascade.ts';
import { cascadeOf } from '../safety/cascade.ts';
import { harmOf } from '../safety/cleanups.ts';
import { isDue } from '../safety/controllers.ts';
import type { Link } from '../safety/links.ts';
import { linked } from '../safety/links.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { managedBy } from '../snapshot/managed-by.ts';
import { compareText, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { type Graph, waitersIn } from './graph.ts';
import { whyIgnored } from './ignored.ts';
import type { Blockage } from './outcome.ts';
import { remediesFor } from './remedies.ts';

/** A cause in the report, with the objects that it blocks. */
export interface RootCause {
  cause: Cause;
  blockages: Blockage[];
  /** The objects that the cause blocks, directly or indirectly. */
  waiting: Set<KubeObject>;
}

const KEY_LENGTH = 6;

export function isCauseKey(word: string): boolean {
  return word.length === KEY_LENGTH && /^[0-9a-f]+$/.test(word);
}

/** Merges the findings that share a culprit, and sorts the causes by impact, then by certainty. */
export function rootCauses(scene: PlanContext, graph: Graph): RootCause[] {
  const above = waitersIn(graph);
  const merged = [...groupBy(graph.blockages, ({ finding }) => mergeKey(finding)).values()].flatMap(
    (blockages) => {
      const waiting = above(blockages.map(({ chainEnd }) => chainEnd));
      return merge(scene, blockages, waiting) ?? [];
    },
  );
  const rank = ({ cause }: RootCause): number =>
    Number(!!traitsOf(cause).unexplained) * 2 + Number(cause.confidence === 'possible');
  merged.sort(
    (a, b) =>
      b.cause.disksAtRisk - a.cause.disksAtRisk ||
      Number(!!a.cause.ignored) - Number(!!b.cause.ignored) ||
      b.cause.blocks.length - a.cause.blocks.length ||
      rank(a) - rank(b) ||
      compareText(a.cause.code, b.cause.code) ||
      compareText(a.cause.holds[0] ?? '', b.cause.holds[0] ?? '') ||
      compareText(a.cause.summary, b.cause.summary),
  );
  merged.forEach(({ cause }, index) => {
    cause.id = `c${index + 1}`;
  });
  return merged;
}

function merge(scene: PlanContext, blockages: Blockage[], waiting: Set<KubeObject>): RootCause | undefined {
  const findings = blockages.map(({ finding }) => finding);
  const best = leadingFinding(findings);
  if (!best) return undefined;
  const details = new Map(
    findings.flatMap((each) => each.details ?? []).map((detail) => [detail.text, detail]),
  );
  for (const { text } of best.evidence) details.delete(text);
  const parts = [...new Set(findings.flatMap(({ part }) => (part && part !== best.part ? part : [])))].sort();
  const also =
    parts.length > 0
      ? [{ text: `The same fault affects ${listOf(parts, 2)}.`, source: 'merged findings' }]
      : [];
  const remedies = remediesFor(scene, best, blockages);
  const ids = (objects: KubeObject[]): string[] => [...new Set(objects)].map(idOf).sort();
  return {
    blockages,
    waiting,

    cause: {
      id: '',
      key: digest(mergeKey(best)).slice(0, KEY_LENGTH),
      code: best.code,
      confidence: best.confidence,
      summary: best.summary,
      subject: best.subject,
      managedBy: managerOfSubject(scene.view, best),
      evidence: [...best.evidence, ...also, ...[...details.values()].slice(0, 5)],
      ruledOut: best.ruledOut ?? [],
      attribution: best.attribution,
      finalizers: [...new Set(blockages.flatMap(({ finalizer }) => finalizer ?? []))].sort(),
      holds: ids(blockages.map(({ chainEnd }) => chainEnd)),
      blocks: ids([...waiting].filter((object) => object.deletionTimestamp)),
      disksAtRisk: disksBehind(scene.view, waiting),
      ignored:
        [...waiting].every((object) => !object.deletionTimestamp || whyIgnored(scene.view, object)) ||
        undefined,
      remedies,
    },
  };
}

function managerOfSubject(view: View, { subject }: Finding): ManagedBy | undefined {
  const objects = view
    .typesNamed(subject.kind)
    .map((type) => view.objects.get({ ...subject, type: typeKey(type) }));
  const { kind, namespace = '', name } = subject;
  // The scan skips the labels of a live ServiceAccount, so use the labels of its bindings.
  const bindings =
    kind === 'ServiceAccount'
      ? grantsOf(view, userOf({ namespace, name })).filter(({ binding }) =>
          binding.body?.binding?.subjects.every((each) => each.name === name),
        )
      : [];
  return [...objects, ...bindings.map(({ binding }) => binding)]
    .map((object) => managedBy(view, object))
    .find(Boolean);
}

/** Counts the disks at risk along the reported chain. A fix's risk also counts other objects that may be waiting. */
function disksBehind(view: View, waiting: Set<KubeObject>): number {
  const starts = [...waiting].flatMap((object): Start[] =>
    isDue(view, object) ? [{ object, as: 'freed' }] : [],
  );
  const further = (object: KubeObject): Link[] =>
    linked(harmOf(view, object, operatorFinalizersOf(object))?.managed ?? [], 'managed');
  return cascadeOf(view, starts, { further }).disks.filter((disk) => !isDiskGone(view, disk)).length;
}
