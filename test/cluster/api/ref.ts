/** The identity of a manifest, an object from the server, or another ref. */
export function ref(object) {
  const { name, namespace } = object.metadata ?? object;
  return { apiVersion: object.apiVersion, kind: object.kind, name, ...(namespace && { namespace }) };
}

export function describeRef(object) {
  const { kind, namespace, name } = ref(object);
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export const groupOf = ({ apiVersion }) => (apiVersion.includes('/') ? apiVersion.split('/')[0] : '');

/** The resource name of a kind. The test CRDs are named by this rule too, so no discovery is needed. */
export function pluralOf({ kind }) {
  const singular = kind.toLowerCase();
  if (singular.endsWith('ss')) return `${singular}es`;
  if (singular.endsWith('s')) return singular;
  return `${singular.replace(/([^aeiou])y$/, '$1ie')}s`;
}

export function collectionPath(type, namespace) {
  const root = groupOf(type) ? '/apis' : '/api';
  return `${root}/${type.apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(type)}`;
}

export function objectPath(object, subresource) {
  const { name, namespace } = ref(object);
  return `${collectionPath(object, namespace)}/${encodeURIComponent(name)}${subresource ? `/${subresource}` : ''}`;
}

/** A blocking owner reference to an object that came from the server. */
export function ownerReference({ apiVersion, kind, metadata }, fields = {}) {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true, ...fields };
}
