import { asAdvice } from '../actions/fix.ts';
import { likenessOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Graph } from './graph.ts';
import { applyRules, type Blockage } from './outcome.ts';

/**
 * The graph of a `delete` in progress. It also tells why a delete was refused. A young deletion gets its repairs at
 * once, but nothing is given up on until it has had its time.
 */
export function whileDeleting(
  view: View,
  graph: Graph,
  inScope: KubeObject[],
  hadTime: (object: KubeObject) => boolean,
): Graph {
  const refused = inScope.filter(({ deletionTimestamp }) => !deletionTimestamp);
  const refusals = refused.flatMap((object) => {
    const sampled = view.isSample(likenessOf(object), object);
    return applyRules('request', { view, object, sampled, attempt: { object } }).blockages;
  });
  const patient = (blockage: Blockage): Blockage => {
    const { holder, finding } = blockage;
    if (!holder.deletionTimestamp || hadTime(holder)) return blockage;
    const fixes = finding.fixes.map((fix) => (fix.risk === 'repair' ? fix : asAdvice(view, fix)));
    return { ...blockage, finding: { ...finding, fixes } };
  };
  return {
    waits: new Map([...refused.map((object): [KubeObject, []] => [object, []]), ...graph.waits]),
    blockages: [...graph.blockages.map(patient), ...refusals],
  };
}
