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
  title: 'Cleanup cannot create an object',
  rules: {
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: (hold) => hold.errors.map((error) => needsCreate(hold, error)).find(Boolean),
    },
  },
  article: {
    title: 'Cleanup cannot create an object that it needs',
    meaning:
      'The cleanup creates an object, such as a Job, whose namespace or CRD is terminating. The API server rejects every retry, and the deletion cannot be canceled.',
    confirm: [
      {
        text: 'Search the controller\'s log and the conditions for "unable to create new content in namespace" or "create not allowed while custom resource definition is terminating".',
        commands: [showLogs, showObject],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Run the cleanup in another namespace, if supported. Next time, delete these objects before their namespace or CRD.',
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
    `${nameOfController(hold)} must create an object ${where} to clean up.`,
    {
      summary: `Clean up by hand, because retries cannot succeed. Next time, delete the ${view.nameOf(hold.object).kind} first and wait for it.`,
      risk: 'repair',
      command: logCommand(hold),
    },
  );
}
