import type { CatalogEntry } from '../catalog/entry.ts';
import { generalTools } from '../catalog/tools.ts';
import { domainOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';
import { driverOf } from '../snapshot/storage.ts';
import { isBuiltInGroup, splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { areRelatedDomains, isClientOrComponent } from './names.ts';

/** The input to a controller search: one finalizer on a group of similar objects in one namespace. */
export interface Inquiry {
  finalizer: string;
  typeKey: string;
  type: Pick<ObjectType, 'group' | 'kind' | 'resource'>;
  namespace: string | undefined;
  objects: KubeObject[];
  builtIn: boolean;
  /** The domain in the finalizer's name. */
  domain: string;
  /** True if the finalizer and the type belong to different projects. */
  foreign: boolean;
  /** True if the type's own controller is expected to remove the finalizer. */
  native: boolean;
  /** The field manager that added the finalizer; undefined if the finalizer was in the original manifest. */
  manager: string | undefined;
  /** The field manager that created the object with the finalizer already set. Another program may remove it. */
  creator: string | undefined;
  entry: CatalogEntry | undefined;
  /** The CSI driver, if the finalizer belongs to a CSI sidecar and the driver is known. */
  driver: string | undefined;
}

export function finalizerManagerOf(
  object: KubeObject,
  finalizer: string,
  author = false,
): string | undefined {
  const owners = object.managers?.filter(
    (each) => each.finalizers?.includes(finalizer) && !!each.author === author,
  );
  return owners?.find(({ name }) => !isClientOrComponent(name))?.name;
}

export function sidecarDriverOf(view: View, object: KubeObject, finalizer: string): string | undefined {
  if (!view.catalogEntry(object, finalizer)?.controller.perCsiDriver) return undefined;
  return driverOf(view, object) ?? finalizer.split('external-attacher/')[1];
}

export function buildInquiry(
  view: View,
  object: KubeObject,
  finalizer: string,
  objects: KubeObject[],
): Inquiry {
  const type = view.type(object.type) ?? { ...splitTypeKey(object.type), kind: view.nameOf(object).kind };
  const entry = view.catalogEntry(object, finalizer);
  const builtIn = isBuiltInGroup(type.group);
  // A library's finalizer is named after the library, so its domain does not identify the operator.
  const foreign = entry?.controller.runs !== 'unknown' && isForeign(finalizer, type);
  const hasOwn = view.memo(`has own finalizer|${object.type}`, () =>
    view.objects
      .select(object.type)
      .some(({ finalizers }) => finalizers?.some((name) => name.includes('.') && !isForeign(name, type))),
  );
  const addedBy = (author: boolean): string | undefined =>
    entry?.controller.addedByAnother ? undefined : finalizerManagerOf(object, finalizer, author);
  const creator = addedBy(true);
  // A GitOps tool owns the finalizers in the manifests that it applies, as kubectl does.
  const isSync = generalTools.some(({ marks }) => marks?.some((mark) => creator?.includes(mark)));
  return {
    finalizer,
    typeKey: object.type,
    type,
    namespace: object.namespace,
    objects,
    builtIn,
    domain: domainOf(finalizer),
    foreign,
    native: !builtIn && !(foreign && hasOwn),
    manager: addedBy(false),
    creator: isSync ? undefined : creator,
    entry,
    driver: sidecarDriverOf(view, object, finalizer),
  };
}

function isForeign(finalizer: string, { group, kind }: Inquiry['type']): boolean {
  const domain = domainOf(finalizer);
  const namesKind = group.includes('.') && finalizer.toLowerCase().includes(kind.toLowerCase());
  return domain.includes('.') && !areRelatedDomains(domain, group) && !namesKind;
}
