import { asManualFix } from '../actions/fix.ts';
import { similarityKeyOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Graph } from './graph.ts';
import { applyRules, type Blockage } from './outcome.ts';

/**
 * Adapts the graph for a running `delete`, and adds the reasons for rejected delete requests. Repairs apply at once.
 * Riskier fixes are only advice until the deletion has had time to finish.
 */
export function whileDeleting(
  view: View,
  graph: Graph,
  inScope: KubeObject[],
  hadTime: (object: KubeObject) => boolean,
): Graph {
  const refused = inScope.filter(({ deletionTimestamp }) => !deletionTimestamp);
  const refusals = refused.flatMap((object) => {
    const sampled = view.isSample(similarityKeyOf(object), object);
    return applyRules('request', { view, object, sampled, attempt: { object } }).blockages;
  });
  const deferRiskyFixes = (blockage: Blockage): Blockage => {
    const { chainEnd, finding } = blockage;
    if (!chainEnd.deletionTimestamp || hadTime(chainEnd)) return blockage;
    const fixes = finding.fixes.map((fix) => (fix.risk === 'repair' ? fix : asManualFix(view, fix)));
    return { ...blockage, finding: { ...finding, fixes } };
  };
  return {
    waits: new Map([...refused.map((object): [KubeObject, []] => [object, []]), ...graph.waits]),
    blockages: [...graph.blockages.map(deferRiskyFixes), ...refusals],
  };
}
