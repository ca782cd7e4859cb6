// What no reading of the cluster can tell. These are doubts about a delete as a whole, so no order and no audit has them.
import { reachable } from '../model/traversal.ts';
import { cascadeOf, deleting } from '../safety/cascade.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { type Hazard, named, type Threat } from './hazard.ts';
import { goesBefore } from './lineage.ts';
import type { Stage } from './order.ts';

const DOUBT = { confidence: 'possible', deleteFirst: [], remedies: [] } satisfies Partial<Hazard>;

/** The cleanups that would run while other things go, apart from those that have a hazard already. */
export function unforeseenCleanups(view: View, { objects, propagation }: Stage, sure: Threat[]): Hazard[] {
  const cascade = cascadeOf(view, deleting(objects, propagation));
  const going = [...cascade.deletions].flatMap(([object, { direct }]) => (direct ? object : []));
  const told = new Set(sure.map(({ object }) => object));
  const companionOf = (object: KubeObject): KubeObject | undefined => {
    const home = view.objects.get({ type: Types.namespace, name: object.namespace ?? '' });
    if (home && cascade.deletions.get(home)?.direct) return home;
    // A dependent goes after its owner in any order.
    const line = reachable([object], (each) => ownersOf(view, each));
    return going.find((other) => !line.has(other) && !goesBefore(cascade, object, other));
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
    ? `It fails if it has to create a Job or a pod in ${companion}, or needs anything in it.`
    : `It fails if it needs anything else that goes, such as ${companion}.`;
  return [
    {
      ...DOUBT,
      code: 'cleanup-unforeseen',
      summary: `The cleanup of ${count(exposed.length, 'object')} with an operator's finalizer could not be foreseen. ${why}`,
      subject: view.nameOf(example.companion),
      evidence: [
        {
          text: `${object} carries ${operatorFinalizersOf(example.object)[0]}, and goes together with ${companion}.`,
          source: 'the delete',
        },
      ],
      objects: exposed.map((each) => named(view, each.object)),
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
      "The chart's delete hooks could not be foreseen. If it has any, they may hang, or avert a hazard.",
    subject: { kind: 'Release', ...release },
    evidence: [
      { text: "Only Helm's record of the release holds them, and that is never read.", source: 'coverage' },
    ],
    objects: [],
  };
}
