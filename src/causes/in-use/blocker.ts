// What to say of a live object that holds up a deletion.

import { kubectl } from '../../actions/command.ts';
import type { Fix } from '../../actions/fix.ts';
import { referencesOf, targetsOf } from '../../graph/references.ts';
import { isOutdated } from '../../messages/bearing.ts';
import { asEvidence, newestFirst, statementsOn } from '../../messages/statements.ts';
import type { Evidence } from '../../model/report.ts';
import { conditionOf } from '../../snapshot/facts.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';

/** Each may take a list of its namespace's events. */
const MOST_CHECKED = 20;
const MOST_QUOTED = 2;

export interface Advice {
  evidence: Evidence[];
  fix: Fix;
}

/** Its errors, and what to fix. Undefined for a blocker that tells of none. */
export function failureOf(view: View, blocker: KubeObject): Advice | undefined {
  // Events outlast their trouble by an hour.
  if (conditionOf(blocker, 'Ready')?.status === 'True') return undefined;
  const { kind } = view.nameOf(blocker);
  const advise = (summary: string, evidence: Evidence[] = []): Advice => ({
    evidence,
    fix: { summary, risk: 'repair', command: kubectl('describe', blocker) },
  });
  if (!view.isSample(`blockers|${blocker.type}`, blocker, MOST_CHECKED))
    return advise(`Check that the ${kind} makes progress. Its events were not read.`);
  const said = statementsOn(view, blocker).sort(newestFirst);
  const errors = said.filter((each) => each.error && !isOutdated(view, each, said));
  if (errors.length === 0) return undefined;
  const label = view.label(blocker);
  const absent = referencesOf(blocker)
    .filter(({ name }) => errors.some(({ text }) => text.includes(name)))
    .map((reference) => targetsOf(view, blocker, reference))
    .find((refs) => refs.length > 0 && refs.every((ref) => view.isAbsent(ref)))?.[0];
  return advise(
    absent
      ? `${label} needs ${view.label(absent)}, which does not exist. Create that, so that the ${kind} can finish.`
      : `Fix the error of ${label}, so that it can finish.`,
    [...new Map(errors.map((each) => [each.text, each])).values()].slice(0, MOST_QUOTED).map((error) => {
      const { text, source } = asEvidence(view, error);
      return { text: `${label} is failing: ${text}`, source };
    }),
  );
}

/** With no pod left to wait for, an attachment stays because its node has not reported the volume unmounted. */
export function unmountFix({ body }: KubeObject): Fix {
  const node = { type: Types.node, name: body?.attachment?.node ?? '' };
  return {
    summary: `Check whether the volume is still mounted on node ${node.name}. It is detached only after the kubelet and the CSI driver there have unmounted it.`,
    risk: 'repair',
    command: kubectl('get', node, '-o', 'jsonpath={.status.volumesInUse}'),
  };
}

/** For a blocker that Kubernetes itself waits for. */
export function waitOrFix(view: View, blocker: KubeObject): Advice {
  const summary = `Leave it: the deletion ends when the ${view.nameOf(blocker).kind} lets go.`;
  return failureOf(view, blocker) ?? { evidence: [], fix: { summary, risk: 'repair' } };
}
