import { showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { intentFindings, pausedParents } from './intent.ts';

export const paused = defineCause({
  code: 'paused',
  title: 'Reconciliation is paused',
  possibleTitle: 'Reconciliation may be paused',
  traits: { deliberate: true },
  rules: {
    setting: { examines: 'operator', role: 'beside', find: (pending) => intentFindings(pending, 'paused') },
    parent: { examines: 'operator', role: 'otherwise', find: (pending) => pausedParents(pending) },
    silentParent: { examines: 'operator', role: 'guess', find: (pending) => pausedParents(pending, true) },
  },
  article: {
    title: 'Reconciliation is paused for the object',
    meaning:
      'An annotation or field tells the controller to ignore the object, including its deletion. Flux, KEDA and RabbitMQ still finish deleting paused objects.',
    confirm: [
      {
        text: "Look for a pause in the object's annotations and spec. managedFields shows which field manager set it.",
        commands: [showObject, 'stuckctl explain FINALIZER'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Ask whoever paused the object. A running migration or restore may unpause it.',
      },
      {
        risk: 'data-loss',
        text: 'Remove the pause. The controller then deletes everything the object manages.',
        commands: ['kubectl annotate TYPE NAME -n NAMESPACE ANNOTATION-'],
      },
    ],
  },
});
