import { kubectl, podLogs } from '../actions/command.ts';
import { releaseFixes } from '../actions/finalizer-fixes.ts';
import { asEvidence } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { age } from '../text/phrases.ts';
import { showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { cleanupRunOf } from './cleanup-pods.ts';
import {
  controllerKey,
  controllerSubject,
  lastResortFixes,
  logCommand,
  nameOfController,
  normalizeMessage,
} from './controller.ts';
import { statedWaits } from './controller-waiting/waits.ts';
import { drainWaits } from './drain-blocked/drain.ts';
import type { Draft } from './finding.ts';
import { isRecent } from './slow-deletion.ts';
import type { PendingFinalizer } from './subjects.ts';

export const controllerWaiting = defineCause({
  code: 'controller-waiting',
  title: 'Controller is waiting',
  possibleTitle: 'Controller may be waiting',
  traits: { mayPass: true, onlyWhenDue: true, symptom: true, yieldsToOtherFinalizers: true },
  rules: {
    /** Not a cause, but ranked with them: a wait for a terminating object moves the diagnosis to that object. */
    onOthers: {
      examines: 'operator',
      role: 'otherwise',
      find: (pending) => [
        ...statedWaits(pending.view, pending.object, pending.current),
        ...drainWaits(pending),
      ],
    },
    cleanupRun: { examines: 'operator', role: 'otherwise', find: waitsForCleanupRun },
    sweep: { examines: 'operator', role: 'guess', find: waitsForSweep },
    stated: { examines: 'operator', role: 'guess', find: reportedWait },
  },
  article: {
    title: 'The controller is running, and is waiting',
    meaning:
      'The controller reports that it is waiting, or its cleanup Job or pod is still running. Nothing has failed. Removing the finalizer would skip the wait.',
    confirm: [
      {
        text: "Read the reason in the object's conditions, its events or the controller's log. A status about the deletion is the best evidence.",
        commands: [showObject, showEvents, showLogs],
      },
      {
        text: 'Look for a Job or pod that was created after the deletion began.',
        commands: ['kubectl get jobs,pods -n NAMESPACE --sort-by=.metadata.creationTimestamp'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Resolve the reported wait, or let the Job finish.',
      },
      {
        risk: 'skip-cleanup',
        text: "Use the operator's retain or orphan setting, if any.",
        commands: ['stuckctl explain FINALIZER'],
      },
    ],
  },
});

function waitsForCleanupRun(pending: PendingFinalizer): Draft | undefined {
  const { view, wait } = pending;
  const { run, pod, owned, failure } = cleanupRunOf(pending) ?? {};
  if (!run || failure || pending.error) return undefined;
  const state = pod?.body?.pod?.phase ?? 'not started';
  return {
    key: run.uid,
    confidence: owned && pending.controller ? 'confirmed' : 'likely',
    summary: `${nameOfController(pending)} started ${view.label(run)} after the deletion. The ${view.nameOf(run).kind} has not finished.`,
    subject: view.nameOf(run),
    evidence: [
      {
        text: `${view.label(run)} was created ${age(view.since(run.createdAt))} ago${owned ? `, is owned by ${view.label(pending.object)},` : ''} and is ${state}.`,
        source: view.label(run),
      },
      ...(wait ? [asEvidence(view, wait)] : []),
    ],
    fixes: [
      {
        summary: `Wait for ${view.label(run)} to finish. To check its progress:`,
        risk: 'repair',
        command: pod && state === 'Running' ? podLogs(pod) : kubectl('describe', pod ?? run),
      },
    ],
  };
}

function waitsForSweep(pending: PendingFinalizer): Draft | undefined {
  const { view, object, finalizer, controller, attribution } = pending;
  const seconds = attribution.inquiry.entry?.controller.sweepSeconds;
  if (!seconds || controller?.health.state !== 'running' || pending.error) return undefined;
  const interval = age(seconds * 1000);
  const recent = isRecent(view, object);
  return {
    key: `${controllerKey(pending)}|sweep`,
    confidence:
      recent && attribution.state === 'present' && attribution.confidence !== 'possible'
        ? 'likely'
        : 'possible',
    summary: `${nameOfController(pending)} is running, but removes a leftover ${finalizer} only in a periodic sweep.`,
    subject: controllerSubject(pending),
    evidence: [
      { text: `By default, the controller sweeps every ${interval}.`, source: 'catalog' },
      ...controller.evidence,
    ],
    fixes: [
      {
        summary: `Wait up to ${interval} after the object was last used. If the finalizer remains, read the controller's log:`,
        risk: 'repair',
        command: logCommand(pending),
      },
      ...(recent ? [] : lastResortFixes(pending)),
    ],
  };
}

function reportedWait(pending: PendingFinalizer): Draft | undefined {
  const { view, object, finalizer, controller, lingering } = pending;
  const standingWait = lingering?.kind === 'wait' && !lingering.error ? lingering : undefined;
  // A wait from before the deletion does not necessarily block the deletion.
  const wait =
    pending.wait ?? (standingWait && matchesTopic('deletion', standingWait.text) ? standingWait : undefined);
  if (!wait) return undefined;
  // With no known controller, a log line may be unrelated, and a status may be left from a deleted controller.
  const confidence = controller || wait.confidence !== 'confirmed' ? wait.confidence : 'likely';
  const quotes = [...new Set([wait, standingWait ?? wait])];
  return {
    key: `${controllerKey(pending)}|${normalizeMessage(object, wait)}`,
    confidence,
    summary: `${nameOfController(pending)} ${controller ? 'is running, and ' : ''}reports that it is waiting to remove ${finalizer}.`,
    subject: controllerSubject(pending),
    evidence: quotes.map((each) => asEvidence(view, each)),
    yieldsTo:
      matchesTopic('deletion', wait.text) ||
      matchesTopic('dependents', wait.text) ||
      matchesTopic('use', wait.text)
        ? 'relatives'
        : 'dependents',
    fixes: [
      {
        summary: 'Resolve the wait that the controller reports. Its log may have details:',
        risk: 'repair',
        command: logCommand(pending),
      },
      ...releaseFixes(view, object, finalizer),
    ],
  };
}
