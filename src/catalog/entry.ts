import type { Risk } from '../model/report.ts';

/** An annotation, label or field on the object that has the finalizer. Without `value`, any value matches. */
export type Setting =
  | { annotation: string; value?: string }
  | { annotationPrefix: string }
  | { label: string; value?: string }
  | { field: string; value: string | boolean };

export const placements = ['control-plane', 'in-cluster', 'maybe-outside', 'outside', 'unknown'] as const;
/** Where a controller runs. A missing pod suggests a missing controller only for `in-cluster`. */
export type Placement = (typeof placements)[number];

export const losses = ['none', 'in-cluster', 'external', 'data', 'unknown'] as const;
/** The cost of removing the finalizer. `data` raises the step to the data-loss risk level. */
export type Loss = (typeof losses)[number];

export interface CatalogController {
  description: string;
  runs: Placement;
  /** Usual workload names; a `*` matches anything. */
  workloads?: string[];
  /** Pod labels, all of which must match; `*` stands for any value. */
  labels?: Record<string, string>;
  /** Container names, if the controller is a sidecar in another program's pod. */
  containers?: string[];
  /** Each CSI driver runs its own copy, as one of `containers`. No other workload can be the controller. */
  perCsiDriver?: boolean;
  /** Another program adds the finalizer, so the field manager does not identify the controller that removes it. */
  addedByAnother?: boolean;
  /** The default interval at which the controller checks for finalizers that are no longer needed. */
  sweepSeconds?: number;
  namespaces?: string[];
  /** The annotation that triggers a reconcile, if the controller ignores changes to other annotations. */
  trigger?: string;
  /** On startup, the controller skips a type whose CRD is already terminating. */
  skipsTerminatingCrd?: boolean;
}

/** A setting that blocks the deletion. */
export interface CatalogBlocker {
  code: 'paused' | 'deletion-protected';
  setting: Setting;
  /** The annotation's value must contain this. */
  contains?: string;
  /** Annotations under the prefix that the project sets automatically. They do not show a user's intent. */
  except?: string[];
  note: string;
}

/** A setting that changes what the controller does, with the conditions under which it works. */
export interface Switch {
  setting: Setting;
  /** The switch works only if the object also has this setting. */
  onlyIf?: Setting;
  /** Any of these settings disables the switch. A list field matches if it contains the value. */
  unless?: Setting[];
}

/** The project's own retain, orphan or skip switch. It is offered before removing the finalizer. */
export interface ReleaseSwitch extends Switch {
  effect: string;
  destroys?: boolean;
}

/** A cleanup that cannot be undone. A step that lets it run is `data-loss`. */
export interface Cleanup {
  /** Whether the cleanup `destroys` data, or `prunes` the Kubernetes objects that the object manages. */
  does: 'destroys' | 'prunes';
  /** A noun phrase, as in "the Kafka topic and its messages". */
  what: string;
  /** With any of these on the object, the cleanup keeps the data. */
  keptBy?: Switch[];
}

export interface CatalogSource {
  /** A GitHub repository, as owner/name. */
  repository: string;
  path: string;
}

export interface CatalogEntry {
  /** The exact name, or a prefix that ends in `*`. */
  finalizer: string;
  project: string;
  /** Set only to distinguish entries that have the same finalizer. */
  kinds?: string[];
  controller: CatalogController;
  /** A short noun phrase for the things that the controller cleans up. */
  cleansUp?: string;
  cleanup?: Cleanup;
  loss: Loss;
  /** One sentence that says what is lost if the finalizer is removed. */
  loses?: string;
  blockers?: CatalogBlocker[];
  /** Settings that look like a pause, but do not block a deletion in this project. */
  harmless?: Setting[];
  releases?: ReleaseSwitch[];
  /** If the controller drains nodes: the pod annotation that blocks a drain, and the wait for an overdue pod. */
  drain?: { heldBy: string; patienceSeconds: number };
  /** A fix that takes more than changing one setting. */
  advice?: string;
  adviceRisk?: Risk;
  /** The files that the entry was checked against. Empty if none could be found. */
  sources?: CatalogSource[];
}
