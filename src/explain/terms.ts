import type { Confidence, ReportObject, Risk } from '../model/report.ts';
import type { StepStatus } from '../plan/ledger.ts';
import type { RescueResult } from '../plan/rescue/task.ts';
import type { UNFORESEEN } from '../preflight/hazard.ts';
import { factTerms } from './fact-terms.ts';

// The words that the output uses as terms. Each key is lower case, with hyphens for spaces.

const riskLevels: Record<Risk, string> = {
  repair:
    'A step that fixes the fault, such as scaling a controller up, so that the normal cleanup runs. This is the default --max-risk with --yes.',
  'skip-cleanup':
    "A step that gives up on a cleanup, such as removing a missing controller's finalizer. Resources may be orphaned, inside or outside the cluster.",
  'data-loss':
    'A step that may destroy data or override a pause or protection that someone set. At a prompt, you confirm it by typing a name.',
};

const confidenceLevels: Record<Confidence, string> = {
  confirmed: 'stuckctl observed the cause directly.',
  likely: 'stuckctl inferred the cause, and read everything that could contradict it.',
  possible:
    'The cause fits, but some evidence could not be read or the controller may run outside the cluster. This is not enough to remove a finalizer without --force-finalizer.',
};

const states: Record<ReportObject['state'], string> = {
  stuck:
    'The object has been Terminating for longer than --stuck-after (default: 60s), and a cause blocks it.',
  progressing:
    'The object has been Terminating for less than --stuck-after, or everything that it waits for is making progress.',
  live: 'The object is not being deleted. A live object can still block a deletion, as a pod blocks its PVC.',
};

const exitCodes = {
  'exit-code':
    '0 is success, 1 could not run, 2 stuck objects or a hazard, 3 an incomplete scan, and 130 interrupted. --exit-zero turns 2 and 3 into 0.',
  'exit-code-0':
    'Nothing is stuck, no hazard was found, or the command finished its work. For a dry run of unblock, every cause has a step.',
  'exit-code-1':
    'stuckctl could not run: check the arguments, credentials, API server and files. It also exits with 1 if a step needs confirmation and there is no terminal and no --yes.',
  'exit-code-2':
    'Objects are still stuck, preflight or audit found a hazard, or rescue could not keep everything. With --fail-on-leftovers, delete also exits with 2 if there are leftovers.',
  'exit-code-3': 'No stuck objects or hazards were found, but some resources could not be read.',
  'exit-code-130': 'The run was interrupted, for example by Ctrl-C.',
};

const diagnosis = {
  terminating: 'The object has a deletionTimestamp, but still exists.',
  finalizer:
    "An entry in metadata.finalizers. Kubernetes keeps a deleted object until each finalizer's controller has done its cleanup and removed the entry.",
  cause:
    'The root reason why objects are stuck. One thing to fix is one cause, however many objects it blocks.',
  key: 'A short ID for one cause, such as 7f3a9c, that is the same in every run. Pass it to --cause to show or fix only that cause.',
  confidence: 'How sure stuckctl is of a cause: confirmed, likely or possible.',
  evidence:
    'The facts that support a cause, such as events, log lines, Leases and RBAC rules. --why shows all of them.',
  chain:
    'The path from a stuck object to the object that blocks it, and on to the root cause. stuckctl follows a chain even outside the scope.',
  inferred:
    "A link in a chain that stuckctl worked out from a field or message. Kubernetes' own rules, such as owner references, do not define it.",
  scope:
    'The objects that a command reports on or changes, selected by TYPE/NAME, -n, -l, -A or --release. With none of these, the scope is the whole cluster.',
  scan: 'One read of the cluster.',
  gap: 'A resource that stuckctl could not read, for example because RBAC denied it. A gap can hide a stuck object or lower the confidence.',
  snapshot:
    'A saved scan, written by `stuckctl snapshot` and read with --from. It contains no Secret or ConfigMap data, and is not a VolumeSnapshot.',
  dump: 'Cluster data that another tool saved, such as kubectl output or a support bundle. Read it with --from.',
  catalog:
    "stuckctl's list of known finalizers, with their controllers and cleanups. Add your own with --catalog.",
  'disk-at-risk':
    "A disk that will be destroyed when a pending deletion finishes, because its PV's reclaim policy is Delete. To keep it, use --retain-volumes.",
  ignore:
    'The annotation stuckctl.io/ignore, on an object or its namespace, marks the object as known to be stuck. It is listed but does not affect the exit code, and is unblocked only if you name it.',
  culprit: 'The object at fault in a cause, such as the Deployment that is scaled to zero.',
  'managed-by':
    'The Helm release, Argo CD Application, Flux object or OLM operator that installed an object, and that may undo a change to it.',
  candidate: "A workload or ServiceAccount that may be a finalizer's controller.",
  'ruled-out':
    'Evidence shows that this candidate is not the controller, or that this explanation is not the cause.',
  'sign-of-life':
    'A watch, Lease renewal, write or event that shows that a controller is running, even if no pod was found. stuckctl then does not treat the controller as missing.',
  trace:
    'Something that a deleted controller left behind, such as an expired Lease, a role binding or events.',
  'field-manager':
    'The client name that the API server records in managedFields. It shows which program added a finalizer.',
  identity:
    'Evidence about whether a candidate is the program that handles the finalizer, such as its field manager.',
  capability: "Evidence about whether a candidate's RBAC allows it to update the object.",
  presence: 'Evidence that a candidate exists or is running, such as a ready pod or a renewed Lease.',
  departure: 'Evidence that a candidate has stopped or was deleted, such as an expired Lease.',
  hint: 'Weak evidence, such as a similar name. It can rank candidates, but never rules one out.',
};

const changes = {
  'risk-level':
    'How much harm a step can do: repair, skip-cleanup or data-loss. --max-risk sets the highest level allowed.',
  step: 'One or more changes that you confirm together.',
  plan: 'The steps that a command would run. Print it with --dry-run, and save it for review with --save-plan.',
  footprint:
    "Everything that a step may delete or release, in any namespace, including dependents and disks. It is an upper bound, and sets the step's risk level.",
  'held-back':
    'The step did not run because its risk is above --max-risk. Rerun with a higher level to allow it.',
  'dry-run':
    'A run that prints its steps and asks the API server whether it would accept them, but changes nothing.',
  stage:
    'One step of `stuckctl delete`, which deletes a part of the target. A stage that deletes only what you named is marked "your delete".',
  unblocks:
    'The terminating objects that should finish deleting once the step, and any others for them, have run.',
  overrules: 'The cause that --force-finalizer sets aside in order to remove the finalizer.',
  safer: 'A fix with a lower risk than the step, which you have to apply yourself.',
  'manual-step': 'A fix that stuckctl will not apply itself. Follow the printed instructions.',
  'temporary-change':
    'A change, such as an RBAC grant, that stuckctl reverts when the run ends. If the run is killed first, diagnose lists the change.',
  wake: 'Annotate an object so that its controller reconciles it again now.',
  grant:
    'A temporary RBAC permission that lets a controller finish its cleanup. With --yes, a grant also needs --allow-grants.',
  orphaned:
    'Left behind, inside or outside the cluster, because a cleanup was skipped. Delete orphaned resources yourself if you do not need them.',
  'hands-off':
    'The annotation stuckctl.io/hands-off, on an object or its namespace, stops stuckctl from changing the object. A step that would affect it becomes a manual step.',
  journal:
    'The local record of every write in a run, in ~/.local/state/stuckctl/journal or under $XDG_STATE_HOME. Read it with `stuckctl history`.',
  backup:
    "A local copy of a whole object, without a Secret's data, saved before a change that cannot be undone. `stuckctl history` shows where it is.",
};

const stepStatuses: Record<Exclude<StepStatus, 'held-back'>, string> = {
  planned: 'The step has not run yet.',
  accepted: "The API server accepted the step's dry run.",
  refused:
    "The API server rejected the step's dry run, or stuckctl will not do what was asked. The output says why.",
  unchecked: 'The step could not be checked with a dry run.',
  declined: 'You did not confirm the step.',
  cancelled: 'The step did not run, because the diagnosis changed or an earlier step did not succeed.',
  applied: "The step's changes were written.",
  skipped: 'The step had nothing left to change.',
  failed: 'A write of the step was rejected, or ended in an error.',
  uncertain: 'The step may have been applied: the reply was lost, and the object could not be read back.',
};

const rescueResults: Record<Exclude<RescueResult, 'live' | 'planned' | 'refused'>, string> = {
  rescued: 'The object exists again, and is not being deleted.',
  saved: 'The namespace or CRD cannot be kept, but its remaining contents were saved for a restore.',
  unfinished: 'The rescue stopped part way. Run the same command again to finish it.',
  lost: "Another object took the name before the original could be recreated. The original's backup remains.",
  altered: 'The object was recreated, but a webhook or controller changed it.',
  'stale-references': 'The object was recreated, but other objects still refer to its old UID.',
  unverified:
    'The PV or snapshot is retained, but its data may already be destroyed. Check at the storage provider.',
};

const hazards = {
  hazard:
    'A reason why a delete that has not started would hang or cause harm. preflight and audit then exit with 2.',
  doubt:
    'A hazard that is only possible, could not be checked, or was set on purpose. It does not affect the exit code.',
  stranded:
    'An object outside the delete that would lose the controller of its finalizer, and would hang when deleted later. `delete --include-stranded` deletes it first.',
  'controller-goes-first':
    'A controller, or its ServiceAccount or RBAC, would be deleted before or together with objects that have its finalizer. Delete those objects first.',
  'strands-objects':
    'A controller would be deleted while objects outside the delete still have its finalizer. Those objects would hang when deleted later.',
  'outlives-backend':
    'A fail-closed webhook, a conversion webhook or an APIService would lose its backend. Delete the webhook configuration, CRD or APIService first.',
  'detaches-mounted':
    'A VolumeAttachment would be deleted while its volume is mounted. Stop the pod instead.',
};

const doubts: Record<keyof typeof UNFORESEEN, string> = {
  'cleanup-unforeseen':
    "An operator's cleanup may need an object that is deleted at the same time, or may need to create a Job. preflight cannot check this.",
  'hooks-unforeseen':
    "A Helm chart's delete hooks may hang, or may prevent a hazard. preflight cannot check them.",
};

const leftovers = {
  leftovers:
    'Objects that are still in the cluster after `stuckctl delete` has deleted its target. stuckctl prints the reason and a command for each, and does not delete them.',
  'leftover-backend': 'A webhook configuration or APIService whose Service or workloads were deleted.',
  'leftover-finalizer': 'An object that still has the finalizer of a deleted controller.',
  'leftover-crd':
    "A CRD whose controller or conversion webhook was deleted, or that Helm installed from a chart's crds/ directory. Deleting the CRD deletes its custom resources.",
  'leftover-lease': 'A Lease that a deleted controller used, and that nothing renews.',
  'leftover-rbac': 'A ServiceAccount, role or role binding that only the deleted workloads used.',
  'leftover-config': 'A Secret, ConfigMap or Service that only the deleted operator wrote to.',
  'leftover-release':
    'An object of a deleted Helm release, such as a hook or an object with helm.sh/resource-policy.',
  'leftover-pvc': 'A PVC of a deleted StatefulSet. Kubernetes keeps these by default.',
  'leftover-pv':
    'A PV or VolumeSnapshotContent whose PVC or VolumeSnapshot was deleted. It is retained, has failed, or has not been deleted yet.',
  'leftover-dependent':
    'A dependent of a deleted object that was orphaned, or that the garbage collector cannot delete.',
};

/** The terms under each heading of the list that `stuckctl explain` prints. */
export const termsByGroup: Record<string, Record<string, string>> = {
  'Risk levels': riskLevels,
  Confidence: confidenceLevels,
  States: states,
  'Exit codes': exitCodes,
  Diagnosis: diagnosis,
  Changes: changes,
  'Step results': stepStatuses,
  'Rescue results': rescueResults,
  Preflight: { ...hazards, ...doubts },
  Leftovers: leftovers,
  'Facts in --why': factTerms,
};

/** Other spellings of terms. Plurals need no entry. */
export const aliases: Record<string, string> = {
  risk: 'risk-level',
  manual: 'manual-step',
  'your-delete': 'stage',
  ignored: 'ignore',
  'at-risk': 'disk-at-risk',
  'disks-at-risk': 'disk-at-risk',
  'signs-of-life': 'sign-of-life',
  'stuckctl.io/ignore': 'ignore',
  'stuckctl.io/hands-off': 'hands-off',
};
