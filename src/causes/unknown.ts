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
import { idle, idleController, neglectedBlocker, unfinishedPod } from './unknown/built-in.ts';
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
      find: (hold, earlier) => earlier.length === 0 && unseenContent(hold),
    },
    builtIn: { examines: 'builtIn', role: 'otherwise', find: idleController },
    blocker: { examines: 'blocker', role: 'otherwise', find: neglectedBlocker },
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
        idle(subject, 'API server', 'removed an object that has no finalizer'),
    },
  },
  article: {
    title: 'No cause could be shown',
    meaning:
      'The object is stuck, and the evidence supports none of the other causes. The report names the controller if it is known, what was ruled out, and what could not be read. A slow cleanup looks the same.',
    confirm: [
      {
        text: 'Diagnose again with an identity that may read logs, RBAC and every type, and send dry runs.',
        commands: ['stuckctl diagnose TYPE/NAME -n NAMESPACE --verbose'],
      },
      { text: 'Read the object, its events and the log.', commands: [showObject, showEvents, showLogs] },
      { text: 'Check that the finalizer can be removed at all, with a dry run.', commands: [dryRunRemoval] },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Restart the controller, which makes it look at every object again, and watch its log.',
        commands: [restartController],
      },
      forceFinalizer,
    ],
  },
});
