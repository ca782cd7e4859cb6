import { commandFor } from '../actions/action.ts';
import { kubectl, podLogs } from '../actions/command.ts';
import type { Fix } from '../actions/fix.ts';
import { wake } from '../actions/workload.ts';
import { hasPassed } from '../admission/refusals.ts';
import type { Reason } from '../messages/bearing.ts';
import { LONGEST_BACKOFF } from '../messages/bearing.ts';
import type { Statement } from '../messages/statements.ts';
import { asEvidence } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { age } from '../text/phrases.ts';
import { forceFinalizer, restartController, showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { cleanupRunOf } from './cleanup-pods.ts';
import { failing, gistOf, lastResorts, logCommand, nameOfController } from './controller.ts';
import { corruptObject } from './controller-error/corrupt-object.ts';
import type { Draft } from './finding.ts';
import type { Hold } from './subjects.ts';

const PASSES: Evidence = { text: 'The finalizer update passes admission now.', source: 'a dry run' };

export const controllerError = defineCause({
  code: 'controller-error',
  title: 'Cleanup fails',
  traits: { onlyWhenDue: true, symptom: true },
  rules: {
    corruptObject: { examines: 'builtIn', role: 'beside', find: corruptObject },
    /** A denial that gets this far has been fixed, and the controller has yet to try again. */
    failed: {
      examines: 'operator',
      role: 'otherwise',
      find: (hold) => {
        const { view, attempt, error } = hold;
        if (error && hasPassed(view, attempt, error)) return notRetried(hold, error, PASSES);
        const [latest] = hold.statements;
        if (latest && speaksOf('conflict', latest.text) && view.since(latest.time) > LONGEST_BACKOFF)
          return notRetried(hold, latest);
        const specific = hold.errors.find(
          ({ kind, text }) => (kind === 'error' || kind === 'refusal') && !speaksOf('timeout', text),
        );
        return error?.kind !== 'denial' && specific && quoted(hold, specific);
      },
    },
    cleanupRun: { examines: 'operator', role: 'otherwise', find: failedCleanupRun },
    standing: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => hold.standing?.error && quoted(hold, hold.standing),
    },
    /** A timeout is often only the echo of a wait for something that is stuck itself. */
    timedOut: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => {
        const { error, standing, wait } = hold;
        if (error?.kind === 'wait') return quoted(hold, error);
        if (error?.kind === 'error') return { ...quoted(hold, error), yieldsTo: 'dependents' };
        return (
          !wait &&
          standing?.error &&
          speaksOf('deletion', standing.text) &&
          speaksOf('fault', standing.text) &&
          quoted(hold, standing)
        );
      },
    },
  },
  article: {
    title: 'Its controller runs, and cleanup fails',
    meaning:
      'The controller tries to clean up and gets an error, often from a system outside the cluster: expired credentials, a bucket that is not empty, a network still in use. The finalizer is doing its job, and removing it leaves that resource behind.',
    confirm: [
      {
        text: 'Read the latest error in its conditions, its events or the log. One about another object is no evidence, and one from before the deletion is weak.',
        commands: [showObject, showEvents, showLogs],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Fix what the error names. Some controllers retry with a growing delay and some not at all, so then restart it.',
        commands: [restartController],
      },
      {
        risk: 'skip-cleanup',
        text: "Use the project's own retain or orphan setting, if it has one.",
        commands: ['stuckctl explain FINALIZER'],
      },
      forceFinalizer,
    ],
  },
});

/** A controller that has spoken since has tried again, and needs no help. */
function notRetried(hold: Hold, refusal: Statement, ...proof: Evidence[]): Draft | undefined {
  const { view, object, statements } = hold;
  if (statements.some(({ time }) => view.since(refusal.time) - view.since(time) > 1000)) return undefined;
  const summary = `${nameOfController(hold)} was refused once, and has not tried again since the refusal passed.`;
  const finding = failing(hold, refusal, 'not retried', 'likely', summary, {
    summary: 'Trigger a reconcile, so that it tries again.',
    risk: 'repair',
    actions: [wake(view, object)],
  });
  return { ...finding, evidence: [...finding.evidence, ...proof] };
}

function quoted(hold: Hold, error: Reason): Draft {
  const { view, object, finalizer, controller, errors, wait } = hold;
  const lately = view.since(error.time) < 30 * 60_000 || error.medium === 'condition';
  const contradicted = wait?.bearing === 'status' && error.bearing !== 'status' ? wait : undefined;
  // A log that was only overheard may be a bystander's.
  const sure = lately && !contradicted && (!!controller || error.medium !== 'log');
  const who = nameOfController(hold);
  const aside = error === hold.standing;
  const summary = aside
    ? `${who} has reported an error, which may be what holds up ${finalizer}.`
    : `${who} ${controller ? 'runs, but its cleanup fails' : `fails to clean up for ${finalizer}`}.`;
  const confidence = error.confidence === 'confirmed' && !sure ? 'likely' : error.confidence;
  const finding = failing(hold, error, `${gistOf(object, error)}|${aside}`, confidence, summary, {
    summary: 'Fix what the error names. Then trigger a reconcile, as it may not try again by itself.',
    risk: 'repair',
    command: commandFor(wake(view, object)),
  });
  // A status often sums up an error that the log gives in full.
  const fuller = errors.find(({ text }) => !error.text.includes(text) && !text.includes(error.text));
  const more = [fuller, contradicted].flatMap((each) => (each ? asEvidence(view, each) : []));
  const log: Fix = {
    summary: 'For more about the error, read its log.',
    prepares: true,
    risk: 'repair',
    command: logCommand(hold),
  };
  return { ...finding, evidence: [...finding.evidence, ...more], fixes: finding.fixes.toSpliced(1, 0, log) };
}

function failedCleanupRun(hold: Hold): Draft | undefined {
  const { view, object, error } = hold;
  const { run, pod, owned, failure } = cleanupRunOf(hold) ?? {};
  if (!run || !failure) return undefined;
  const [reason] = failure;
  const started = pod?.body?.pod?.containers.some(
    ({ state, restarts }) => state === 'terminated' || restarts > 0,
  );
  return {
    key: `${nameOfController(hold)}|run|${reason ? gistOf(object, reason) : run.uid}`,
    confidence: owned ? 'confirmed' : 'likely',
    summary: `${nameOfController(hold)} started ${view.label(run)} after the deletion, and it ${started || !pod ? 'has failed' : 'cannot start'}.`,
    subject: view.nameOf(run),
    evidence: [
      {
        text: `${view.label(run)} was created ${age(view.since(run.createdAt))} ago.`,
        source: view.label(run),
      },
      ...[...failure.slice(0, 2), error ?? []].flat().map((each) => asEvidence(view, each)),
    ],
    fixes: [
      {
        summary: `Fix what ${view.label(run)} failed on. A ${view.nameOf(run).kind} that has ended does not run again, so then delete it, for the controller to start another if it will.`,
        risk: 'repair',
        command: pod && started ? podLogs(pod) : kubectl('describe', pod ?? run),
      },
      ...lastResorts(hold),
    ],
  };
}
