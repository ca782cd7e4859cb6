import type { Finding } from '../causes/finding.ts';
import type { Command } from '../model/command.ts';
import type { CauseCode, Confidence, Evidence, ObjectName, Remedy } from '../model/report.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

/** The doubts about what could not be checked, each with its subject as a headline names it. */
export const UNFORESEEN = {
  'cleanup-unforeseen': "its operators' cleanup",
  'hooks-unforeseen': "the chart's hooks",
} as const;

/** The first four arise from the delete itself. A cause may too, but most often it already lies in wait. */
export type HazardCode =
  'controller-goes-first' | 'strands-objects' | 'outlives-backend' | 'detaches-mounted' | CauseCode;

/** Something that would go wrong, for one object. Those with the same code and key merge. */
export interface Threat extends Omit<Finding, 'code'> {
  code: HazardCode;
  /** What would hang, or be harmed. */
  object: KubeObject;
  /** The operator's finalizer that would keep it. */
  finalizer?: string;
  /** Deleting this first, and waiting for it, averts the threat. */
  first?: KubeObject;
  /** What has to be there until `first` is gone. */
  needs?: KubeObject[];
  /** The remedy that this is, if an order is safe. Its risk is that of the order. */
  advice?: string;
}

export const isSure = ({ confidence }: Threat): boolean => confidence !== 'possible';

export type Named = ObjectName & { id: string };

export const named = (view: View, object: KubeObject): Named => ({
  id: idOf(object),
  ...view.nameOf(object),
});

export interface Hazard {
  code: HazardCode | keyof typeof UNFORESEEN;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  evidence: Evidence[];
  /** What would hang, or be harmed. */
  objects: Named[];
  /** The deletes that avert it, if they are run first. Empty where no order is safe. */
  deleteFirst: Command[];
  remedies: Omit<Remedy, 'automatic'>[];
}

export const isUnforeseen = (doubt: Hazard): doubt is Hazard & { code: keyof typeof UNFORESEEN } =>
  doubt.code in UNFORESEEN;
