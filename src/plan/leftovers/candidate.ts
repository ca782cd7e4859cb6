import type { Command } from '../../model/command.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';

/** An object that evidence links to the target. It is a leftover if it still exists and nothing else uses it. */
export interface LeftoverCandidate {
  object: KubeObject;
  /** The evidence, as a sentence. */
  reason: string;
  /** The object is a leftover only if these objects are deleted too, or are leftovers themselves. */
  after?: KubeObject[];
  /** The command that removes the leftover part, if only a part of the object is left over. */
  part?: Command;
}

/** Requests labels, annotations and field managers for the next round. The metadata scan omits most of them. */
export function readDetails(view: View, objects: KubeObject[]): void {
  for (const { type, namespace, body, managers, annotations } of objects)
    if (!body && !managers && !annotations) view.ask({ ask: 'details', type, namespace });
}
