import { lateCreateIn } from '../messages/kubernetes.ts';
import type { Statement } from '../messages/statements.ts';
import { Types } from '../snapshot/types.ts';
import { forceFinalizer, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { controllerFailure, logCommand, nameOfController } from './controller.ts';
import type { Draft } from './finding.ts';
import type { PendingFinalizer } from './subjects.ts';

export const cleanupNeedsCreate = defineCause({
  code: 'cleanup-needs-create',
  title: 'Cleanup cannot create an object',
  rules: {
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: (pending) => pending.errors.map((error) => needsCreate(pending, error)).find(Boolean),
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

function needsCreate(pending: PendingFinalizer, error: Statement): Draft | undefined {
  const { view } = pending;
  const rejectedCreate = lateCreateIn(error.text);
  if (!rejectedCreate) return undefined;
  const { namespace } = rejectedCreate;
  if (
    namespace &&
    view.coverage(Types.namespace) === 'whole' &&
    !view.objects.get({ type: Types.namespace, name: namespace })?.deletionTimestamp
  )
    return undefined;
  const where = namespace
    ? `in the terminating namespace ${namespace}`
    : 'of a type whose CRD is terminating';
  return controllerFailure(
    pending,
    error,
    where,
    'confirmed',
    `${nameOfController(pending)} must create an object ${where} to clean up.`,
    {
      summary: `Clean up by hand, because retries cannot succeed. Next time, delete the ${view.nameOf(pending.object).kind} first and wait for it.`,
      risk: 'repair',
      command: logCommand(pending),
    },
  );
}
