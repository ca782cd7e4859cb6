import { Types } from '../snapshot/types.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import type { Subject } from './subjects.ts';

export const namespaceGone = defineCause({
  code: 'namespace-gone',
  title: 'Namespace no longer exists',
  traits: { refusesWrites: 'all' },
  rules: {
    leftover: { examines: 'object', role: 'beside', find: orphanedInNamespace },
  },
  article: {
    title: 'The namespace was removed by force',
    meaning:
      'The finalizers of a non-empty namespace were removed. Its objects remain in etcd, but every update fails with "namespaces not found". They reappear if the name is reused.',
    confirm: [
      {
        text: 'The object can be read, but its namespace is not found.',
        commands: ['kubectl get TYPE NAME -n NAMESPACE', 'kubectl get namespace NAMESPACE'],
      },
    ],
    fixes: [
      {
        risk: 'skip-cleanup',
        text: 'Recreate the namespace, unblock its objects, check that none is needed, then delete it normally.',
        commands: [
          'kubectl create namespace NAMESPACE',
          'stuckctl diagnose -n NAMESPACE',
          'kubectl delete namespace NAMESPACE',
        ],
      },
    ],
  },
});

/** After a forced /finalize, the objects left in a namespace can be read, but every write is rejected. */
function orphanedInNamespace({ view, object }: Subject): Draft | undefined {
  const name = object.namespace;
  if (!name || view.coverage(Types.namespace) !== 'whole' || !view.isAbsent({ type: Types.namespace, name }))
    return undefined;
  return {
    key: name,
    confidence: 'confirmed',
    summary: `Namespace ${name} was removed by force, so its objects cannot be updated.`,
    subject: { kind: 'Namespace', name },
    evidence: [
      {
        text: `Namespace ${name} does not exist, but ${view.label(object)} still does.`,
        source: 'namespaces',
      },
    ],
    fixes: [
      {
        summary: 'Recreate the namespace and delete it again, to clean up its objects.',
        risk: 'skip-cleanup',
        loses: 'Also deletes every other object left in the namespace.',
        actions: [{ do: 'recreate-namespace', name }],
      },
    ],
  };
}
