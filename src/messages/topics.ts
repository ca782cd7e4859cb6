const TOPICS = {
  admission: /webhook|ValidatingAdmissionPolicy|is invalid: /,
  /** The start of another attempt, which does not show how the last one ended. */
  attempt: /reconcil|\b(start|sync|process|requeu|retry)/i,
  /** Matched against the text after a name. */
  awaitedToGo:
    /^\W{1,3}((to|must) ((be|get) (deleted|removed|gone)|go\b|terminate|disappear)|(is )?still (exists|us(es|ing)|refer)|depends on it)/i,
  budget: /budget|pdb/i,
  /** A client that wants to recreate or replace the object, and is not cleaning it up. */
  complaint: /create not allowed|already exists|object is being deleted|has finalizers/i,
  conflict: /the object has been modified/,
  conversion: /conversion webhook for/,
  corruptObject:
    /StorageError: corrupt object|failed to read one or more \S+ from the storage|no matching (prefix|key was) found/,
  deadToken: /\bUnauthorized\b/,
  deletion: /delet|remov|clean ?up|finaliz|destroy|tear ?down|terminat/i,
  /** Any mention of dependent objects. Looser than `use`, so a field has to confirm them. */
  dependents:
    /\b(depend[ae]nc|consum|attachments|bound|claimed|allocated|children|members|still|remain|uses\b|refers?\b)/i,
  drain: /drain|evict|disruption budget/i,
  failedTest: /rejected our request|testing value|test failed/,
  /** A failed call, as opposed to a deletion that the controller declines. */
  fault:
    /time(d )?out|connect|dial |unreachable|unavailable|\b[45]\d\d\b|unauthori[sz]ed|denied|internal|x509|\bEOF\b|deadline|expired/i,
  informer: /failed to (list|watch)|cache.{0,20}sync/i,
  intent: /pause|suspend|protect/i,
  /** Matched against the text after a name. */
  notFound: /^[^,;]{0,50}?(not found|does not exist)/i,
  /** A failed lookup that does not use Kubernetes' wording. */
  lack: /not found|(does ?n.t|does not|no longer) exist|missing|no such|gone\b|\b(get|gett|find|fetch|resolv|load|read|retriev|look)(e|ing)?\b|lookup/i,
  noDryRun: /does not support dry run/,
  /** A delete, create or eviction, as opposed to an update. */
  otherRequest: /\b(delet|creat|evict)(e|ing)? (?!.{0,20}finalizer)\S/i,
  pause: /\b(paus|suspend)/i,
  progress: /\b(drain|delet|remov|clean|destroy|deprovision|flush|empty|purg|back)ing\b|in progress|\d ?%/i,
  quota: /is forbidden: exceeded quota: /,
  remainder: /remain|still/i,
  /** Matched against a Node's Ready condition. In this state the kubelet handles no pods and posts no events. */
  runtimeDown: /container runtime (is down|not ready)|PLEG is not healthy/,
  scalingDown: /^Scaled down|^delete Pod|^Deleted pod/,
  /** A playbook or script, whose own output is on other lines. */
  script: /runner|ansible|playbook|exit (status|code)/i,
  /** A message that only says where to look. */
  seeLog: /^(please )?(check|see)\b[\w ]{0,30}\blogs?\b[\w ]{0,30}\.?$/i,
  skipping: /ignor|skip|not (managed|watched|responsible)/i,
  /** Excludes a failed preStop hook, after which the kubelet still stops the container. */
  teardown: /FailedKillPod|ExceededGracePeriod|Unmount(?!ed)|error killing|KillPodSandbox/i,
  /** A timeout that does not say which operation timed out. */
  timeout: /^[\w ]{0,40}:? ?(context deadline exceeded|timed out( waiting for the condition)?|timeout)\W*$/i,
  unfinished:
    /wait|finalizer|terminating|being deleted|still|not yet|remain|in use|used by|dependents|pending|blocked/i,
  /** Matched against the text before a name. */
  usedBy: /\b((in.use|used|referenced) by|still has)( the)?\W{1,3}$/i,
  /** Matched against a field path. */
  userList: /usedBy|inUse|consumer|reservedFor|dependents/i,
  use: /\b(in.use|used by|referenced|dependents|depends? on it|ha(s|ve) dependenc(y|ies)|still (has|exists?|attached|bound|us(es?|ed|ing)))\b/i,
};

export function matchesTopic(topic: keyof typeof TOPICS, text: string): boolean {
  return TOPICS[topic].test(text);
}
