// Infers from field managers, without running Helm, which objects with a release's annotations are in its manifest.
import { cannotListReleaseSecrets, isAnnotatedWithRelease } from '../diagnosis/release.ts';
import { recordsOf } from '../snapshot/managed-by.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { hasKeepPolicy } from './kept.ts';

/** An object that has a release's annotations. */
export interface Installed {
  ref: ObjectRef;
  /** The field managers of the release name annotation. `keptBy` has those of the resource policy annotation. */
  installedBy: string[];
  keptBy: string[];
}

export interface Member extends Omit<Installed, 'ref'> {
  object: KubeObject;
  /** True if the chart set the resource policy. Helm reads the policy from its stored manifest, not the live object. */
  keptByChart: boolean;
  /** Why the object may not be in the manifest. */
  doubt?: string;
}

/** The field manager of the Helm CLI. A program that embeds Helm writes under its own name. */
const HELM = 'helm';
const HOOK = 'helm.sh/hook';

const fieldManagersOf = ({ managers = [] }: KubeObject): string[] => managers.map(({ name }) => name);

export function membersOf(view: View, release: Named, installed: Installed[]): Member[] {
  const annotated = installed.flatMap(({ ref, ...managers }) => {
    const object = view.objects.get(ref);
    // A hook is not part of the manifest, even if the chart gives it the annotations.
    return object && object.annotations?.[HOOK] === undefined ? { object, ...managers } : [];
  });
  const isDependent = (object: KubeObject): boolean =>
    ownersOf(view, object).some((owner) => isAnnotatedWithRelease(owner, release));
  const helms = helmManagers(
    view,
    release,
    annotated.filter(({ object }) => !object.owners || !isDependent(object)),
  );
  const isHelm = (manager: string): boolean => helms.has(manager.toLowerCase());
  const all = new Set(annotated.map(({ object }) => object));

  return annotated.flatMap(({ object, installedBy, keptBy }) => {
    const written = fieldManagersOf(object).some(isHelm);
    // A controller may copy annotations to a dependent, as the Deployment controller does to each ReplicaSet.
    if (!written && isDependent(object)) return [];
    const keptByChart =
      hasKeepPolicy(object) &&
      (keptBy.length === 0 || keptBy.some((manager) => isHelm(manager) || installedBy.includes(manager)));
    // Restoring a backup into another namespace copies the field managers too.
    const sameName = view.objects.get({ type: object.type, namespace: release.namespace, name: object.name });
    const doubt = !written
      ? `${view.label(object)} got the release's annotations from ${listOf(installedBy) || 'an unknown client'}, and may be a copy.`
      : object.namespace && sameName && sameName !== object && all.has(sameName)
        ? `${view.label(object)} may be a copy of ${view.label(sameName)}.`
        : undefined;
    return { object, installedBy, keptBy, keptByChart: keptByChart, doubt };
  });
}

/** Returns Helm's field managers in lower case, because a release record is written under the User-Agent's name. */
function helmManagers(view: View, release: Named, annotated: Omit<Member, 'keptByChart'>[]): Set<string> {
  const lower = (names: string[]): string[] => names.map((name) => name.toLowerCase());
  const records = recordsOf(view, release);
  const known = new Set([HELM, ...lower(records.flatMap(fieldManagersOf))]);
  if (annotated.some(({ object }) => lower(fieldManagersOf(object)).some((name) => known.has(name))))
    return known;
  // After an uninstall only copies may be left, and their field manager is not Helm.
  if (records.length === 0 && !cannotListReleaseSecrets(view, release.namespace)) return known;
  const near = annotated.filter(
    ({ object }) => (object.namespace ?? release.namespace) === release.namespace,
  );
  const common = near[0]?.installedBy.filter((name) => near.every((each) => each.installedBy.includes(name)));
  return new Set(lower(common ?? []));
}
