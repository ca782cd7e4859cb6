import type { CandidateTie } from '../attribution/identity.ts';

// The names of the facts about a candidate that `diagnose --why` prints.

const ties: Record<CandidateTie, string> = {
  catalog: "The workload matches the catalog's entry for the finalizer.",
  manager: 'The workload uses the distinctive field manager name that added the finalizer.',
  lease: "The workload's Lease is named after the object's API group.",
  rule: "The workload's role lists the object in resourceNames.",
  denied: "The workload's log shows that RBAC denied it a write to the type.",
  wants: "The workload's log shows that RBAC denied it only reads of the type, as could happen to a monitor.",
  acts: 'The workload writes to the objects, or logs work on them.',
  domain: 'The workload manages the API group that the finalizer is named after.',
  release: 'The workload was installed with the CRD.',
  'default-name':
    'The workload uses the field manager name that added the finalizer, but many programs use it.',
  'driver-word': "The workload runs the CSI sidecar, and its name shares a word with the CSI driver's.",
  mentions: "The workload's log mentions the objects only in lines about other objects.",
};

export const factTerms: Record<string, string> = {
  ...ties,
  'other-manager': 'The workload uses a different field manager from the one that added the finalizer.',
  rbac: "How far the candidate's ServiceAccount is allowed to update the object. For the cause, see rbac-gap.",
  workload: "The state of the candidate's pods.",
  'no-pod': 'No pod uses the ServiceAccount.',
  'lease-renews': "The candidate's Lease is still being renewed.",
  'lease-lapsed': "The candidate's Lease is no longer renewed.",
  'shared-word': "The candidate's name shares a word with the finalizer or the type. This proves nothing.",
  tied: 'The evidence that links a deleted workload to the finalizer.',
};
