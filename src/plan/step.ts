import { type Action, isFollowUp } from '../actions/action.ts';
import type { Change } from '../actions/change.ts';
import type { Fix } from '../actions/fix.ts';
import type { Command } from '../model/command.ts';
import type { Cause, DiskAtRisk, ObjectName, Risk } from '../model/report.ts';
import type { Approval } from '../safety/authorize.ts';
import type { Deletion } from '../safety/cascade.ts';
import { DATA_TYPES } from '../safety/gaps.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Overruled } from './overruled.ts';

/** An object that a step deletes, or allows to finish deleting. */
export interface FootprintEntry extends ObjectName {
  id: string;
  uid: string;
  as: Deletion['as'];
  /** The id of the object whose deletion leads to this one. */
  through?: string;
  /** True if the object is not terminating yet. */
  live: boolean;
  outsideScope: boolean;
}

/** A group of similar changes for one cause: the unit that is shown, confirmed and applied. */
export type Step = Readonly<{
  /** Unique within its plan. */
  key: string;
  /** The source: a cause, --force-finalizer, --retain-volumes, a dead run's change, `rescue`, or a `delete` stage. */
  origin: 'cause' | 'force' | 'retention' | 'leftover' | 'rescue' | 'delete';
  summary: string;
  cause?: Cause;
  reason: string;
  actions: readonly Action[];
  /** The actions before similar ones were merged, each with its intended effects. */
  changes: readonly Change[];
  /** The footprint that confirming the step approves. The step runs only if its footprint is still within it. */
  approval: Approval;
  /** The causes that a --force-finalizer step overrules. */
  overrules?: Overruled[];
  /** The actions that write outside the scope. */
  writesOutside?: ReadonlySet<Action>;
  risk: Risk;
  /** The risk of the actions alone, without the footprint. */
  ownRisk: Risk;
  loses?: string;
  warning?: string;
  /** The safer manual fixes for the same cause. */
  safer: readonly string[];
  /** The objects at the ends of the chains that the step fixes. In a `delete` stage, the objects that it deletes. */
  chainEnds: readonly KubeObject[];
  /** The objects that should finish deleting once this step and the others have run. */
  frees: readonly KubeObject[];
  /** Every object that the step may delete or release, in any namespace. */
  goes: readonly FootprintEntry[];
  /** The objects whose operator the step makes work, and those whose cleanup raises the step's risk. */
  cleans: readonly KubeObject[];
  /** The disks that the step releases, whether or not they are retained first. */
  disks: readonly (DiskAtRisk & { retained: boolean })[];
  /** The types that could not be listed, and may hide more losses. */
  unread: readonly string[];
  /** The commands that make a --retain-volumes step's PVs available to new PVCs. */
  rebind?: readonly Command[];
  /** `destroys`: the volumes whose disks the step destroys. `retains`: those that must be retained to prevent that. */
  destroys: readonly KubeObject[];
  retains: readonly KubeObject[];
  /** The keys of the steps that must succeed first. */
  after: readonly string[];
  /** Set when the step is shown to the user. */
  briefing?: Briefing;
  /** The leftovers of the operators whose finalizers the step removes. Set when the step is shown to the user. */
  remnants?: readonly KubeObject[];
  /** The reason why the step cannot run, and the flags that would allow it. */
  heldBack?: { reason: string; flags?: string };
}>;

/** The details that the user needs to confirm a step, besides its changes. */
export interface Briefing {
  /** The objects that the step writes to. */
  targets?: ObjectName[];
  /** The causes that a --force-finalizer step overrules. Empty if the diagnosis found none. */
  overrules?: Pick<Cause, 'code' | 'confidence' | 'summary'>[];
  /** The identifiers in the objects that the step deletes, removes a finalizer from, or lets an operator clean up. */
  externalIds?: (ExternalId & { object: ObjectName })[];
  /** The number of such objects that were not read, so that their identifiers are not known yet. */
  externalIdsUnread?: number;
}

/** A fix for one object, before similar fixes are merged into a step. */
export type Proposal = Pick<Step, 'origin' | 'summary' | 'cause' | 'reason'> & {
  changes: Change[];
  safer?: Fix[];
};

/** Returns a step that by default unblocks nothing and has an empty footprint. */
export function plainStep(
  own: Pick<Step, 'key' | 'origin' | 'summary' | 'reason' | 'actions' | 'risk'> & Partial<Step>,
): Step {
  const goes = { chainEnds: [], frees: [], goes: [], disks: [], unread: [], destroys: [], retains: [] };
  const approval = { risk: own.risk, objects: new Set<string>(), losses: new Set<string>(), unread: [] };
  return { safer: [], after: [], changes: [], cleans: [], ownRisk: own.risk, approval, ...goes, ...own };
}

/** Returns the step's actions without follow-ups, unless the step has only follow-ups. */
export function mainActions({ actions }: Step): readonly Action[] {
  return actions.every(isFollowUp) ? actions : actions.filter((action) => !isFollowUp(action));
}

/** Returns true for a Namespace, CRD, PVC, PV or snapshot, which the output always lists. */
export function isAlwaysListed({ id }: { id: string }): boolean {
  return [...DATA_TYPES, Types.volume, Types.volumeSnapshot, Types.volumeSnapshotContent].some((type) =>
    id.startsWith(`${type}/`),
  );
}

/** The reason why --force-finalizer, --retain-volumes or --plan is not applied to an object, and what to do. */
export interface Refused {
  reason: string;
  command?: Command;
}
