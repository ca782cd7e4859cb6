import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { createManaged, defineOperator } from './operator.ts';

/** Longer than any test or lab session, so that a slow deletion stays slow. */
export const slowly = { drainSeconds: 86_400 };

/**
 * The usual set-up: one kind in `<project>.example.com`, its operator in `<project>-system`, and its
 * objects in `<project>`. `controller` adds to the kind's controller; other options go to the operator.
 */
export function sampleProject(project, kind, { controller, scope, ...options } = {}) {
  const type = options.type ?? customType(`${project}.example.com`, kind, { scope });
  const finalizer = options.finalizer ?? `${type.group}/finalizer`;
  const operator = defineOperator({
    namespace: `${project}-system`,
    ...options,
    controllers: [{ type, finalizer, ...controller }, ...(options.controllers ?? [])],
  });
  const object = (name, spec = {}, metadata = {}) =>
    type.named(name, scope === 'Cluster' ? undefined : project, { spec, metadata });

  async function install(cluster, ...objects) {
    await Promise.all([operator.install(cluster), createNamespace(cluster, project)]);
    await createManaged(cluster, objects);
  }

  /** A second, healthy operator in the same namespace and API group, with one slow deletion. */
  function sibling(siblingKind) {
    const stem = siblingKind.toLowerCase();
    const other = sampleProject(project, siblingKind, {
      name: `${stem}-manager`,
      finalizer: `${type.group}/${stem}`,
    });
    const slow = other.object(`slow-${stem}`, slowly);
    return { crds: other.crds, object: slow, install: (cluster) => other.install(cluster, slow) };
  }

  return { namespace: project, type, crds: [type.crd], finalizer, operator, object, install, sibling };
}
