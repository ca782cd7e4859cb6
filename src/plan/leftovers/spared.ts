import { accountOf, subjectKey } from '../../rbac/identity.ts';
import { doomedIn } from '../../safety/cascade.ts';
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
import type { Departed } from './departed.ts';
import { withMarks } from './helm.ts';
import { isLeaseInUse } from './leases.ts';
import { claimTemplateOf } from './storage.ts';
import { anySurvivor, isAccountInUse } from './survivors.ts';

/** Returns true if an object linked to the target is not a leftover after all, or if that cannot be checked. */
export function isSpared(view: View, departed: Departed, object: KubeObject): boolean {
  return (
    doomedIn(view).has(object) ||
    isOfKubernetes(object) ||
    ownersOf(view, object).some((owner) => !departed.takes(owner)) ||
    isManagedByOther(view, departed, object) ||
    isInUse(view, departed, object)
  );
}

export function isOfKubernetes(object: KubeObject): boolean {
  const { labels = {} } = object;
  return (
    object.type === Types.event ||
    isInEveryNamespace(object) ||
    'kubernetes.io/bootstrapping' in labels ||
    'addonmanager.kubernetes.io/mode' in labels
  );
}

function isManagedByOther(view: View, departed: Departed, object: KubeObject): boolean {
  const manager = managedBy(view, withMarks(object));
  if (!manager) return false;
  if (manager.tool === 'helm') return !departed.tookRelease(manager);
  return (
    !departed.namespaces.has(manager.namespace ?? '') &&
    ![...departed.refs.values()].some(
      (ref) =>
        ref.name === manager.name &&
        view.nameOf(ref).kind === manager.kind &&
        (manager.namespace ?? ref.namespace) === ref.namespace,
    )
  );
}

function isInUse(view: View, departed: Departed, object: KubeObject): boolean {
  const { type, name, namespace = '' } = object;
  if (isVolume(object)) {
    const claim = claimOf(view.fetch(object) ?? object);
    const holder = claim && view.objects.get(claim);
    return !object.body || (!!holder && !departed.takes(holder));
  }
  switch (type) {
    case Types.crd:
      return isCrdInUse(view, departed, object);
    case Types.lease:
      return isLeaseInUse(view, departed, object);
    case Types.service:
      return isServing(view, departed, object);
    case Types.namespace:
      return anySurvivor(view, departed, name, () => true);
    case Types.serviceAccount:
      return isAccountInUse(view, departed, { namespace, name });
    case Types.roleBinding:
    case Types.clusterRoleBinding:
      return (
        view.fetch(object)?.body?.binding?.subjects.some((subject) => {
          const account = accountOf(subjectKey(subject, object.namespace));
          return account && isAccountInUse(view, departed, account);
        }) ?? true
      );
    case Types.secret:
    case Types.configMap:
    case Types.claim:
      return isMounted(view, departed, object);
    default:
      return false;
  }
}

function isMounted(view: View, departed: Departed, object: KubeObject): boolean {
  const { type, name, namespace } = object;
  const uses = (user: KubeObject): boolean =>
    !!templateOf(user)?.uses?.includes(`${type}/${name}`) ||
    (type === Types.claim && user.type === Types.statefulSet && !!claimTemplateOf(object, user.name));
  const ingresses = type === Types.secret ? view.bodies(Types.ingress, namespace).items : [];
  return (
    anySurvivor(view, departed, namespace, uses) ||
    ingresses.some((each) => !departed.takes(each) && each.body?.references?.some((ref) => ref.name === name))
  );
}
