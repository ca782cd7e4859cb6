import { ORDINAL } from '../../attribution/holders.ts';
import { releaseOf } from '../../attribution/identity.ts';
import { recordedReleases } from '../../diagnosis/release.ts';
import { KEEP, saysKeep } from '../../preflight/kept.ts';
import { recordsOf } from '../../snapshot/managed-by.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { qualifiedName } from '../../text/phrases.ts';
import type { Departed } from './departed.ts';
import { readDetails, type Suspect } from './suspect.ts';

const INSTANCE = 'app.kubernetes.io/instance';

export const KEPT = `Kept by Helm because of its ${KEEP} annotation.`;

/** Returns the object with the few labels and annotations that the metadata scan keeps, if it has no others. */
export const withMarks = (object: KubeObject): KubeObject =>
  object.marks ? { ...object, labels: object.marks, annotations: object.marks } : object;

/** Returns true for a backup restored into another namespace, with its annotations, managers and Helm's record. */
function isRestoredCopy(
  view: View,
  departed: Departed,
  object: KubeObject,
  { name, namespace }: Partial<Named> & { name: string },
): boolean {
  if (!object.namespace || object.namespace === namespace) return false;
  return (
    departed.refs.has(idOf({ ...object, namespace })) ||
    recordsOf(view, { name, namespace: object.namespace }).length > 0
  );
}

/** Returns the objects that still have the annotations of a deleted release. */
export function installedByDeparted(view: View, departed: Departed): Suspect[] {
  const left = view.objects
    .select(undefined, undefined, (each) => !!(each.marks ?? each.annotations) && !departed.takes(each))
    .flatMap((object) => {
      const { name, namespace } = releaseOf(withMarks(object));
      return name && departed.tookRelease({ name, namespace }) ? { object, name, namespace } : [];
    });
  readDetails(
    view,
    left.map(({ object }) => object),
  );
  return left.flatMap(({ object, ...release }) => {
    if (isRestoredCopy(view, departed, object, release)) return [];
    if (saysKeep(object.annotations?.[KEEP])) return { object, reason: KEPT };
    // A controller may copy annotations to the objects that it creates.
    const isCopy = object.managers?.every(({ name }) => !/helm/i.test(name));
    return isCopy
      ? []
      : { object, reason: `Installed by Helm release ${qualifiedName(release)}, which was deleted.` };
  });
}

/** Returns a deleted release's hooks and StatefulSet PVCs. Helm annotates neither, so match by label or name. */
export function labelledForDeparted(view: View, departed: Departed): Suspect[] {
  if (departed.releases.length === 0) return [];
  const others = recordedReleases(view).filter((each) => !departed.tookRelease(each));
  return departed.releases.flatMap((release) => {
    const bears = (object: KubeObject, { name, namespace }: Named): boolean => {
      const instance = withMarks(object).labels?.[INSTANCE];
      const isNamed = instance ? instance === name : `${object.name}-`.startsWith(`${name}-`);
      return isNamed && (object.namespace ?? namespace) === namespace;
    };
    const near = [release.namespace, '']
      .flatMap((namespace) => view.objects.select(undefined, namespace))
      .filter((object) => object.type !== Types.event && !departed.takes(object) && bears(object, release))
      .filter(
        (object) => !others.some((other) => other.name.length >= release.name.length && bears(object, other)),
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
