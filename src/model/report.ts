import type { Command, Message } from './command.ts';
/** The document of `diagnose -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Report {
  schemaVersion: 1;
  source: Source;
  scope: {
    /** As in "all namespaces" or "namespace shop". */
    description: string;
    /** The command-line arguments that select the same scope, unquoted. Empty for the default. */
    arguments: string[];
    /** What has been terminating for less is only progressing. */
    stuckAfterSeconds?: number;
    /** The targets that are not being deleted, but hold what is reported. */
    culprits?: ObjectName[];
  };
  /** Why the scope may show less than expected, as when its namespace does not exist. */
  notes?: string[];
  coverage: { complete: boolean; typesRead: number; typesTotal: number; eventsOnDemand?: true; gaps: Gap[] };
  /** Everything terminating in scope, and the live objects on its chains. */
  objects: ReportObject[];
  /** Destroyed once a deletion in scope ends, however young it is. */
  disksAtRisk: DiskAtRisk[];
  /** The deletions in scope whose data `rescue` may still save. Absent for a dump. */
  rescues?: { object: ObjectName; command: Command }[];
  edges: Edge[];
  /** Worst first. */
  causes: Cause[];
  /** Temporary changes of `unblock` that are still in the cluster. */
  temporaryChanges: TemporaryChange[];
  /** Present where another order of deletes would have averted a cause. */
  teardown?: Teardown;
}

export interface Teardown {
  /** The ids of the causes that it averts. */
  averts: string[];
  commands: Command[];
  risk: Risk;
  loses?: string;
}

/** The Helm release, or the object of another tool, that installed something. */
export interface ManagedBy {
  tool: 'helm' | 'argocd' | 'flux' | 'olm';
  /** Absent for a Helm release, which is no object. */
  kind?: string;
  name: string;
  namespace?: string;
}

export interface Source {
  type: 'cluster' | 'dump';
  context?: string;
  server?: string;
  serverVersion?: string;
  /** For a dump: which kind it is. */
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
  /** The permission that would close it, as in `list secrets`. */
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
  /** Of its type, as in `pvc`. */
  shortName?: string;
  uid: string;
  deletionTimestamp?: string;
  /** Of a pod. Its deletionTimestamp lies this long after the delete. */
  deletionGracePeriodSeconds?: number;
  finalizers: string[];
  state: 'stuck' | 'progressing' | 'live';
  /** For one that is progressing and has no cause: what it waits for. */
  waitsFor?: string;
  managedBy?: ManagedBy;
  /** The reason in its stuckctl.io/ignore, or in that of its namespace. */
  ignored?: string;
  /** Every root cause that it waits on, directly or down its chain. */
  causes: string[];
}

export interface DiskAtRisk {
  claim?: ObjectName;
  volume?: string;
  driver?: string;
  handle?: string;
  /** Absent if it could not be read. The disk may then be safe. */
  reclaimPolicy?: string;
  /** It is a snapshot: `claim` is a VolumeSnapshot, and `volume` its VolumeSnapshotContent. */
  snapshot?: true;
  /** Absent while the data is known to exist. `doubt` says why it is not. */
  state?: 'may-be-gone' | 'gone';
  doubt?: string;
  /** Switches the volume to Retain. Absent if the data is gone. */
  command?: Command;
}

export type EdgeType = 'contains' | 'defines' | 'owns' | 'used-by' | 'bound-to' | 'attached-by' | 'refers-to';

export interface Edge {
  /** The object that waits. */
  from: string;
  /** The object that it waits on. */
  to: string;
  type: EdgeType;
  inferred: boolean;
  /** For an inferred edge: where the link was seen. */
  via?: string;
  /** The link rests on the text of a message and on no field. */
  messageOnly?: boolean;
}

export type Confidence = 'confirmed' | 'likely' | 'possible';
export type Risk = 'repair' | 'skip-cleanup' | 'data-loss';

export interface Evidence {
  text: string;
  source: string;
}

export interface Remedy {
  summary: string;
  risk: Risk;
  loses?: string;
  /** Absent when the fix lies outside kubectl's reach. */
  command?: Command;
  /** A text to send to someone who can do more. */
  message?: Message;
  /** Whether `unblock` can apply it. */
  automatic: boolean;
  /** The flag without which `unblock` does not. */
  flag?: string;
}

/** How it was decided who answers for a finalizer. */
export interface Reasoning {
  finalizer: string;
  rule: string;
  /** When that rule applies. */
  when: string;
  /** What the counts of open watches showed, if they were needed. */
  watches?: string;
  candidates: (ObjectName & {
    state: 'running' | 'down' | 'gone';
    standing: 'controller' | 'not-cleared' | 'cleared' | 'departed' | 'idle';
    /** The rule that chose it, cleared it or passed it over, and that rule's reason. */
    rule?: string;
    because?: string;
    clearedBecause?: string;
    evidence: (Evidence & {
      class: 'identity' | 'capability' | 'presence' | 'departure' | 'hint';
      fact: string;
    })[];
  })[];
  /** How many more candidates there are. */
  omitted?: number;
}

export interface Cause {
  id: string;
  /** The same in every run and scope for the same cause. */
  key: string;
  code: CauseCode;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  /** What installed the subject. */
  managedBy?: ManagedBy;
  evidence: Evidence[];
  ruledOut: string[];
  /** Where a controller was sought. */
  attribution?: Reasoning;
  /** The finalizers that it keeps in place. */
  finalizers: string[];
  /** The objects at the ends of the chains, which it holds directly. */
  holds: string[];
  /** Every terminating object that waits on it, directly or down its chain. */
  blocks: string[];
  /** How many disks are destroyed once it ends. */
  disksAtRisk: number;
  /** All that it blocks is ignored. */
  ignored?: true;
  /** Best first. */
  remedies: Remedy[];
}

export interface TemporaryChange {
  object: ObjectName;
  summary: string;
  run: string;
  expiresAt: string;
  /** Its run has ended without reverting it. Otherwise that run may still be going. */
  abandoned: boolean;
}

/** The objects that count as stuck, for the exit code and the metrics. */
export function stuckIn({ objects }: Pick<Report, 'objects'>): ReportObject[] {
  return objects.filter(({ state, ignored }) => state === 'stuck' && !ignored);
}
