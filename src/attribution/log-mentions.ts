import { ignoredSidecars, kubernetesComponents } from '../catalog/tools.ts';
import { indexLinesByName, linesMentioning } from '../messages/about.ts';
import { type Statement, statementInLog } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { rbacCoverage } from '../rbac/grants.ts';
import { keyOf } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { toolOf } from './identity.ts';
import { matchesAnyGlob } from './names.ts';

/**
 * Returns the lines of any pod's log that mention the object. A dump without RBAC yields no candidates but may still
 * contain the controller's log. These lines never identify a pod as the controller.
 */
export function logMentionsInDump(view: View, object: KubeObject): Statement[] {
  if (view.snapshot.source.type !== 'dump' || rbacCoverage(view, object.namespace) === 'whole') return [];
  const index = view.memo('overheard', () =>
    indexLinesByName(view.bodies(Types.pod).items.flatMap((pod) => linesOf(view, pod))),
  );
  return linesMentioning(view, index, object).filter(({ text }) => !matchesTopic('complaint', text));
}

function linesOf(view: View, pod: KubeObject): Statement[] {
  if (toolOf({ workload: pod })) return [];
  const { namespace = '', name } = pod;
  return (pod.body?.pod?.template.containers ?? [])
    .filter(
      (container) =>
        !ignoredSidecars.includes(container.name) && !matchesAnyGlob(kubernetesComponents, container.name),
    )
    .flatMap(
      ({ name: container }) =>
        view.snapshot.answers.logs[
          keyOf({ ask: 'logs', namespace, pod: name, container, previous: false })
        ] ?? [],
    )
    .map((line) => statementInLog(line, `log of ${namespace}/${name}`));
}
