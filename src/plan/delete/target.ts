// The checks that keep "not found" from passing for "gone".
import { UserError } from '../../model/errors.ts';
import { type Found, findManifests, isUnread, type Manifest } from '../../preflight/target.ts';
import type { Uninstall } from '../../preflight/uninstall.ts';
import { groupOf, isBuiltInGroup, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { label, listOf } from '../../text/phrases.ts';
import type { Target } from './state.ts';

/** What Helm itself says of a release. */
export interface StoredRelease {
  /** Changes with each install, upgrade and rollback. Undefined if it was uninstalled with its history kept. */
  revision: string | undefined;
  manifests: Manifest[];
  hasPreDeleteHook: boolean;
}

/** `isGiven`: the namespace is that of -n, which as in kubectl no manifest may contradict. */
export function manifestsTarget(
  view: View,
  manifests: Manifest[],
  namespace: string,
  isGiven: boolean,
): Found {
  const found = findManifests(view, manifests, namespace);
  const foreign = isGiven && found.named.find((ref) => ref.namespace && ref.namespace !== namespace);
  if (foreign)
    throw new UserError(
      `the manifests have ${view.label(foreign)}, and -n is ${namespace}`,
      'Nothing was deleted. Leave out -n to delete each object in the namespace that its manifest names.',
    );
  const unserved = manifests.filter(
    ({ apiVersion, kind }) => view.typesNamed(kind, groupOf(apiVersion)).length === 0,
  );
  for (const { apiVersion, kind, name, namespace: home = namespace } of unserved) {
    // No built-in type goes with a CRD, so there the kind may be misspelt.
    const group = groupOf(apiVersion);
    const alike = view.snapshot.types.filter(
      (type) => type.kind === kind || (type.group === group && isBuiltInGroup(group)),
    );
    const meant = alike
      .flatMap(
        (type) =>
          view.objects.get({ type: typeKey(type), namespace: type.namespaced ? home : undefined, name }) ??
          [],
      )
      .find((each) => !found.roots.includes(each));
    if (meant)
      throw new UserError(
        `the cluster does not serve ${kind} in ${apiVersion}, and has ${meant.type}/${name}`,
        'Nothing was deleted. Correct the apiVersion and kind, or take that manifest out.',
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
      'Nothing was deleted. Check that its API answers, and that you may get it.',
    );
  return found;
}

/**
 * Helm deletes what its stored manifest names, whatever the live objects are marked with. So that manifest bounds the
 * footprint, and only what the marks agree on may be deleted ahead of Helm.
 */
export function releaseTarget(
  view: View,
  { release, roots: marked, kept, recorded }: Uninstall,
  stored: StoredRelease | undefined,
): Found & Pick<Target, 'release'> {
  if (!stored && recorded)
    throw new UserError(
      `helm does not find release ${release.name}, though namespace ${release.namespace} has a record of it`,
      'Nothing was deleted. Set HELM_DRIVER as it was set for the install.',
    );
  if (!stored?.revision)
    return { roots: marked, named: marked, absent: [], kept, release: { ...release, uncertain: [] } };
  const spared = stored.manifests.filter(({ resourcePolicy }) => resourcePolicy !== undefined);
  const keeps = new Set(findManifests(view, spared, release.namespace).kept);
  const found = findManifests(view, stored.manifests, release.namespace);
  const deleted = new Set([...found.roots, ...(found.kept ?? [])].filter((each) => !keeps.has(each)));
  const roots = new Set(marked.filter((each) => deleted.has(each)));
  const { revision, hasPreDeleteHook } = stored;
  return {
    roots: [...roots],
    named: [...roots],
    absent: [],
    kept: [...keeps],
    release: {
      ...release,
      revision,
      hasPreDeleteHook,
      uncertain: [...deleted].filter((each) => !roots.has(each)),
    },
  };
}
