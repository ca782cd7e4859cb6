import type { Command, Message } from './command.ts';
/** The document of `diagnose -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Report {
  schemaVersion: 1;
  source: Source;
  scope: {
    /** For example "all namespaces" or "namespace shop". */
    description: string;
    /** The command-line arguments that select the same scope, unquoted. Empty for the default. */
    arguments: string[];
    /** An object that has been terminating for less than this is progressing, not stuck. */
    stuckAfterSeconds?: number;
    /** The targets that are not being deleted, but block the reported objects. */
    culprits?: ObjectName[];
  };
  /** Why the scope may show less than expected, as when its namespace does not exist. */
  notes?: string[];
  coverage: { complete: boolean; typesRead: number; typesTotal: number; eventsOnDemand?: true; gaps: Gap[] };
  /** Everything terminating in scope, and the live objects on its chains. */
  objects: ReportObject[];
  /** The disks that are destroyed when a deletion in scope finishes, even if it is not yet stuck. */
  disksAtRisk: DiskAtRisk[];
  /** The deletions in scope whose data `rescue` may still save. Undefined for a dump. */
  rescues?: { object: ObjectName; command: Command }[];
  edges: Edge[];
  /** The root causes, worst first. */
  causes: Cause[];
  /** Temporary changes of `unblock` that are still in the cluster. */
  temporaryChanges: TemporaryChange[];
  /** Set if deleting in a different order would have avoided a cause. */
  teardown?: Teardown;
}

export interface Teardown {
  /** The ids of the causes that this order avoids. */
  averts: string[];
  commands: Command[];
  risk: Risk;
  loses?: string;
}

/** The Helm release, or the Argo CD, Flux or OLM object, that installed an object. */
export interface ManagedBy {
  tool: 'helm' | 'argocd' | 'flux' | 'olm';
  /** Undefined for a Helm release, which is not a Kubernetes object. */
  kind?: string;
  name: string;
  namespace?: string;
}

export interface Source {
  type: 'cluster' | 'dump';
  context?: string;
  server?: string;
  serverVersion?: string;
  /** The type of dump. Undefined for a cluster. */
  layout?: string;
  /** Every age is counted from this moment. */
  observedAt: string;
}

/** Something that could not be read. */
export interface Gap {
  resource: string;
  /** forbidden, unavailable, timeout, error, not-collected or unreadable */
  reason: string;
  message: string;
  /** The permission that is needed to read the resource, such as `list secrets`. */
  needs?: string;
}

/** The code of a cause in the registry. Scripts depend on these names: add to them, never rename one. */
export type CauseCode = string;

export interface ObjectName {
  kind: string;
  namespace?: string;
  name: string;
}

export interface ReportObject extends ObjectName {
  id: string;
  apiVersion: string;
  /** The short name of the object's type, such as `pvc`. */
  shortName?: string;
  uid: string;
  deletionTimestamp?: string;
  /** Pods only. A pod's deletionTimestamp is this long after the delete request. */
  deletionGracePeriodSeconds?: number;
  finalizers: string[];
  state: 'stuck' | 'progressing' | 'live';
  /** A description of what the object waits for. Set only if it is progressing and has no cause. */
  waitsFor?: string;
  managedBy?: ManagedBy;
  /** The value of stuckctl.io/ignore on the object or its namespace. */
  ignored?: string;
  /** The ids of all root causes that block the object, directly or through its chain. */
  causes: string[];
}

export interface DiskAtRisk {
  claim?: ObjectName;
  volume?: string;
  driver?: string;
  handle?: string;
  /** Undefined if the policy could not be read, in which case the disk may be safe. */
  reclaimPolicy?: string;
  /** Set if `claim` is a VolumeSnapshot and `volume` is its VolumeSnapshotContent. */
  snapshot?: true;
  /** Undefined if the data is known to exist. Otherwise `doubt` gives the reason. */
  state?: 'may-be-gone' | 'gone';
  doubt?: string;
  /** The command that sets the policy to Retain. Undefined if the data no longer exists. */
  command?: Command;
}

export type EdgeType = 'contains' | 'defines' | 'owns' | 'used-by' | 'bound-to' | 'attached-by' | 'refers-to';

export interface Edge {
  /** The object that waits. */
  from: string;
  /** The object that blocks `from`. */
  to: string;
  type: EdgeType;
  inferred: boolean;
  /** The field or message in which an inferred link was seen. */
  via?: string;
  /** True if only the text of a message shows the link, and no field does. */
  messageOnly?: boolean;
}

export type Confidence = 'confirmed' | 'likely' | 'possible';
export type Risk = 'repair' | 'skip-cleanup' | 'data-loss';

/** WEIGHT and IS_NEXT_STEP only guide the text report. They are symbols, so that they stay out of the JSON. */
export const WEIGHT = Symbol('weight');
export const IS_NEXT_STEP = Symbol('is next step');

export interface Evidence {
  /** A short report shows decisive evidence first, background only if there is room, and never a detail. */
  [WEIGHT]?: 'decisive' | 'background' | 'detail';
  text: string;
  source: string;
}

export const decisive = (evidence: Evidence): Evidence => ({ ...evidence, [WEIGHT]: 'decisive' });
export const detail = (evidence: Evidence): Evidence => ({ ...evidence, [WEIGHT]: 'detail' });
export const background = (evidence: Evidence): Evidence => ({ ...evidence, [WEIGHT]: 'background' });

export interface Remedy {
  /** True if this fix follows the previous one, and is not an alternative to it. */
  [IS_NEXT_STEP]?: boolean;
  summary: string;
  risk: Risk;
  loses?: string;
  /** Undefined if the fix cannot be made with a command. */
  command?: Command;
  /** A message to send to someone who has more access. */
  message?: Message;
  /** True if `unblock` can apply the fix. */
  automatic: boolean;
  /** The flag that `unblock` needs in order to apply the fix. */
  flag?: string;
}

/** How the controller of a finalizer was identified. */
export interface Reasoning {
  finalizer: string;
  rule: string;
  /** A description of when the rule applies. */
  when: string;
  /** The result of counting open watches, if the count was needed. */
  watches?: string;
  candidates: (ObjectName & {
    state: 'running' | 'down' | 'gone';
    standing: 'controller' | 'not-cleared' | 'cleared' | 'departed' | 'idle';
    /** The rule that chose, ruled out or passed over the candidate. `because` is its reason. */
    rule?: string;
    because?: string;
    clearedBecause?: string;
    evidence: (Evidence & {
      class: 'identity' | 'capability' | 'presence' | 'departure' | 'hint';
      fact: string;
    })[];
  })[];
  /** The number of candidates that are not listed. */
  omitted?: number;
}

export interface Cause {
  id: string;
  /** Identifies the cause across runs and scopes. */
  key: string;
  code: CauseCode;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  /** The tool that installed the subject. */
  managedBy?: ManagedBy;
  evidence: Evidence[];
  ruledOut: string[];
  /** Set if stuckctl searched for a controller. */
  attribution?: Reasoning;
  /** The finalizers that stay in place because of this cause. */
  finalizers: string[];
  /** The objects at the ends of the chains, which this cause blocks directly. */
  holds: string[];
  /** Every terminating object that this cause blocks, directly or through a chain. */
  blocks: string[];
  /** The number of disks that are destroyed once this cause is fixed. */
  disksAtRisk: number;
  /** Set if every blocked object is ignored through stuckctl.io/ignore. */
  ignored?: true;
  /** The fixes, best first. */
  remedies: Remedy[];
}

export interface TemporaryChange {
  object: ObjectName;
  summary: string;
  run: string;
  expiresAt: string;
  /** True if the run ended without reverting the change. If false, the run may still be in progress. */
  abandoned: boolean;
}

/** Returns the objects that count as stuck, for the exit code and the metrics. */
export function stuckIn({ objects }: Pick<Report, 'objects'>): ReportObject[] {
  return objects.filter(({ state, ignored }) => state === 'stuck' && !ignored);
}

/** Returns the best fix that `unblock` applies without an extra flag. */
export const automaticFix = (remedies: readonly Remedy[]): Remedy | undefined =>
  remedies.find(({ automatic, flag }) => automatic && !flag);
