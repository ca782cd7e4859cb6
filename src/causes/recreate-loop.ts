import { deleteByHand } from '../actions/fix.ts';
import { recreatedDependentsOf } from '../graph/recreated.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { age, count } from '../text/phrases.ts';
import { listDependents, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';

export const recreateLoop = defineCause({
  code: 'recreate-loop',
  title: 'Dependents keep returning',
  rules: {
    dependents: {
      examines: 'builtIn',
      role: 'beside',
      find: ({ view, object, finalizer }) => finalizer === Finalizers.foreground && loop(view, object),
    },
  },
  article: {
    title: 'Dependents are recreated as fast as they go',
    meaning:
      'The owner is deleted in the foreground and waits until its dependents are gone, but a controller overlooks its deletionTimestamp and keeps creating new ones.',
    confirm: [
      {
        text: "The dependents are younger than the owner's deletionTimestamp, and are new each time you list them.",
        commands: [showObject, listDependents],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Delete the owner again, in the background. That drops only foregroundDeletion, and the dependents are collected once the owner is gone.',
        commands: ['kubectl delete TYPE NAME -n NAMESPACE --cascade=background --wait=false'],
      },
      {
        risk: 'repair',
        text: 'Or stop the controller until the dependents are collected, then scale it back. Its other objects go unattended meanwhile.',
        commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=0'],
      },
    ],
  },
});

function loop(view: View, owner: KubeObject): Draft | undefined {
  const late = recreatedDependentsOf(view, owner);
  const [newest] = late;
  if (!newest) return undefined;
  const maker = late.flatMap(({ managers = [] }) =>
    managers.filter(({ author }) => author).concat(managers.filter(({ name }) => name !== 'kubelet')),
  )[0]?.name;
  const delay = age(view.since(owner.deletionTimestamp) - view.since(newest.createdAt));
  return {
    key: `${owner.type}|${newest.type}|${maker}`,
    confidence: 'likely',
    summary: `${maker ? `"${maker}"` : 'Something'} keeps making ${view.nameOf(newest).kind} dependents for ${view.label(owner)}.`,
    subject: view.nameOf(owner),
    evidence: [
      {
        text: `${count(late.length, 'blocking dependent was', 'blocking dependents were')} created after the deletion began. The newest, ${view.label(newest)}, came ${delay} after it.`,
        source: 'creationTimestamp',
      },
    ],
    fixes: [
      {
        summary:
          'Stop the controller that makes them until the owner is gone. It should not create dependents of a terminating owner.',
        risk: 'repair',
      },
      {
        summary: 'Delete the owner again in the background, so that it stops waiting for its dependents.',
        risk: 'repair',
        loses: 'Only the order: the dependents are collected after their owner.',
        ...deleteByHand([owner], '--cascade=background', '--wait=false'),
      },
    ],
  };
}
