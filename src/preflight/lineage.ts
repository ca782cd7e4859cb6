import type { Cascade, Deletion } from '../safety/cascade.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

/** Returns the object and the chain of objects that it is deleted through, up to the one that the delete names. */
function lineageOf({ deletions }: Cascade, object: KubeObject): KubeObject[] {
  const lineage: KubeObject[] = [];
  for (let each: KubeObject | undefined = object; each; each = deletions.get(each)?.through)
    lineage.push(each);
  return lineage;
}

/** Returns true if `first` is certain to finish deleting before the deletion of `second` begins. */
export function isDeletedBefore(cascade: Cascade, first: KubeObject, second: KubeObject): boolean {
  const deletionOf = (object: KubeObject): Deletion | undefined => cascade.deletions.get(object);
  // With background deletion, a dependent is not deleted until its owner has finished deleting.
  const awaited = lineageOf(cascade, second).flatMap((object) => {
    const deletion = deletionOf(object);
    return deletion?.as === 'dependent' && !deletion.foreground && deletion.through ? deletion.through : [];
  });
  for (const object of lineageOf(cascade, first)) {
    if (awaited.includes(object)) return true;
    // A Namespace or CRD outlasts its content, but an owner may not outlast its dependents.
    if (deletionOf(object)?.as === 'dependent') return false;
  }
  return false;
}

export function describeDeletion(view: View, { deletions }: Cascade, object: KubeObject): string {
  const { through, as } = deletions.get(object) ?? {};
  const how = {
    content: 'is in',
    instance: 'is defined by',
    dependent: 'is a dependent of',
    volume: 'is released by',
    pod: 'runs on',
    managed: 'is managed by',
    waiter: 'waits for',
    neighbour: 'shares a namespace with',
  };
  return through && as && as !== 'named' && as !== 'freed'
    ? `${view.label(object)} ${how[as]} ${view.label(through)}.`
    : `${view.label(object)} is a target of the delete.`;
}
