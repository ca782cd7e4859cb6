import { groupBy } from '../model/group-by.ts';
import type { EdgeType } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** An edge of the blocking graph, as seen from the object that waits. */
export interface Wait {
  on: KubeObject;
  type: EdgeType;
  /** The source of an inferred wait; undefined if Kubernetes itself enforces the wait. */
  via?: string;
  /** True if only the text of an event, log or condition shows the wait. Such text can be forged. */
  messageOnly?: boolean;
}

export function waitsOn(objects: KubeObject[], type: EdgeType): Wait[] {
  return objects.map((on) => ({ on, type }));
}

/** Returns a function that maps an object to the objects that wait for it directly, in any of the graphs. */
export function directWaitersIn(
  ...graphs: { waits: ReadonlyMap<KubeObject, Wait[]> }[]
): (object: KubeObject) => KubeObject[] {
  const edges = graphs.flatMap(({ waits }) =>
    [...waits].flatMap(([from, list]) => list.map(({ on }) => ({ from, on }))),
  );
  const waiters = groupBy(edges, ({ on }) => on);
  return (object) => waiters.get(object)?.map(({ from }) => from) ?? [];
}
