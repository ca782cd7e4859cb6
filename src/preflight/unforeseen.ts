// Doubts that no scan can resolve. They apply to a delete as a whole, so orders and audits do not include them.
import { reachable } from '../model/traversal.ts';
import { cascadeOf, deleteStarts } from '../safety/cascade.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { type Hazard, nameWithId, type ObjectHazard } from './hazard.ts';
import { isDeletedBefore } from './lineage.ts';
import type { Stage } from './order.ts';

const DOUBT = { confidence: 'possible', deleteFirst: [], remedies: [] } satisfies Partial<Hazard>;

/** Reports the cleanups that would run while other objects are deleted, except those that already have a hazard. */
export function unforeseenCleanups(
  view: View,
  { objects, propagation }: Stage,
  sure: ObjectHazard[],
): Hazard[] {
  const cascade = cascadeOf(view, deleteStarts(objects, propagation));
  const going = [...cascade.deletions].flatMap(([object, { direct }]) => (direct ? object : []));
  const told = new Set(sure.map(({ object }) => object));
  const companionOf = (object: KubeObject): KubeObject | undefined => {
    const home = view.objects.get({ type: Types.namespace, name: object.namespace ?? '' });
    if (home && cascade.deletions.get(home)?.direct) return home;
    // A dependent is deleted after its owner in any order.
    const line = reachable([object], (each) => ownersOf(view, each));
    return going.find((other) => !line.has(other) && !isDeletedBefore(cascade, object, other));
  };
  const exposed = going
    .filter((object) => operatorFinalizersOf(object).length > 0 && !told.has(object))
    .sort(compareRefs)
    .flatMap((object) => {
      const companion = companionOf(object);
      return companion ? { object, companion } : [];
    });
  const closed = exposed.find(({ object, companion }) => isHome(companion, object));
  const example = closed ?? exposed[0];
  if (!example) return [];
  const [object, companion] = [view.label(example.object), view.label(example.companion)];
  const why = closed
    ? `The cleanup fails if it has to create a Job or pod in ${companion}, or needs any object there.`
    : `The cleanup fails if it needs another deleted object, such as ${companion}.`;
  return [
    {
      ...DOUBT,
      code: 'cleanup-unforeseen',
      summary: `Cannot predict the cleanup of ${count(exposed.length, 'object')} with an operator's finalizer. ${why}`,
      subject: view.nameOf(example.companion),
      evidence: [
        {
          text: `${object} has finalizer ${operatorFinalizersOf(example.object)[0]}, and would be deleted along with ${companion}.`,
          source: 'the delete',
        },
      ],
      objects: exposed.map((each) => nameWithId(view, each.object)),
    },
  ];
}

const isHome = ({ type, name }: KubeObject, { namespace }: KubeObject): boolean =>
  type === Types.namespace && name === namespace;

export function unforeseenHooks(release: Named): Hazard {
  return {
    ...DOUBT,
    code: 'hooks-unforeseen',
    summary:
      "Cannot predict the chart's delete hooks. If there are any, they may hang, or may prevent a hazard.",
    subject: { kind: 'Release', ...release },
    evidence: [
      {
        text: "The hooks are stored only in Helm's release record, which preflight never reads.",
        source: 'coverage',
      },
    ],
    objects: [],
  };
}
