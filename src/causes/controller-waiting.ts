import { kubectl, podLogs } from '../actions/command.ts';
import { releaseFixes } from '../actions/strip.ts';
import { asEvidence } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { age } from '../text/phrases.ts';
import { showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { cleanupRunOf } from './cleanup-pods.ts';
import { gistOf, lastResorts, logCommand, nameOfController, subjectOf } from './controller.ts';
import { statedWaits } from './controller-waiting/waits.ts';
import { drainWaits } from './drain-blocked/drain.ts';
import type { Draft } from './finding.ts';
import { isRecent } from './patience.ts';
import type { Hold } from './subjects.ts';

export const controllerWaiting = defineCause({
  code: 'controller-waiting',
  title: 'Controller is waiting',
  traits: { mayPass: true, onlyWhenDue: true, symptom: true, yieldsToOtherFinalizers: true },
  rules: {
    /** No cause, but ranked among them: a wait for a terminating object sends the diagnosis there. */
    onOthers: {
      examines: 'operator',
      role: 'otherwise',
      find: (hold) => [...statedWaits(hold.view, hold.object, hold.current), ...drainWaits(hold)],
    },
    cleanupRun: { examines: 'operator', role: 'otherwise', find: waitsForCleanupRun },
    sweep: { examines: 'operator', role: 'guess', find: waitsForSweep },
    stated: { examines: 'operator', role: 'guess', find: statesItsWait },
  },
  article: {
    title: 'Its controller runs, and waits for something',
    meaning:
      'The controller says what it waits for, or has started a cleanup Job or pod that is still at work. Nothing has failed. The finalizer is doing its job, and removing it would skip what the controller waits for.',
    confirm: [
      {
        text: 'Read what it waits for in its conditions, its events or the log. What the status says of the deletion counts most.',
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
        text: 'Bring about what it waits for, or let the Job finish. The deletion then goes on.',
      },
      {
        risk: 'skip-cleanup',
        text: "Use the project's own retain or orphan setting, if it has one.",
        commands: ['stuckctl explain FINALIZER'],
      },
    ],
  },
});

function waitsForCleanupRun(hold: Hold): Draft | undefined {
  const { view, wait } = hold;
  const { run, pod, owned, failure } = cleanupRunOf(hold) ?? {};
  if (!run || failure || hold.error) return undefined;
  const state = pod?.body?.pod?.phase ?? 'not started';
  return {
    key: run.uid,
    confidence: owned && hold.controller ? 'confirmed' : 'likely',
    summary: `${nameOfController(hold)} started ${view.label(run)} after the deletion, and it has not finished.`,
    subject: view.nameOf(run),
    evidence: [
      {
        text: `${view.label(run)} was created ${age(view.since(run.createdAt))} ago${owned ? `, is owned by ${view.label(hold.object)},` : ''} and is ${state}.`,
        source: view.label(run),
      },
      ...(wait ? [asEvidence(view, wait)] : []),
    ],
    fixes: [
      {
        summary: `Let ${view.label(run)} finish. To see what it is doing:`,
        risk: 'repair',
        command: pod && state === 'Running' ? podLogs(pod) : kubectl('describe', pod ?? run),
      },
    ],
  };
}

function waitsForSweep(hold: Hold): Draft | undefined {
  const { view, object, finalizer, controller, attribution } = hold;
  const seconds = attribution.inquiry.entry?.controller.sweepSeconds;
  if (!seconds || controller?.health.state !== 'running' || hold.error) return undefined;
  const interval = age(seconds * 1000);
  const recent = isRecent(view, object);
  return {
    key: `${nameOfController(hold)}|sweep`,
    confidence:
      recent && attribution.state === 'present' && attribution.confidence !== 'possible'
        ? 'likely'
        : 'possible',
    summary: `${nameOfController(hold)} runs, and removes a left-over ${finalizer} only in a periodic sweep.`,
    subject: subjectOf(hold),
    evidence: [
      { text: `By default it sweeps every ${interval}.`, source: 'catalog' },
      ...controller.evidence,
    ],
    fixes: [
      {
        summary: `Wait up to ${interval} after the last use of the object. If the finalizer stays longer, read the log:`,
        risk: 'repair',
        command: logCommand(hold),
      },
      ...(recent ? [] : lastResorts(hold)),
    ],
  };
}

function statesItsWait(hold: Hold): Draft | undefined {
  const { view, object, finalizer, controller, standing } = hold;
  const reminder = standing?.kind === 'wait' && !standing.error ? standing : undefined;
  // What an object waited for while it lived need not hold up its deletion.
  const wait = hold.wait ?? (reminder && speaksOf('deletion', reminder.text) ? reminder : undefined);
  if (!wait) return undefined;
  // A log that was only overheard may be a bystander's, and a status may have outlived its writer.
  const confidence = controller || wait.confidence !== 'confirmed' ? wait.confidence : 'likely';
  const quotes = [...new Set([wait, reminder ?? wait])];
  return {
    key: `${nameOfController(hold)}|${gistOf(object, wait)}`,
    confidence,
    summary: `${nameOfController(hold)} ${controller ? 'runs, and ' : ''}says what it waits for before it removes ${finalizer}.`,
    subject: subjectOf(hold),
    evidence: quotes.map((each) => asEvidence(view, each)),
    yieldsTo:
      speaksOf('deletion', wait.text) || speaksOf('dependents', wait.text) || speaksOf('use', wait.text)
        ? 'relatives'
        : 'dependents',
    fixes: [
      {
        summary: 'Bring about what it waits for. Its log may say more:',
        risk: 'repair',
        command: logCommand(hold),
      },
      ...releaseFixes(view, object, finalizer),
    ],
  };
}
