import { accountOf, subjectKey } from '../../rbac/identity.ts';
import { allDeletions } from '../../safety/cascade.ts';
import { claimOf, isVolume } from '../../safety/disks.ts';
import { isInEveryNamespace } from '../../snapshot/content.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { managedBy } from '../../snapshot/managed-by.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { isServing } from './backends.ts';
import { isCrdInUse } from './crds.ts';
import type { DeletedSet } from './deleted-set.ts';
import { withMarks } from './helm.ts';
import { isLeaseInUse } from './leases.ts';
import { anyRemainingWorkload, isAccountInUse } from './remaining-workloads.ts';
import { claimTemplateOf } from './storage.ts';

/** Returns true if an object linked to the target is not a leftover after all, or if that cannot be checked. */
export function isStillNeeded(view: View, deleted: DeletedSet, object: KubeObject): boolean {
  return (
    allDeletions(view).has(object) ||
    isManagedByKubernetes(object) ||
    ownersOf(view, object).some((owner) => !deleted.has(owner)) ||
    isManagedByOther(view, deleted, object) ||
    isInUse(view, deleted, object)
  );
}

export function isManagedByKubernetes(object: KubeObject): boolean {
  const { labels = {} } = object;
  return (
    object.type === Types.event ||
    isInEveryNamespace(object) ||
    'kubernetes.io/bootstrapping' in labels ||
    'addonmanager.kubernetes.io/mode' in labels
  );
}

function isManagedByOther(view: View, deleted: DeletedSet, object: KubeObject): boolean {
  const manager = managedBy(view, withMarks(object));
  if (!manager) return false;
  if (manager.tool === 'helm') return !deleted.hasRelease(manager);
  return (
    !deleted.namespaces.has(manager.namespace ?? '') &&
    ![...deleted.refs.values()].some(
      (ref) =>
        ref.name === manager.name &&
        view.nameOf(ref).kind === manager.kind &&
        (manager.namespace ?? ref.namespace) === ref.namespace,
    )
  );
}

function isInUse(view: View, deleted: DeletedSet, object: KubeObject): boolean {
  const { type, name, namespace = '' } = object;
  if (isVolume(object)) {
    const claim = claimOf(view.fetch(object) ?? object);
    const boundClaim = claim && view.objects.get(claim);
    return !object.body || (!!boundClaim && !deleted.has(boundClaim));
  }
  switch (type) {
    case Types.crd:
      return isCrdInUse(view, deleted, object);
    case Types.lease:
      return isLeaseInUse(view, deleted, object);
    case Types.service:
      return isServing(view, deleted, object);
    case Types.namespace:
      return anyRemainingWorkload(view, deleted, name, () => true);
    case Types.serviceAccount:
      return isAccountInUse(view, deleted, { namespace, name });
    case Types.roleBinding:
    case Types.clusterRoleBinding:
      return (
        view.fetch(object)?.body?.binding?.subjects.some((subject) => {
          const account = accountOf(subjectKey(subject, object.namespace));
          return account && isAccountInUse(view, deleted, account);
        }) ?? true
      );
    case Types.secret:
    case Types.configMap:
    case Types.claim:
      return isMounted(view, deleted, object);
    default:
      return false;
  }
}

function isMounted(view: View, deleted: DeletedSet, object: KubeObject): boolean {
  const { type, name, namespace } = object;
  const uses = (user: KubeObject): boolean =>
    !!templateOf(user)?.uses?.includes(`${type}/${name}`) ||
    (type === Types.claim && user.type === Types.statefulSet && !!claimTemplateOf(object, user.name));
  const ingresses = type === Types.secret ? view.bodies(Types.ingress, namespace).items : [];
  return (
    anyRemainingWorkload(view, deleted, namespace, uses) ||
    ingresses.some((each) => !deleted.has(each) && each.body?.references?.some((ref) => ref.name === name))
  );
}
