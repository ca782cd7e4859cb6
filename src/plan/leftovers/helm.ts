import { releaseOf } from '../../attribution/identity.ts';
import { ORDINAL } from '../../attribution/lease-holders.ts';
import { recordedReleases } from '../../diagnosis/release.ts';
import { isKeepPolicy, KEEP } from '../../preflight/kept.ts';
import { recordsOf } from '../../snapshot/managed-by.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { qualifiedName } from '../../text/phrases.ts';
import { type LeftoverCandidate, readDetails } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';

const INSTANCE = 'app.kubernetes.io/instance';

export const KEPT_BY_HELM = `Kept by Helm because of its ${KEEP} annotation.`;

/** Returns the object with the few labels and annotations that the metadata scan keeps, if it has no others. */
export const withMarks = (object: KubeObject): KubeObject =>
  object.marks ? { ...object, labels: object.marks, annotations: object.marks } : object;

/** Returns true for a backup restored into another namespace, with its annotations, managers and Helm's record. */
function isRestoredCopy(
  view: View,
  deleted: DeletedSet,
  object: KubeObject,
  { name, namespace }: Partial<Named> & { name: string },
): boolean {
  if (!object.namespace || object.namespace === namespace) return false;
  return (
    deleted.refs.has(idOf({ ...object, namespace })) ||
    recordsOf(view, { name, namespace: object.namespace }).length > 0
  );
}

/** Returns the objects that still have the annotations of a deleted release. */
export function leftoversOfRelease(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  const left = view.objects
    .select(undefined, undefined, (each) => !!(each.marks ?? each.annotations) && !deleted.has(each))
    .flatMap((object) => {
      const { name, namespace } = releaseOf(withMarks(object));
      return name && deleted.hasRelease({ name, namespace }) ? { object, name, namespace } : [];
    });
  readDetails(
    view,
    left.map(({ object }) => object),
  );
  return left.flatMap(({ object, ...release }) => {
    if (isRestoredCopy(view, deleted, object, release)) return [];
    if (isKeepPolicy(object.annotations?.[KEEP])) return { object, reason: KEPT_BY_HELM };
    // A controller may copy annotations to the objects that it creates.
    const isCopy = object.managers?.every(({ name }) => !/helm/i.test(name));
    return isCopy
      ? []
      : { object, reason: `Installed by Helm release ${qualifiedName(release)}, which was deleted.` };
  });
}

/** Returns a deleted release's hooks and StatefulSet PVCs. Helm annotates neither, so match by label or name. */
export function leftoverHooksAndClaims(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  if (deleted.releases.length === 0) return [];
  const others = recordedReleases(view).filter((each) => !deleted.hasRelease(each));
  return deleted.releases.flatMap((release) => {
    const matchesRelease = (object: KubeObject, { name, namespace }: Named): boolean => {
      const instance = withMarks(object).labels?.[INSTANCE];
      const isNamed = instance ? instance === name : `${object.name}-`.startsWith(`${name}-`);
      return isNamed && (object.namespace ?? namespace) === namespace;
    };
    const near = [release.namespace, '']
      .flatMap((namespace) => view.objects.select(undefined, namespace))
      .filter(
        (object) => object.type !== Types.event && !deleted.has(object) && matchesRelease(object, release),
      )
      .filter(
        (object) =>
          !others.some((other) => other.name.length >= release.name.length && matchesRelease(object, other)),
      );
    readDetails(view, near);
    const name = `Helm release ${qualifiedName(release)}`;
    return near.flatMap((object) => {
      if (object.annotations?.['helm.sh/hook'])
        return { object, reason: `A hook of ${name}. Helm does not uninstall hooks.` };
      return object.type === Types.claim && object.labels?.[INSTANCE] && ORDINAL.test(object.name)
        ? {
            object,
            reason: `Labelled for ${name}, and named like a StatefulSet's PVC, which Kubernetes keeps.`,
          }
        : [];
    });
  });
}
