import { preferences } from '../attribution/choice.ts';
import { verdictRules } from '../attribution/verdict.ts';

// The names of the attribution rules that `diagnose --why` prints.

const chosen: Record<string, string> = {
  'only-one': 'is the only workload that the evidence points to',
  'took-over': 'is working on the object, and a more likely candidate is down',
  'first-of-equals': 'comes first among workloads with the same evidence',
  ...Object.fromEntries(preferences.map(([name, reason]) => [name, reason])),
};

/** The rules in `ruleOutRules` word their reason for one workload, so each needs a general description here. */
const ruledOut: Record<string, string> = {
  'general-tool': 'is a tool, such as Argo CD or Velero, that removes only its own finalizers',
  'added-another': 'added a different finalizer to the object, under a different field manager',
  'other-namespaces': 'covers only other namespaces',
  'no-rbac': 'has no RBAC to update the object, and logs no RBAC denial',
  'other-project-rbac': 'has RBAC rules for another project, and no rule specific to this type',
  'other-project-controller': "has the role of another project's controller",
  'client-rbac': "has a client's RBAC for the type, not a controller's",
  'ran-beside-unlike': 'ran alongside the deleted controller, and has a different field manager or no Lease',
  'ran-beside-wildcard': 'ran alongside the deleted controller, and has only wildcard RBAC',
  'no-watch': 'is running and is allowed to watch the type, but does not watch it',
  'cronjob-ran-beside':
    'is a CronJob that existed alongside the deleted controller, with no link to the finalizer',
  'cronjob-ran-since':
    'is a CronJob that has completed a run since the deletion without removing the finalizer',
};

/** The rules in `objections`, and the two rules for CSI sidecars. */
const unlikely: Record<string, string> = {
  'installed-apart': 'is the controller of other types, and was installed with other CRDs',
  'reads-only': "is the controller of another API group, and cannot update this type's status",
  'outlived-controller':
    'is the controller of another API group, and this type seems to have had its own controller',
  'only-waits': 'logs the object only while working on a different object',
  'other-driver': 'belongs to a different CSI driver',
  'no-sidecar': 'does not run the CSI sidecar that removes this finalizer',
};

const sentences = (lead: string, reasons: Record<string, string>): [string, string][] =>
  Object.entries(reasons).map(([name, reason]) => [name, `${lead} because it ${reason}.`]);

/** Each rule's name and meaning. */
export const ruleTerms: [name: string, meaning: string][] = [
  ...verdictRules.map(({ name, when }): [string, string] => [name, when]),
  ...sentences('The workload was chosen as the controller', chosen),
  ...sentences('The workload was ruled out as the controller', ruledOut),
  ...sentences('The workload is not ruled out, but is unlikely to be the controller', unlikely),
];
