// Resolves the target of a delete, and checks that "not found" is not mistaken for "deleted".
import { resolveTargets, type Scope } from '../../diagnosis/scope.ts';
import { UserError } from '../../model/errors.ts';
import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { isKeepPolicy } from '../../preflight/kept.ts';
import {
  type FoundTargets,
  findManifests,
  findTargets,
  isUnread,
  type Manifest,
} from '../../preflight/target.ts';
import type { Uninstall } from '../../preflight/uninstall.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { groupOf, isBuiltInGroup, splitTypeKey, Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { label, listOf } from '../../text/phrases.ts';
import type { DeleteTarget, StoredRelease } from './state.ts';

/** Throws if an unserved type looks like a typo, and not a deleted CRD: a similar type has an object of that name. */
function rejectMistypedType(
  view: View,
  { roots, named }: FoundTargets,
  group: string,
  ref: ObjectRef,
  isSimilar: (type: ObjectType) => boolean,
): void {
  // A repeated run finds that the first run has deleted the target's own CRDs.
  const crds = named.filter(({ type, name }) => type === Types.crd && splitTypeKey(name).group === group);
  if (crds.some((crd) => !view.objects.get(crd))) return;
  const meant = view.snapshot.types
    .filter(isSimilar)
    .flatMap(
      (type) =>
        view.objects.get({
          type: typeKey(type),
          namespace: type.namespaced ? ref.namespace : undefined,
          name: ref.name,
        }) ?? [],
    )
    .find((each) => !roots.includes(each));
  if (meant)
    throw new UserError(
      `the cluster does not serve ${ref.type}, but has ${meant.type}/${meant.name}`,
      'Nothing was deleted. Correct the type, or leave that object out.',
    );
}

export function namedTarget(view: View, scope: Scope, namespace: string): FoundTargets {
  const found = findTargets(view, scope);
  const unserved = scope.targets.filter(
    (target) => resolveTargets({ ...scope, targets: [target] }, view.snapshot.types).length === 0,
  );
  for (const { type, name = '' } of unserved) {
    const [word = ''] = type.toLowerCase().split('.');
    const isSimilar = ({ kind, resource, group, shortNames }: ObjectType): boolean =>
      [resource, kind.toLowerCase(), ...shortNames].includes(word) || type.endsWith(`.${group}`);
    rejectMistypedType(view, found, splitTypeKey(type).group, { type, namespace, name }, isSimilar);
  }
  return {
    ...found,
    absent: [...found.absent, ...unserved.map(({ type, name = '' }) => ({ kind: type, name }))],
  };
}

/** Resolves the target of -f. If `isGiven`, the namespace comes from -n and manifests must match it, as in kubectl. */
export function manifestsTarget(
  view: View,
  manifests: Manifest[],
  namespace: string,
  isGiven: boolean,
): FoundTargets {
  const found = findManifests(view, manifests, namespace);
  const foreign = isGiven && found.named.find((ref) => ref.namespace && ref.namespace !== namespace);
  if (foreign)
    throw new UserError(
      `the manifests contain ${view.label(foreign)}, but -n is ${namespace}`,
      'Nothing was deleted. Leave out -n to delete each object in the namespace that its manifest names.',
    );
  const unserved = manifests.filter(
    ({ apiVersion, kind }) => view.typesNamed(kind, groupOf(apiVersion)).length === 0,
  );
  for (const { apiVersion, kind, name, namespace: home = namespace } of unserved) {
    // A built-in type cannot disappear with a CRD, so in a built-in group the kind may be misspelt.
    const group = groupOf(apiVersion);
    const isSimilar = (type: ObjectType): boolean =>
      type.kind === kind || (type.group === group && isBuiltInGroup(group));
    rejectMistypedType(
      view,
      found,
      group,
      { type: `${kind} in ${apiVersion}`, namespace: home, name },
      isSimilar,
    );
  }
  const unread = [
    ...found.named.filter((ref) => isUnread(view, ref)).map((ref) => view.label(ref)),
    ...unserved
      .filter(
        ({ apiVersion, kind }) => view.coverage(`${kind.toLowerCase()}.${groupOf(apiVersion)}`) === 'none',
      )
      .map(label),
  ];
  if (unread.length > 0 && view.wanted.size === 0)
    throw new UserError(
      `cannot read ${listOf(unread)}`,
      'Nothing was deleted. Check that the API is available, and that you have permission to get the objects.',
    );
  return found;
}

/** Resolves a release from its stored manifest, which is what Helm deletes, whatever the live objects' annotations. */
export function releaseTarget(
  view: View,
  { release, roots: marked, kept, recorded }: Uninstall,
  stored: StoredRelease | undefined,
): FoundTargets & Pick<DeleteTarget, 'release'> {
  if (!stored && recorded)
    throw new UserError(
      `helm cannot find release ${release.name}, although namespace ${release.namespace} has a record of it`,
      'Nothing was deleted. Set HELM_DRIVER to the value used for the install.',
    );
  if (!stored) return { roots: marked, named: marked, absent: [], kept, release };
  const { manifests } = stored;
  const find = (isKept: boolean): FoundTargets & { objects: KubeObject[] } => {
    const some = manifests.filter(({ resourcePolicy }) => isKeepPolicy(resourcePolicy) === isKept);
    const found = findManifests(view, some, release.namespace);
    return { ...found, objects: [...found.roots, ...(found.kept ?? [])] };
  };
  const { objects, named } = find(false);
  // Wait for objects that an upgrade dropped: their cleanup may need the rest of the release.
  // After --keep-history, only the annotations show which objects are left.
  const terminating = marked.filter(
    (each) => each.deletionTimestamp && (manifests.length === 0 || hasOperatorFinalizer(each)),
  );
  return {
    roots: [...new Set([...objects, ...terminating])],
    named,
    absent: [],
    kept: find(true).objects,
    release: { ...release, ...stored },
  };
}
