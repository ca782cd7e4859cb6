import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from './schema/object.ts';
import type { View } from './view.ts';

/** One GET costs about as much as listing this many items. */
const ITEMS_PER_GET = 50;

/**
 * Requests the objects' bodies with GETs or lists, whichever is cheaper. The labels and annotations of a live object
 * come only with its body. Secrets are never read.
 */
export function readBodies(view: View, objects: KubeObject[]): void {
  for (const [type, ofType] of groupBy(objects, (object) => object.type)) {
    const namespaces = new Set(ofType.map(({ namespace }) => namespace));
    if (type === 'secrets') continue;
    const scopes = namespaces.size <= 3 ? [...namespaces] : [undefined];
    const listed = scopes.reduce((sum, namespace) => sum + view.objects.select(type, namespace).length, 0);
    if (ofType.length <= 3 || ofType.length * ITEMS_PER_GET <= listed)
      for (const object of ofType) view.fetch(object);
    else for (const namespace of scopes) view.bodies(type, namespace);
  }
}
