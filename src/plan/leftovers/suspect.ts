import type { Command } from '../../model/command.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';

/** An object that the evidence ties to the target. It is a leftover if it stays, and nothing else uses it. */
export interface Suspect {
  object: KubeObject;
  /** The evidence, as a sentence. */
  reason: string;
  /** It is a leftover only if these go too, or are leftovers themselves. */
  after?: KubeObject[];
  /** Where only a part of the object is left over: the command that removes that part. */
  part?: Command;
}

/** The census has no labels, annotations or field managers of most live objects. They come with the next round. */
export function readDetails(view: View, objects: KubeObject[]): void {
  for (const { type, namespace, body, managers, annotations } of objects)
    if (!body && !managers && !annotations) view.ask({ ask: 'details', type, namespace });
}
