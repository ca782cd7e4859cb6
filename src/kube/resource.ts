export interface ResourceType {
  group: string;
  /** The preferred version. */
  version: string;
  /** Every served version that has this resource, preferred first. */
  versions: string[];
  resource: string;
  singular: string;
  kind: string;
  namespaced: boolean;
  shortNames: string[];
  verbs: string[];
}

/** An object, or a collection when there is no name. */
export interface Address {
  group: string;
  version: string;
  resource: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function pathOf({ group, version, resource, namespace, name, subresource }: Address): string {
  const segments = group === '' ? ['api', version] : ['apis', group, version];
  if (namespace) segments.push('namespaces', namespace);
  segments.push(resource);
  if (name) segments.push(name);
  if (subresource) segments.push(subresource);
  // RBAC names may contain spaces, `?` and `#`.
  return `/${segments.map(encodeURIComponent).join('/')}`;
}
