import { commandFor } from '../actions/action.ts';
import { kubectl, podLogs } from '../actions/command.ts';
import type { Fix } from '../actions/fix.ts';
import { wake } from '../actions/workload.ts';
import { isRefusalResolved } from '../admission/refusals.ts';
import type { RankedStatement } from '../messages/relevance.ts';
import { LONGEST_BACKOFF } from '../messages/relevance.ts';
import type { Statement } from '../messages/statements.ts';
import { asEvidence } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { age } from '../text/phrases.ts';
import { forceFinalizer, restartController, showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { cleanupRunOf } from './cleanup-pods.ts';
import {
  controllerFailure,
  controllerKey,
  lastResortFixes,
  logCommand,
  nameOfController,
  normalizeMessage,
} from './controller.ts';
import { corruptObject } from './controller-error/corrupt-object.ts';
import type { Draft } from './finding.ts';
import type { PendingFinalizer } from './subjects.ts';

const PASSES: Evidence = { text: 'The finalizer update now passes admission.', source: 'a dry run' };

export const controllerError = defineCause({
  code: 'controller-error',
  title: 'Cleanup is failing',
  possibleTitle: 'Cleanup may be failing',
  traits: { onlyWhenDue: true, symptom: true },
  rules: {
    corruptObject: { examines: 'builtIn', role: 'beside', find: corruptObject },
    /** A denial that reaches this rule has been fixed, but the controller has not retried yet. */
    failed: {
      examines: 'operator',
      role: 'otherwise',
      find: (pending) => {
        const { view, attempt, error } = pending;
        if (error && isRefusalResolved(view, attempt, error)) return notRetried(pending, error, PASSES);
        const [latest] = pending.statements;
        if (latest && matchesTopic('conflict', latest.text) && view.since(latest.time) > LONGEST_BACKOFF)
          return notRetried(pending, latest);
        const specific = pending.errors.find(
          ({ kind, text }) => (kind === 'error' || kind === 'refusal') && !matchesTopic('timeout', text),
        );
        return error?.kind !== 'denial' && specific && quoted(pending, specific);
      },
    },
    cleanupRun: { examines: 'operator', role: 'otherwise', find: failedCleanupRun },
    standing: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => pending.lingering?.error && quoted(pending, pending.lingering),
    },
    /** A timeout often only means that the controller waits for another stuck object. */
    timedOut: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => {
        const { error, lingering, wait } = pending;
        if (error?.kind === 'wait') return quoted(pending, error);
        if (error?.kind === 'error') return { ...quoted(pending, error), yieldsTo: 'dependents' };
        return (
          !wait &&
          lingering?.error &&
          matchesTopic('deletion', lingering.text) &&
          matchesTopic('fault', lingering.text) &&
          quoted(pending, lingering)
        );
      },
    },
  },
  article: {
    title: 'The controller is running, but its cleanup fails',
    meaning:
      'The cleanup fails, often outside the cluster: expired credentials, a bucket that is not empty, a network still in use. Removing the finalizer orphans that resource.',
    confirm: [
      {
        text: "Read the latest error in the object's conditions, its events or the controller's log. Ignore errors about other objects. An error from before the deletion is weak evidence.",
        commands: [showObject, showEvents, showLogs],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Fix the reported error. Restart the controller if it does not retry.',
        commands: [restartController],
      },
      {
        risk: 'skip-cleanup',
        text: "Use the operator's retain or orphan setting, if any.",
        commands: ['stuckctl explain FINALIZER'],
      },
      forceFinalizer,
    ],
  },
});

/** Finds nothing if the controller has reported anything since the refusal, because it has then retried. */
function notRetried(pending: PendingFinalizer, refusal: Statement, ...proof: Evidence[]): Draft | undefined {
  const { view, object, statements } = pending;
  if (statements.some(({ time }) => view.since(refusal.time) - view.since(time) > 1000)) return undefined;
  const summary = `${nameOfController(pending)} had a request rejected, and has not retried since the problem cleared.`;
  const finding = controllerFailure(pending, refusal, 'not retried', 'likely', summary, {
    summary: 'Trigger a reconcile, so that the controller retries.',
    risk: 'repair',
    actions: [wake(view, object)],
  });
  return { ...finding, evidence: [...finding.evidence, ...proof] };
}

function quoted(pending: PendingFinalizer, error: RankedStatement): Draft {
  const { view, object, finalizer, controller, errors, wait } = pending;
  const isRecentError = view.since(error.time) < 30 * 60_000 || error.medium === 'condition';
  const contradicted = wait?.relevance === 'status' && error.relevance !== 'status' ? wait : undefined;
  // With no known controller, a log line may come from an unrelated workload.
  const sure = isRecentError && !contradicted && (!!controller || error.medium !== 'log');
  const who = nameOfController(pending);
  const isStanding = error === pending.lingering;
  const confidence = error.confidence === 'confirmed' && !sure ? 'likely' : error.confidence;
  const fails = confidence === 'possible' ? 'may be failing' : 'is failing';
  const summary = isStanding
    ? `${who} reported an error that may be blocking ${finalizer}.`
    : `${who} ${controller ? `is running, but its cleanup ${fails}` : `${fails} to clean up for ${finalizer}`}.`;
  const finding = controllerFailure(
    pending,
    error,
    `${normalizeMessage(object, error)}|${isStanding}`,
    confidence,
    summary,
    {
      summary: 'Fix the reported error, then trigger a reconcile. The controller may not retry by itself.',
      risk: 'repair',
      command: commandFor(wake(view, object)),
    },
  );
  // A status often summarizes an error that the log has in full.
  const fullError = errors.find(({ text }) => !error.text.includes(text) && !text.includes(error.text));
  const more = [fullError, contradicted].flatMap((each) => (each ? asEvidence(view, each) : []));
  const log: Fix = {
    summary: "Read the controller's log for details of the error.",
    prepares: true,
    risk: 'repair',
    command: logCommand(pending),
  };
  return { ...finding, evidence: [...finding.evidence, ...more], fixes: finding.fixes.toSpliced(1, 0, log) };
}

function failedCleanupRun(pending: PendingFinalizer): Draft | undefined {
  const { view, object, error } = pending;
  const { run, pod, owned, failure } = cleanupRunOf(pending) ?? {};
  if (!run || !failure) return undefined;
  const [reason] = failure;
  const started = pod?.body?.pod?.containers.some(
    ({ state, restarts }) => state === 'terminated' || restarts > 0,
  );
  return {
    key: `${controllerKey(pending)}|run|${reason ? normalizeMessage(object, reason) : run.uid}`,
    confidence: owned ? 'confirmed' : 'likely',
    summary: `${nameOfController(pending)} started ${view.label(run)} after the deletion. The ${view.nameOf(run).kind} ${started || !pod ? 'failed' : 'cannot start'}.`,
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
        summary: `Fix the error of ${view.label(run)}. If the ${view.nameOf(run).kind} has ended, delete it so that the controller can start another.`,
        risk: 'repair',
        command: pod && started ? podLogs(pod) : kubectl('describe', pod ?? run),
      },
      ...lastResortFixes(pending),
    ],
  };
}
