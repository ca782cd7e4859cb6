import type { Risk } from '../model/report.ts';

/** Something set on the object that carries the finalizer. Without `value`, any value counts. */
export type Setting =
  | { annotation: string; value?: string }
  | { annotationPrefix: string }
  | { label: string; value?: string }
  | { field: string; value: string | boolean };

export const placements = ['control-plane', 'in-cluster', 'maybe-outside', 'outside', 'unknown'] as const;
/** Only for `in-cluster` does the lack of a pod suggest that the controller is gone. */
export type Placement = (typeof placements)[number];

export const losses = ['none', 'in-cluster', 'external', 'data', 'unknown'] as const;
/** What stripping the finalizer costs. `data` raises the step to the data-loss risk level. */
export type Loss = (typeof losses)[number];

export interface CatalogController {
  description: string;
  runs: Placement;
  /** Usual workload names; a `*` matches anything. */
  workloads?: string[];
  /** Pod labels, all of which must match; `*` stands for any value. */
  labels?: Record<string, string>;
  /** For a controller that is a sidecar in someone else's pod. */
  containers?: string[];
  /** Every CSI driver runs its own, as one of `containers`. No other workload is the controller. */
  perCsiDriver?: boolean;
  /** Another program adds the finalizer, so its field manager does not name the one that removes it. */
  addedByAnother?: boolean;
  /** It looks this often, by default, for finalizers that nothing needs any more. */
  sweepSeconds?: number;
  namespaces?: string[];
  /** The annotation whose change makes it reconcile, for a controller that ignores any other. */
  trigger?: string;
  /** Once started, it does not serve a type whose CRD is already terminating. */
  skipsTerminatingCrd?: boolean;
}

/** A setting that holds the deletion. */
export interface Blocker {
  code: 'paused' | 'deletion-protected';
  setting: Setting;
  /** The annotation's value must contain this. */
  contains?: string;
  /** Annotations under the prefix that the project sets on its own, so that they are nobody's intent. */
  except?: string[];
  note: string;
}

/** A setting that changes what the controller does, with the conditions under which it works. */
export interface Switch {
  setting: Setting;
  /** It only works on an object that has this. */
  onlyIf?: Setting;
  /** Any of these overrules it. A field that is a list matches if it holds the value. */
  unless?: Setting[];
}

/** The project's own retain, orphan or skip switch, which is offered before any strip. */
export interface Release extends Switch {
  effect: string;
  destroys?: boolean;
}

/** A cleanup that cannot be undone. A step that lets it run is `data-loss`. */
export interface Cleanup {
  /** `destroys` data, or `prunes` the objects that it manages in a cluster. */
  does: 'destroys' | 'prunes';
  /** A noun phrase, as in "the Kafka topic and its messages". */
  what: string;
  /** With any of these on the object, the cleanup keeps the data. */
  keptBy?: Switch[];
}

export interface Source {
  /** On GitHub, as owner/name. */
  repository: string;
  path: string;
}

export interface CatalogEntry {
  /** Exact, or ending in `*` for a prefix. */
  finalizer: string;
  project: string;
  /** Only where it is needed to tell apart entries with the same finalizer. */
  kinds?: string[];
  controller: CatalogController;
  /** A short phrase. */
  cleansUp?: string;
  cleanup?: Cleanup;
  loss: Loss;
  /** One sentence: what is lost if the finalizer is stripped. */
  loses?: string;
  blockers?: Blocker[];
  /** Settings that look like a pause, but do not hold a deletion in this project. */
  harmless?: Setting[];
  releases?: Release[];
  /** For a controller that drains a node: the pod annotation that holds it, and how long it waits for an overdue pod. */
  drain?: { heldBy: string; patienceSeconds: number };
  /** A way out that is no single setting. */
  advice?: string;
  adviceRisk?: Risk;
  /** The files that the entry was checked against. Empty if none could be found. */
  sources?: Source[];
}
