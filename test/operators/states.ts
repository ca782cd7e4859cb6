import { addStandby, revoke, scaleToZero, signal, uninstall } from './disruptions.ts';

const shown = ['confirmed', 'likely'];
const any = ['confirmed', 'likely', 'possible'];

/**
 * The states that each operator is put in, and the diagnosis that stuckctl must give for each.
 *
 *   project          names the API group and namespaces. Neutral, so that the name gives no hint
 *   only             the one framework that has this state
 *   outside          runs with an administrator's kubeconfig and no workload
 *   cleanup          the Bucket's `spec.cleanup`, which the operators obey
 *   disrupt          happens before the Bucket is deleted
 *   logs             text that the operator logs once it has seen the deletion
 *   watches          how many watches the operator then has on its type
 *   causes           each acceptable code, with its acceptable confidences. Empty if nothing is stuck
 *   names            the cause's subject: the operator's `workload`, its `account`, or `nobody` that exists
 *   quotes           text that the cause must contain
 *   removal          whether a dry run at `data-loss` plans to remove the finalizer: `never` or `always`
 *   withoutMetrics   overrides for a user who cannot read /metrics
 *   repair           the flags with which `unblock` lets the operator finish its own cleanup
 */
export const states = [
  { name: 'healthy', project: 'alder', watches: 1, causes: {}, removal: 'never' },
  {
    name: 'slow',
    project: 'birch',
    cleanup: 'slow',
    logs: 'Emptying the bucket',
    watches: 1,
    causes: { unknown: any },
    names: 'workload',
    removal: 'never',
  },
  {
    name: 'slow, with a standby',
    project: 'cedar',
    only: 'controller-runtime',
    cleanup: 'slow',
    disrupt: addStandby,
    logs: 'Emptying the bucket',
    watches: 1,
    causes: { unknown: any },
    names: 'workload',
    removal: 'never',
  },
  {
    name: 'slow, by TemporaryError',
    project: 'cedar',
    only: 'kopf',
    cleanup: 'postponed',
    logs: 'still being emptied',
    watches: 1,
    // kopf's way to say "not yet" is logged as an error, so either reading is fair.
    causes: { unknown: any, 'controller-error': any },
    names: 'workload',
    quotes: ['still being emptied'],
    removal: 'never',
  },
  {
    name: 'failing',
    project: 'elm',
    cleanup: 'failing',
    logs: 'checksum mismatch',
    watches: 1,
    causes: { 'controller-error': shown },
    names: 'workload',
    quotes: ['checksum mismatch'],
    removal: 'never',
  },
  {
    name: 'denied a step of its cleanup',
    project: 'fir',
    disrupt: revoke('ConfigMap', ['delete']),
    logs: 'cannot delete resource',
    watches: 1,
    causes: { 'rbac-gap': shown },
    names: 'account',
    quotes: ['delete', 'configmaps'],
    removal: 'never',
    repair: ['--allow-grants'],
  },
  {
    name: 'denied the finalizer update',
    project: 'hazel',
    disrupt: revoke('Bucket', ['patch', 'update']),
    logs: 'is forbidden',
    watches: 1,
    causes: { 'rbac-gap': shown },
    names: 'account',
    removal: 'never',
    repair: ['--allow-grants'],
  },
  {
    name: 'stopped with SIGTERM',
    project: 'larch',
    disrupt: signal('SIGTERM'),
    watches: 0,
    causes: { 'controller-down': shown },
    names: 'workload',
    removal: 'never',
  },
  {
    name: 'killed',
    project: 'maple',
    disrupt: signal('SIGKILL'),
    watches: 0,
    causes: { 'controller-down': shown },
    names: 'workload',
    removal: 'never',
  },
  {
    name: 'scaled to zero',
    project: 'oak',
    disrupt: scaleToZero,
    watches: 0,
    causes: { 'controller-down': shown },
    names: 'workload',
    removal: 'never',
    repair: [],
  },
  {
    name: 'uninstalled',
    project: 'pine',
    disrupt: uninstall,
    watches: 0,
    causes: { 'controller-missing': ['confirmed'] },
    names: 'nobody',
    removal: 'always',
    withoutMetrics: { causes: { 'controller-missing': ['possible'] }, removal: 'never' },
  },
  {
    name: 'outside the cluster',
    project: 'rowan',
    outside: true,
    cleanup: 'slow',
    logs: 'Emptying the bucket',
    watches: 1,
    causes: { unknown: any },
    names: 'nobody',
    removal: 'never',
    // The watch is the only sign of life that is tied to the type.
    withoutMetrics: { causes: { unknown: any, 'controller-missing': ['possible'] } },
  },
];
