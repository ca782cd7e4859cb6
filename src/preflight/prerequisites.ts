import { prerequisiteMissing } from '../causes/prerequisite-missing.ts';
import { linksFrom } from '../graph/links.ts';
import { isContainerOrOwner } from '../graph/references.ts';
import { groupBy } from '../model/group-by.ts';
import { reachable } from '../model/traversal.ts';
import { grantsBySubject } from '../rbac/grants.ts';
import { userOf } from '../rbac/identity.ts';
import type { Cascade } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { finalizersOf, operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { hasOperatorFinalizer, prunedBy } from './cleanup.ts';
import type { ObjectHazard } from './hazard.ts';
import { describeDeletion, isDeletedBefore } from './lineage.ts';
import { withAllOwners } from './managers.ts';

/** Finds the objects that the delete would remove while other objects refer to them and may need them for cleanup. */
export function prerequisiteHazards(view: View, cascade: Cascade): ObjectHazard[] {
  const { deletions } = cascade;
  const namespaces = new Set([...deletions.keys()].map(({ namespace }) => namespace));
  const remaining = view.objects.select(
    undefined,
    undefined,
    (object) =>
      !!object.finalizers &&
      (!object.namespace || namespaces.has(object.namespace)) &&
      !deletions.has(object) &&
      isCustomType(object.type) &&
      hasOperatorFinalizer(object),
  );
  readBodies(view, remaining);
  const deleted = [...deletions.keys()].filter(hasOperatorFinalizer);
  const shareOperator = operatorSharing(view, deleted);

  return [...deleted, ...remaining].flatMap((object) =>
    linksFrom(view, object).flatMap(({ to, path }): ObjectHazard[] => {
      // The status refers to objects that the operator created. Only the spec refers to its inputs.
      if (!deletions.has(to) || !path.startsWith('spec') || isContainerOrOwner(to, object)) return [];
      const isInDelete = deletions.has(object);
      if (
        isInDelete &&
        (finalizersOf(to).length > 0 || isDeletedBefore(cascade, object, to) || shareOperator(object, to))
      )
        return [];
      const [user, needed] = [view.label(object), view.label(to)];
      const hazard = {
        code: prerequisiteMissing.code,
        key: to.uid,
        subject: view.nameOf(to),
        evidence: [
          { text: `${user} has finalizer ${operatorFinalizersOf(object)[0]}.`, source: user },
          {
            text: `Its ${path} refers to ${needed}${isInDelete ? ', which has no finalizer' : ''}.`,
            source: user,
          },
          { text: describeDeletion(view, cascade, to), source: 'the delete' },
        ],
        fixes: [],
        object,
      };
      // An object outside the delete only gets stuck if someone deletes it later, so an order must not delete it.
      if (!isInDelete)
        return [
          {
            ...hazard,
            confidence: 'possible',
            needs: [to],
            summary: `${needed} would be deleted, but remaining objects refer to it and may need it for cleanup later.`,
          },
        ];
      return [
        {
          ...hazard,
          confidence: 'likely',
          summary: `${needed} would be deleted before, or along with, objects whose cleanup may need it.`,
          advice: 'Delete the affected objects first, and wait for them.',
          first: object,
          needs: [to, ...partsOf(view, to).filter((each) => deletions.has(each))],
        },
      ];
    }),
  );
}

/** Returns the objects needed along with this one: a ServiceAccount's bindings and roles, or those its spec names. */
function partsOf(view: View, object: KubeObject): KubeObject[] {
  const { type, name, namespace = '' } = object;
  if (isCustomType(type)) {
    readBodies(view, [object]);
    return linksFrom(view, object).flatMap(({ to, path }) => (path.startsWith('spec') ? to : []));
  }
  const grants = type === Types.serviceAccount ? grantsBySubject(view).get(userOf({ name, namespace })) : [];
  return (grants ?? []).flatMap(({ binding, role }) => (role ? [binding, role] : binding));
}

/**
 * Returns a test for whether the cleanup of the first object, or of one of its owners, deletes the second. An operator
 * deletes its dependents in its own order. Objects that are only pruned by label or annotation are all deleted at once.
 */
function operatorSharing(view: View, deleted: KubeObject[]): (a: KubeObject, b: KubeObject) => boolean {
  const above = (object: KubeObject): KubeObject[] => {
    const pruners = view.memoFor(operatorSharing, deleted, () =>
      groupBy(
        deleted.flatMap((pruner) => prunedBy(view, pruner).map((pruned) => ({ pruner, pruned }))),
        ({ pruned }) => pruned,
      ),
    );
    return [...ownersOf(view, object), ...(pruners.get(object) ?? []).map(({ pruner }) => pruner)];
  };
  const deletedSet = new Set(deleted);
  return (a, b) => {
    const line = withAllOwners(view, a);
    return [...reachable([b], above)].some((each) => deletedSet.has(each) && line.has(each));
  };
}
