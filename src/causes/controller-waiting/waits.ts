import { guessedWaits } from '../../graph/inferred.ts';
import { isContainerOrOwner } from '../../graph/references.ts';
import type { Wait } from '../../graph/wait.ts';
import { mentionsIn, namesKind, resolve } from '../../messages/mentions.ts';
import type { Statement } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';

/** Returns the terminating objects that a controller's messages name, or else related objects of a kind they name. */
export function statedWaits(view: View, object: KubeObject, statements: Statement[]): Wait[] {
  let known: Set<KubeObject> | undefined;
  const relatives = (): Set<KubeObject> => {
    known ??= new Set(guessedWaits(view, object).flatMap((waits) => waits.map(({ on }) => on)));
    return known;
  };
  // An error that only mentions another object, such as a cleanup pod, is not a wait for that object.
  return statements
    .filter(({ error, text }) => !error || matchesTopic('unfinished', text))
    .flatMap(({ text, kind, error, medium, source }) => {
      const named = mentionsIn(view, text, [object.namespace]).flatMap((mention) => {
        const other = resolve(view, mention);
        if (!other?.deletionTimestamp || isContainerOrOwner(other, object)) return [];
        // An operator that lists the instances of a terminating CRD is waiting for that CRD.
        const crd =
          other.type === object.type ? undefined : view.objects.get({ type: Types.crd, name: other.type });
        return crd?.deletionTimestamp ? crd : other;
      });
      const awaited =
        named.length === 0 && kind === 'wait' && !error
          ? [...relatives()].filter(({ type }) => type !== object.type && namesKind(view, text, type))
          : named;
      const via = medium === 'log' ? "the controller's log" : source;
      return awaited.map((on): Wait => ({ on, type: 'refers-to', via, messageOnly: !relatives().has(on) }));
    });
}
