/** Every cause code. Scripts depend on these names: add to them, never rename one. */
export const causeCodes = [
  'controller-missing',
  'controller-down',
  'rbac-gap',
  'stale-cache',
  'invalid-owner-reference',
  'ownership-cycle',
  'in-use',
  'node-unreachable',
  'kubelet-error',
  'drain-blocked',
  'webhook-unavailable',
  'admission-denied',
  'conversion-unavailable',
  'apiservice-unavailable',
  'prerequisite-missing',
  'cleanup-needs-create',
  'controller-error',
  'controller-ignoring',
  'paused',
  'deletion-protected',
  'recreate-loop',
  'namespace-gone',
  'unknown',
] as const;

export type CauseCode = (typeof causeCodes)[number];
