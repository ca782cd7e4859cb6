import { finalizersOf } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import {
  dryRunRemoval,
  forceFinalizer,
  restartController,
  showEvents,
  showLogs,
  showObject,
} from './article-steps.ts';
import { defineCause } from './cause.ts';
import { idleController, undeletedBlocker, unfinishedPod, unknownDelay } from './unknown/built-in.ts';
import { slowOperator } from './unknown/operator.ts';
import { unseenContent } from './unknown/unseen-content.ts';

export const unknown = defineCause({
  code: 'unknown',
  title: 'Cause is unknown',
  traits: { unexplained: true, yieldsToOtherFinalizers: true },
  rules: {
    operator: { examines: 'operator', role: 'guess', find: slowOperator },
    unseenContent: {
      examines: 'builtIn',
      role: 'beside',
      find: (pending, earlier) => earlier.length === 0 && unseenContent(pending),
    },
    builtIn: { examines: 'builtIn', role: 'otherwise', find: idleController },
    blocker: { examines: 'blocker', role: 'otherwise', find: undeletedBlocker },
    kubelet: {
      examines: 'object',
      role: 'otherwise',
      find: unfinishedPod,
    },
    bare: {
      examines: 'object',
      role: 'otherwise',
      find: (subject) =>
        subject.object.type !== Types.pod &&
        finalizersOf(subject.object).length === 0 &&
        unknownDelay(subject, 'API server', 'removed an object that has no finalizer'),
    },
  },
  article: {
    title: 'No cause was found',
    meaning:
      'The evidence supports no other cause. The cleanup may only be slow. The report shows the controller, if known, and anything that could not be read.',
    confirm: [
      {
        text: 'Diagnose again as a user who can read logs, RBAC and every type, and send dry runs.',
        commands: ['stuckctl diagnose TYPE/NAME -n NAMESPACE --verbose'],
      },
      {
        text: "Read the object, its events and the controller's log.",
        commands: [showObject, showEvents, showLogs],
      },
      { text: 'Check with a dry run that the finalizer can be removed.', commands: [dryRunRemoval] },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Restart the controller to reconcile every object, and watch its log.',
        commands: [restartController],
      },
      forceFinalizer,
    ],
  },
});
