import { guessedWaits } from '../../graph/inferred.ts';
import { isAbove } from '../../graph/references.ts';
import type { Wait } from '../../graph/wait.ts';
import { mentionsIn, resolve } from '../../messages/mentions.ts';
import type { Statement } from '../../messages/statements.ts';
import { isCurrent } from '../../messages/statements.ts';
import { speaksOf } from '../../messages/topics.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { RankedRule } from '../cause.ts';
import { drainWaits } from '../drain-blocked/drain.ts';
import type { Hold } from '../subjects.ts';

/** No cause, but ranked among them: a controller that says whom it waits for sends the diagnosis there. */
export const waitsOnOthers: RankedRule<Hold> = {
  role: 'otherwise',
  find: (hold) => {
    const { view, object, statements } = hold;
    const current = statements.filter((statement) => isCurrent(view, statement, statements));
    return [...statedWaits(view, object, current), ...drainWaits(hold)];
  },
};

/** The terminating objects that a controller's messages name. */
export function statedWaits(view: View, object: KubeObject, statements: Statement[]): Wait[] {
  let linked: Set<KubeObject> | undefined;
  const isLinkedByField = (other: KubeObject): boolean => {
    linked ??= new Set(guessedWaits(view, object).flatMap((waits) => waits.map(({ on }) => on)));
    return linked.has(other);
  };
  // A failure that merely names another object, such as a cleanup pod, is no wait for it.
  return statements
    .filter(({ error, text }) => !error || speaksOf('unfinished', text))
    .flatMap(({ text, medium, source }) =>
      mentionsIn(view, text, [object.namespace]).flatMap((mention): Wait[] => {
        const other = resolve(view, mention);
        if (!other?.deletionTimestamp || isAbove(other, object)) return [];
        // An operator that lists the instances of a CRD that it deleted is waiting for that CRD.
        const crd =
          other.type === object.type ? undefined : view.objects.get({ type: Types.crd, name: other.type });
        const on = crd?.deletionTimestamp ? crd : other;
        const via = medium === 'log' ? "its controller's log" : source;
        return [{ on, type: 'refers-to', via, messageOnly: !isLinkedByField(on) }];
      }),
    );
}
