import { definitionOf } from '../actions/action.ts';
import { type Fix, manualFix } from '../actions/fix.ts';
import { type Finding, mergeKey } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { coverageOf } from '../diagnosis/diagnose.ts';
import type { Scope } from '../diagnosis/scope.ts';
import type { Report } from '../model/report.ts';
import type { Covers } from '../safety/scope.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Hazard } from './hazard.ts';
import { mergeHazards } from './merge.ts';
import { isInAuditScope, type Screening, type SuspectGroup } from './screening.ts';

/** The document of `audit -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Audit {
  schemaVersion: 1;
  source: Report['source'];
  /** `missing` is set if the namespace given with -n does not exist. */
  scope: { description: string; arguments: string[]; missing?: true };
  coverage: Report['coverage'];
  /** The number of objects in scope that were audited. Terminating objects are left to `diagnose`. */
  live: number;
  terminating: number;
  hazards: Hazard[];
  /** Hazards that are only possible, and deliberate deletion protection. These do not change the exit code. */
  doubts: Hazard[];
}

type ObjectFinding = Finding & { object: KubeObject };

/** Audits the live objects. Pure, like `diagnose`: requests for missing data are left in `view.wanted`. */
export function audit(view: View, scope: Scope, { suspectGroups, live, missed }: Screening): Audit {
  const { namespace } = scope;
  const found = suspectGroups.flatMap((group) => examineGroup(view, group));
  const isSure = (each: ObjectFinding): boolean =>
    each.confidence !== 'possible' && !traitsOf(each).deliberate;
  const covers: Covers = (ref) => isInAuditScope(namespace, ref);
  const scene = { view, premises: { covers } };
  const missing =
    namespace &&
    view.coverage(Types.namespace) === 'whole' &&
    !view.objects.get({ type: Types.namespace, name: namespace });
  for (const gap of missed) view.missed.add(gap);
  // An audit usually runs with a read-only role, which cannot dry-run. Webhooks are then checked by their backends.
  for (const [key, gap] of Object.entries(view.snapshot.failures))
    if (key.startsWith('dryRun|') && gap.reason === 'forbidden') view.missed.delete(gap);
  return {
    schemaVersion: 1,
    source: view.snapshot.source,
    scope: {
      description: scope.description,
      arguments: scope.arguments,
      missing: missing ? true : undefined,
    },
    live,
    terminating: view.terminating().filter((object) => isInAuditScope(namespace, object)).length,
    hazards: mergeHazards(scene, found.filter(isSure)),
    doubts: mergeHazards(
      scene,
      found.filter((each) => !isSure(each)),
    ),
    coverage: coverageOf(view),
  };
}

/** Replaces a temporary grant with a permanent fix. A grant covers one deletion, and no deletion is planned. */
function asPermanentFix(view: View, fix: Fix): Fix {
  return fix.actions?.some((action) => definitionOf(action).grants)
    ? {
        summary: "Add that permission to the controller's own role.",
        risk: 'repair',
        effects: manualFix(view, fix.actions).effects,
      }
    : fix;
}

/** Examines a group of similar objects. If the first and last have the same findings, all are assumed to. */
function examineGroup(view: View, { objects: screened, examine }: SuspectGroup): ObjectFinding[] {
  // Some objects may have been deleted or reread since the screening.
  const objects = screened.flatMap((each) => view.objects.get(each) ?? []);
  const findingsOn = (object: KubeObject | undefined): Finding[] =>
    object ? examine(view, object).filter((finding) => !traitsOf(finding).mayLiftOnDeletion) : [];
  const signature = (findings: Finding[]): string => findings.map(mergeKey).join();
  const shared = findingsOn(objects[0]);
  if (shared.length === 0) return [];
  const agree = objects.length === 1 || signature(shared) === signature(findingsOn(objects.at(-1)));
  return objects.flatMap((object) =>
    (agree ? shared : findingsOn(object)).map((finding) => ({
      ...finding,
      object,
      fixes: finding.fixes.map((fix) => asPermanentFix(view, fix)),
    })),
  );
}
