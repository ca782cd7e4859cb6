import type { Finding } from '../causes/finding.ts';
import type { Command } from '../model/command.ts';
import type { CauseCode, Confidence, Evidence, ObjectName, Remedy } from '../model/report.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

/** The codes for things that could not be checked, each with the words that the headline uses for it. */
export const UNFORESEEN = {
  'cleanup-unforeseen': "the operators' cleanup",
  'hooks-unforeseen': "the chart's hooks",
} as const;

/** The first four codes are caused by the delete itself. A cause code usually means a problem that already exists. */
export type HazardCode =
  'controller-goes-first' | 'strands-objects' | 'outlives-backend' | 'detaches-mounted' | CauseCode;

/** A hazard for one object. Entries with the same code and key are merged into one `Hazard`. */
export interface ObjectHazard extends Omit<Finding, 'code'> {
  code: HazardCode;
  /** The object that would get stuck or be harmed. */
  object: KubeObject;
  /** The operator finalizer that would block the object. */
  finalizer?: string;
  /** The object to delete first, and wait for, to prevent the hazard. */
  first?: KubeObject;
  /** The objects that must exist until `first` is deleted. */
  needs?: KubeObject[];
  /** The summary of the fix, if an order is safe. The fix has the risk level of the order. */
  advice?: string;
}

export const isSure = ({ confidence }: ObjectHazard): boolean => confidence !== 'possible';

export type NameWithId = ObjectName & { id: string };

export const nameWithId = (view: View, object: KubeObject): NameWithId => ({
  id: idOf(object),
  ...view.nameOf(object),
});

export interface Hazard {
  code: HazardCode | keyof typeof UNFORESEEN;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  evidence: Evidence[];
  /** The objects that would get stuck or be harmed. */
  objects: NameWithId[];
  /** The deletes to run first to prevent the hazard. Empty if no order is safe. */
  deleteFirst: Command[];
  remedies: Omit<Remedy, 'automatic'>[];
}

export const isUnforeseen = (doubt: Hazard): doubt is Hazard & { code: keyof typeof UNFORESEEN } =>
  doubt.code in UNFORESEEN;
