import { lateCreateIn } from '../messages/kubernetes.ts';
import type { Statement } from '../messages/statements.ts';
import { Types } from '../snapshot/types.ts';
import { forceFinalizer, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { failing, logCommand, nameOfController } from './controller.ts';
import type { Draft } from './finding.ts';
import type { Hold } from './subjects.ts';

export const cleanupNeedsCreate = defineCause({
  code: 'cleanup-needs-create',
  title: 'Cleanup cannot create',
  rules: {
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: (hold) => hold.errors.map((error) => needsCreate(hold, error)).find(Boolean),
    },
  },
  article: {
    title: 'Cleanup must create something, and cannot',
    meaning:
      'The cleanup creates something, such as a Job, in a terminating namespace, or an instance of a terminating CRD. The API server refuses both, and a deletion cannot be called off, so no retry will succeed.',
    confirm: [
      {
        text: 'Search the log and the conditions for "unable to create new content in namespace" or "create not allowed while custom resource definition is terminating".',
        commands: [showLogs, showObject],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'If the controller can run its cleanup in another namespace, configure it so. Next time, delete these objects before their namespace or CRD.',
      },
      forceFinalizer,
    ],
  },
});

function needsCreate(hold: Hold, error: Statement): Draft | undefined {
  const { view } = hold;
  const late = lateCreateIn(error.text);
  if (!late) return undefined;
  const { namespace } = late;
  if (
    namespace &&
    view.coverage(Types.namespace) === 'whole' &&
    !view.objects.get({ type: Types.namespace, name: namespace })?.deletionTimestamp
  )
    return undefined;
  const where = namespace
    ? `in the terminating namespace ${namespace}`
    : 'of a type whose CRD is terminating';
  return failing(
    hold,
    error,
    where,
    'confirmed',
    `${nameOfController(hold)} must create something ${where} to clean up.`,
    {
      summary: `Nothing can be created there again. Do that cleanup by hand, and next time delete the ${view.nameOf(hold.object).kind} first and wait for it.`,
      risk: 'repair',
      command: logCommand(hold),
    },
  );
}
