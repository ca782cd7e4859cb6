import { manualDelete } from '../actions/fix.ts';
import { recreatedDependentsOf } from '../graph/recreated.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { age, count } from '../text/phrases.ts';
import { showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';

export const recreateLoop = defineCause({
  code: 'recreate-loop',
  title: 'Dependents keep being recreated',
  rules: {
    dependents: {
      examines: 'builtIn',
      role: 'beside',
      find: ({ view, object, finalizer }) =>
        finalizer === Finalizers.foreground && recreateLoopFinding(view, object),
    },
  },
  article: {
    title: 'Dependents are recreated as fast as they are deleted',
    meaning:
      "Foreground deletion waits for the owner's dependents, but a controller ignores the deletionTimestamp and keeps creating more.",
    confirm: [
      {
        text: "The dependents are younger than the owner's deletionTimestamp, and are new each time you list them.",
        commands: [showObject, 'kubectl get DEPENDENT_TYPE -A --sort-by=.metadata.creationTimestamp'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Delete the owner again with background cascading. Its dependents are deleted after it.',
        commands: ['kubectl delete TYPE NAME -n NAMESPACE --cascade=background --wait=false'],
      },
      {
        risk: 'repair',
        text: 'Or stop the controller until the dependents are deleted. Meanwhile it reconciles nothing.',
        commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=0'],
      },
    ],
  },
});

function recreateLoopFinding(view: View, owner: KubeObject): Draft | undefined {
  const late = recreatedDependentsOf(view, owner);
  const [newest] = late;
  if (!newest) return undefined;
  const creator = late.flatMap(({ managers = [] }) =>
    managers.filter(({ author }) => author).concat(managers.filter(({ name }) => name !== 'kubelet')),
  )[0]?.name;
  const delay = age(view.since(owner.deletionTimestamp) - view.since(newest.createdAt));
  return {
    key: `${owner.type}|${newest.type}|${creator}`,
    confidence: 'likely',
    summary: `${creator ? `"${creator}"` : 'A controller'} keeps creating ${view.nameOf(newest).kind} dependents for ${view.label(owner)}.`,
    subject: view.nameOf(owner),
    evidence: [
      {
        text: `${count(late.length, 'blocking dependent was', 'blocking dependents were')} created after the deletion began. The newest is ${view.label(newest)}, created ${delay} after.`,
        source: 'creationTimestamp',
      },
    ],
    fixes: [
      {
        summary:
          'Stop the controller that creates the dependents until the owner is deleted. It should skip terminating owners.',
        risk: 'repair',
      },
      {
        summary: 'Delete the owner again with --cascade=background, so that it stops waiting.',
        risk: 'repair',
        loses: 'The dependents are deleted after their owner instead of before.',
        ...manualDelete([owner], '--cascade=background', '--wait=false'),
      },
    ],
  };
}
