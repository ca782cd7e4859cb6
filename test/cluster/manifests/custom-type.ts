import { pluralOf } from '../api/ref.ts';
import { manifest } from './core.ts';

const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export const openSchema = { type: 'object', properties: { spec: anything, status: anything } };

/** A custom resource type: its CRD, and `named(name, namespace, fields)` for its objects. */
export function customType(group, kind, { version = 'v1', scope = 'Namespaced', annotations } = {}) {
  const plural = pluralOf({ kind });
  const apiVersion = `${group}/${version}`;
  const served = { name: version, served: true, storage: true, subresources: { status: {} } };
  const crd = manifest(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    undefined,
    `${plural}.${group}`,
    {
      metadata: { annotations },
      spec: {
        group,
        scope,
        names: { kind, plural, singular: kind.toLowerCase() },
        versions: [{ ...served, schema: { openAPIV3Schema: openSchema } }],
      },
    },
  );
  const named = (name, namespace, fields) =>
    manifest(apiVersion, kind, namespace, name, { spec: {}, ...fields });
  return { apiVersion, kind, group, plural, crd, named };
}

/** Creates the CRDs that are not there yet, and waits until they are served. */
export async function establish(api, crds) {
  for (const crd of crds) {
    await api.create(crd).catch((error) => {
      if (error.reason !== 'AlreadyExists' || error.message.includes('being deleted')) throw error;
    });
  }
  for (const crd of crds) await api.waitCondition(crd, 'Established');
}
