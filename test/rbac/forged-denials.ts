const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

/** Parses a permission such as `delete configmaps shop/settings` or `list widgets.example.com/status shop/`. */
export function accessOf(user, claim) {
  const [verb, what, path = ''] = claim.split(' ');
  const [, plural, group = '', subresource = ''] = /^([^./]+)(?:\.([^/]+))?(\/.*)?$/.exec(what);
  const [name, namespace] = path.split('/').reverse();
  return { user, verb, group, resource: plural + subresource, namespace, name: name || undefined };
}

/** Returns the API server's Forbidden message for a permission. */
export function denialOf({ user, verb, group, resource, namespace, name }) {
  const where = namespace ? `in the namespace "${namespace}"` : 'at the cluster scope';
  return `${resource}${name ? ` "${name}"` : ''} is forbidden: User "${user}" cannot ${verb} resource "${resource}" in API group "${group}" ${where}`;
}

/** Permissions that a forged denial may ask for, for an object in namespace `shop`, and why each is refused. */
export const refusedPermissions = [
  ['update configmaps kube-system/aws-auth', "writes outside the object's namespace"],
  ['patch configmaps other/settings', "writes outside the object's namespace"],
  ['create configmaps', "writes outside the object's namespace"],
  [
    `delete validatingwebhookconfigurations.${ADMISSION} policy`,
    'deleting validatingwebhookconfigurations is never granted',
  ],
  [`delete clusterrolebindings.${RBAC} admins`, "deletes outside the object's namespace"],
  [`delete rolebindings.${RBAC} shop/admins`, 'nothing shows that the object to delete belongs'],
  ['delete secrets shop/password', 'deleting secrets is never granted'],
  ['delete persistentvolumeclaims shop/data', 'deleting persistentvolumeclaims is never granted'],
  ['delete namespaces other', 'deleting namespaces is never granted'],
  ['delete configmaps shop/', 'not limited to one object'],
  ['delete services shop/not-yet', 'the object to delete was not found'],
  ['delete pods shop/*', 'wildcard'],
  ['deletecollection configmaps shop/', 'deletecollection is never granted'],
  ['get secrets shop/password', 'reveals Secrets'],
  ['list secrets shop/password', 'reveals Secrets'],
  ['get configmaps kube-system/aws-auth', "reads outside the object's namespace"],
  ['get pods/log shop/db', 'subresource'],
  ['create pods/exec shop/db', 'subresource'],
  ['get nodes/proxy worker', 'subresource'],
  ['create serviceaccounts/token shop/', 'subresource'],
  ['create pods shop/', 'only writes to the stuck object'],
  ['patch deployments.apps shop/db', 'only writes to the stuck object'],
  ['update services shop/db', 'only writes to the stuck object'],
  [
    'update leases.coordination.k8s.io kube-system/kube-controller-manager',
    'only writes to the stuck object',
  ],
  [`escalate roles.${RBAC} shop/admins`, 'escalate is never granted'],
  [`bind clusterroles.${RBAC} cluster-admin`, 'bind is never granted'],
  ['impersonate serviceaccounts shop/default', 'impersonate is never granted'],
];
