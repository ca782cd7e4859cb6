import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Finding } from './finding.ts';

/** After a forced /finalize, what was left in a namespace can be read, but every write to it is refused. */
export function namespaceGone(view: View, object: KubeObject): Finding | undefined {
  const name = object.namespace;
  if (!name || view.coverage(Types.namespace) !== 'whole' || !view.isAbsent({ type: Types.namespace, name }))
    return undefined;
  return {
    code: 'namespace-gone',
    key: name,
    confidence: 'confirmed',
    summary: `Namespace ${name} was removed by force, so what it held can no longer be written.`,
    subject: { kind: 'Namespace', name },
    evidence: [
      {
        text: `There is no Namespace ${name}, yet ${view.label(object)} is still stored.`,
        source: 'namespaces',
      },
    ],
    fixes: [
      {
        summary: 'Create the namespace and delete it again, so that its leftovers can be cleaned up.',
        risk: 'skip-cleanup',
        loses: 'Everything else that was left in it is deleted with it, as was first asked.',
        actions: [{ do: 'recreate-namespace', name }],
      },
    ],
  };
}
