import type { CauseArticle } from '../article.ts';
import {
  dryRunRemoval,
  forceFinalizer,
  restartController,
  showEvents,
  showLogs,
  showObject,
} from '../steps.ts';

export const prerequisiteMissing: CauseArticle = {
  title: 'Cleanup needs something that was deleted first',
  meaning:
    'The controller runs, but its cleanup needs a Secret, a parent object or a CRD that is already gone. Deleting a namespace or a whole manifest causes this, since it keeps no order among them.',
  confirm: [
    {
      text: 'Find the "not found" error about this object in its conditions, its events or the log.',
      commands: [showObject, showEvents, showLogs],
    },
    {
      text: 'Check that what the error names is really absent.',
      commands: ['kubectl get MISSING_TYPE MISSING_NAME -n NAMESPACE'],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Recreate what is missing, and delete it again after the cleanup. Nothing can be created in a terminating namespace; there, point the object at a copy elsewhere if its spec allows that.',
    },
    {
      risk: 'skip-cleanup',
      text: "Use the project's own retain or orphan setting, if it has one.",
      commands: ['stuckctl explain FINALIZER'],
    },
    forceFinalizer,
  ],
};

export const cleanupNeedsCreate: CauseArticle = {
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
};

export const controllerError: CauseArticle = {
  title: 'Its controller runs, and cleanup fails',
  meaning:
    'The controller tries to clean up and gets an error, often from a system outside the cluster: expired credentials, a bucket that is not empty, a network still in use. The finalizer is doing its job, and removing it leaves that resource behind.',
  confirm: [
    {
      text: 'Read the latest error in its conditions, its events or the log. One from before the deletion, or about another object, is no evidence.',
      commands: [showObject, showEvents, showLogs],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Fix what the error names. The controller retries with a growing delay, which a restart cuts short.',
      commands: [restartController],
    },
    {
      risk: 'skip-cleanup',
      text: "Use the project's own retain or orphan setting, if it has one.",
      commands: ['stuckctl explain FINALIZER'],
    },
    forceFinalizer,
  ],
};

export const paused: CauseArticle = {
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
};

export const deletionProtected: CauseArticle = {
  title: 'Someone protected it from deletion',
  meaning:
    'An annotation or field forbids deleting what the object manages, and the controller honours it. The delete itself may be the mistake, but it cannot be called off.',
  confirm: [
    {
      text: 'Look for the protection in the annotations and spec, and for the refusal in the events.',
      commands: [showObject, showEvents],
    },
  ],
  fixes: [
    {
      risk: 'skip-cleanup',
      text: "To keep the resource, save the manifest and use the project's own retain or orphan setting, if it has one.",
      commands: ['stuckctl explain FINALIZER'],
    },
    {
      risk: 'data-loss',
      text: 'Switch the protection off, with the consent of its owner. The controller then destroys the resource.',
      commands: ['kubectl edit TYPE NAME -n NAMESPACE'],
    },
  ],
};

export const unknown: CauseArticle = {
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
};
