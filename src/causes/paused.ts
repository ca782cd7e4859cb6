import { showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { intentFindings, pausedParents } from './intent.ts';

export const paused = defineCause({
  code: 'paused',
  title: 'Paused',
  traits: { deliberate: true },
  rules: {
    setting: { examines: 'operator', role: 'beside', find: (hold) => intentFindings(hold, 'paused') },
    parent: { examines: 'operator', role: 'otherwise', find: (hold) => pausedParents(hold) },
    silentParent: { examines: 'operator', role: 'guess', find: (hold) => pausedParents(hold, true) },
  },
  article: {
    title: 'Someone paused its controller for this object',
    meaning:
      'An annotation or field tells the controller to leave the object alone, deletion included. Not every pause does that: Flux, KEDA and RabbitMQ still finish deleting a paused object.',
    confirm: [
      {
        text: 'Look for a pause in the annotations and spec. managedFields shows which manager set it.',
        commands: [showObject, 'stuckctl explain FINALIZER'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Ask whoever paused it. A migration or a restore may be under way, and lift the pause when it ends.',
      },
      {
        risk: 'data-loss',
        text: 'Lift the pause by removing the annotation or resetting the field. The controller then deletes whatever the object manages.',
        commands: ['kubectl annotate TYPE NAME -n NAMESPACE ANNOTATION-'],
      },
    ],
  },
});
