import { releaseOf } from '../attribution/identity.ts';
import { UserError } from '../model/errors.ts';
import { groupBy } from '../model/group-by.ts';
import { reachable } from '../model/traversal.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { managedBy, RECORD, RECORD_TYPES } from '../snapshot/managed-by.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';

/** Helm puts this label on everything that it installs, whatever the chart says. */
export const MANAGED_BY = { key: 'app.kubernetes.io/managed-by', value: 'Helm' };

const isSame = (a: Partial<Named>, b: Named): boolean => a.name === b.name && a.namespace === b.namespace;

export function isAnnotatedWithRelease(object: KubeObject, release: Named): boolean {
  return isSame(releaseOf(object), release);
}

export function recordedReleases(view: View): (Named & { record: KubeObject })[] {
  return RECORD_TYPES.flatMap((type) => view.objects.select(type)).flatMap((record) => {
    const name = RECORD.exec(record.name)?.[1];
    return name && record.namespace ? { name, namespace: record.namespace, record } : [];
  });
}

/** Returns the releases that Helm has a record of, and those that an object's annotations still name. */
function knownReleases(view: View): Named[] {
  return view.memo('releases', () => [
    ...recordedReleases(view),
    ...view.objects
      .select(undefined, undefined, ({ annotations }) => !!annotations)
      .map(releaseOf)
      .flatMap(({ name, namespace }) => (name && namespace ? { name, namespace } : [])),
  ]);
}

function namespacesWith(view: View, name: string): string[] {
  return [
    ...new Set(knownReleases(view).flatMap((each) => (each.name === name ? each.namespace : []))),
  ].sort();
}

/** Returns true if Helm's Secrets could not be listed. Always false for a dump, which rarely includes Secrets. */
export function cannotListReleaseSecrets(view: View, namespace: string): boolean {
  return view.snapshot.source.type === 'cluster' && view.coverage('secrets', namespace) === 'none';
}

export function isKnownRelease(view: View, release: Named): boolean {
  return namespacesWith(view, release.name).includes(release.namespace);
}

/** Resolves a release name. A file has no default namespace, so without -n the name must be unique. */
export function releaseNamed(view: View, name: string, namespace: string | undefined): Named {
  if (namespace) return { name, namespace };
  const spaces = namespacesWith(view, name);
  const [only] = spaces;
  if (!only) throw releaseNotFound(view, { name });
  if (spaces.length > 1)
    throw new UserError(
      `Helm release ${name} exists in namespaces ${listOf(spaces)}`,
      `Pick one, as in -n ${only}.`,
    );
  return { name, namespace: only };
}

export function releaseNotFound(
  view: View,
  { name, namespace }: { name: string; namespace?: string },
): UserError {
  if (namespace && cannotListReleaseSecrets(view, namespace))
    return new UserError(
      `no objects of Helm release ${name} are visible in namespace ${namespace}`,
      'Check the name, and that you can list Secrets there. Helm stores releases in Secrets.',
    );
  const elsewhere = namespacesWith(view, name);
  const near = knownReleases(view).filter((each) => !namespace || each.namespace === namespace);
  const others = [...new Set(near.map((each) => each.name))].sort();
  return new UserError(
    `Helm release ${name} was not found${namespace ? ` in namespace ${namespace}` : ''}`,
    elsewhere.length > 0
      ? `There is one in namespace ${listOf(elsewhere)}: use -n ${elsewhere[0]}.`
      : others.length > 0
        ? `It may already be uninstalled. Releases found: ${listOf(others)}.`
        : 'It may already be uninstalled, or be in another namespace (-n).',
  );
}

/** Matches by the usual chart label. Objects that a workload creates have no Helm annotation, and can outlive it. */
function isLabelled(view: View, object: KubeObject, release: Named): boolean {
  const { namespace, labels = {} } = object;
  if (!isSame({ name: labels['app.kubernetes.io/instance'], namespace }, release)) return false;
  // Other tools set the instance label too, so the label alone does not show that such a release existed.
  const tool = labels[MANAGED_BY.key];
  return tool
    ? tool === MANAGED_BY.value
    : view.memo(`trace|${release.name}|${namespace}`, () => isKnownRelease(view, release));
}

/** Returns the objects that belong to the release, directly or through an owner. The nearest annotation decides. */
export function inRelease(view: View, objects: KubeObject[], release: Named): KubeObject[] {
  const isAnnotated = (object: KubeObject): boolean => !!releaseOf(object).name;
  const above = (object: KubeObject): KubeObject[] => (isAnnotated(object) ? [] : ownersOf(view, object));
  const lineage = [...reachable(objects, above)];
  readBodies(
    view,
    lineage.filter((object) => !object.deletionTimestamp && !isAnnotated(object)),
  );
  const dependents = groupBy(
    lineage.flatMap((object) => above(object).map((owner) => ({ owner, object }))),
    ({ owner }) => owner,
  );
  const below = (starts: KubeObject[]): Set<KubeObject> =>
    reachable(starts, (owner) => dependents.get(owner)?.map(({ object }) => object) ?? []);
  const own = below(lineage.filter((object) => isAnnotatedWithRelease(object, release)));
  const claimed = below(lineage.filter((object) => isAnnotated(object) || managedBy(view, object)));
  return objects.filter(
    (object) => own.has(object) || (!claimed.has(object) && isLabelled(view, object, release)),
  );
}
