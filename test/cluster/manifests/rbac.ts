import { groupOf, pluralOf } from '../api/ref.ts';
import { manifest } from './core.ts';

const apiGroup = 'rbac.authorization.k8s.io';

export const read = ['get', 'list', 'watch'];
export const manage = [...read, 'create', 'update', 'patch', 'delete'];

/** A rule on the type of any manifest or custom type. */
export const rule = (type, verbs, { subresource, resourceNames } = {}) => ({
  apiGroups: [groupOf(type)],
  resources: [subresource ? `${pluralOf(type)}/${subresource}` : pluralOf(type)],
  verbs,
  ...(resourceNames && { resourceNames }),
});

/** The three rules that kubebuilder generates for a type that a controller owns. */
export const controllerRules = (type) => [
  rule(type, manage),
  rule(type, ['get', 'update', 'patch'], { subresource: 'status' }),
  rule(type, ['update'], { subresource: 'finalizers' }),
];

/** A Role, or a ClusterRole when there is no namespace. */
export const role = (namespace, name, rules) =>
  manifest(`${apiGroup}/v1`, namespace ? 'Role' : 'ClusterRole', namespace, name, { rules });

/** Binds a role, in the role's own scope, to a ServiceAccount manifest or a user name. */
export function binding(name, { kind, metadata }, subject) {
  return manifest(`${apiGroup}/v1`, `${kind}Binding`, metadata.namespace, name, {
    roleRef: { apiGroup, kind, name: metadata.name },
    subjects: [
      typeof subject === 'string'
        ? { apiGroup, kind: 'User', name: subject }
        : { kind: 'ServiceAccount', name: subject.metadata.name, namespace: subject.metadata.namespace },
    ],
  });
}
