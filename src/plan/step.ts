import { type Action, isFollowUp } from '../actions/action.ts';
import type { Change } from '../actions/change.ts';
import type { Fix } from '../actions/fix.ts';
import type { Command } from '../model/command.ts';
import type { Cause, DiskAtRisk, ObjectName, Risk } from '../model/report.ts';
import type { Approval } from '../safety/authorize.ts';
import type { Deletion } from '../safety/cascade.ts';
import { PRECIOUS_TYPES } from '../safety/unread.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Overruled } from './overruled.ts';

/** An object that a step lets go. */
export interface Going extends ObjectName {
  id: string;
  uid: string;
  as: Deletion['as'];
  /** The id of the object that takes it along. */
  through?: string;
  /** Nobody has deleted it yet. */
  live: boolean;
  outsideScope: boolean;
}

/** Like changes for one cause: the unit that is shown, confirmed and applied. */
export type Step = Readonly<{
  /** Unique within its plan. */
  key: string;
  /** A cause, --force-finalizer, --retain-volumes, what a dead run left, `rescue`, or a stage of `delete`. */
  origin: 'cause' | 'force' | 'retention' | 'leftover' | 'rescue' | 'delete';
  summary: string;
  cause?: Cause;
  reason: string;
  actions: readonly Action[];
  /** Its actions before like ones were merged, each with what it is meant to bring about. */
  changes: readonly Change[];
  /** What consent to it covers. It runs only if its footprint still lies within that. */
  approval: Approval;
  /** For --force-finalizer: the causes that it overrules. */
  overrules?: Overruled[];
  /** Those of its actions that write outside the scope. */
  writesOutside?: ReadonlySet<Action>;
  risk: Risk;
  /** Before its footprint is counted. */
  ownRisk: Risk;
  loses?: string;
  warning?: string;
  /** The safer fixes for the same cause, which only a person can apply. */
  safer: readonly string[];
  /** The objects at the ends of the chains that it acts for. */
  holders: readonly KubeObject[];
  /** What should go once it, and the other steps, have run. */
  frees: readonly KubeObject[];
  /** All that it sets in motion, in any namespace. */
  goes: readonly Going[];
  /** The objects whose operator it sets to work, and those whose cleanup makes it riskier. */
  cleans: readonly KubeObject[];
  /** The disks that it lets go, be they retained first or not. */
  disks: readonly (DiskAtRisk & { retained: boolean })[];
  /** The types that could not be listed, and may hide more. */
  unread: readonly string[];
  /** For a retention: the commands that make its volumes ready for new claims. */
  rebind?: readonly Command[];
  /** The volumes whose disks it destroys, and those that have to be retained so that it does not. */
  destroys: readonly KubeObject[];
  retains: readonly KubeObject[];
  /** The keys of the steps that must succeed first. */
  after: readonly string[];
  /** Added once it is put to a person. */
  briefing?: Briefing;
  /** Likewise: what is left of the operators that it gives up on. */
  remnants?: readonly KubeObject[];
  /** `flags` would allow it. */
  heldBack?: { reason: string; flags?: string };
}>;

/** What a person has to know of a step, beyond what it does. */
export interface Briefing {
  /** What it writes to. */
  targets?: ObjectName[];
  /** For --force-finalizer: what the diagnosis says. Empty where it has found no cause. */
  overrules?: Pick<Cause, 'code' | 'confidence' | 'summary'>[];
  /** Of the objects that it removes, takes a finalizer from, or lets an operator clean up. */
  externalIds?: (ExternalId & { object: ObjectName })[];
  /** How many of those objects were not read, so that their identifiers are not known yet. */
  externalIdsUnread?: number;
}

/** A fix for one object, before like ones are merged into a step. */
export type Proposal = Pick<Step, 'origin' | 'summary' | 'cause' | 'reason'> & {
  changes: Change[];
  safer?: Fix[];
};

/** A step that frees nothing, and lets nothing else go. */
export function plainStep(
  own: Pick<Step, 'key' | 'origin' | 'summary' | 'reason' | 'actions' | 'risk'> & Partial<Step>,
): Step {
  const goes = { holders: [], frees: [], goes: [], disks: [], unread: [], destroys: [], retains: [] };
  const approval = { risk: own.risk, objects: new Set<string>(), losses: new Set<string>(), unread: [] };
  return { safer: [], after: [], changes: [], cleans: [], ownRisk: own.risk, approval, ...goes, ...own };
}

/** Follow-ups count only where they stand alone. */
export function mainActions({ actions }: Step): readonly Action[] {
  return actions.every(isFollowUp) ? actions : actions.filter((action) => !isFollowUp(action));
}

/** A Namespace, CRD, claim, snapshot or volume, which is never folded away. */
export function isWeighty({ id }: { id: string }): boolean {
  return [...PRECIOUS_TYPES, Types.volume, Types.volumeSnapshot, Types.volumeSnapshotContent].some((type) =>
    id.startsWith(`${type}/`),
  );
}

/** Why --force-finalizer, --retain-volumes or --plan is not obeyed for some object, and the way forward. */
export interface Refused {
  reason: string;
  command?: Command;
}
