import { wake } from '../actions/workload.ts';
import { hasPassed } from '../admission/refusals.ts';
import type { Statement } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { forceFinalizer, restartController, showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { failing, logCommand, nameOfController } from './controller.ts';
import { corruptObject } from './controller-error/corrupt-object.ts';
import type { Draft } from './finding.ts';
import type { Hold } from './subjects.ts';

/** client-go's work queue waits at most 1,000 seconds before it tries again. */
const LONGEST_BACKOFF = 20 * 60_000;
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
        return (error?.kind === 'error' || error?.kind === 'refusal') && quoted(hold, error);
      },
    },
    standing: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => hold.standing?.error && quoted(hold, hold.standing),
    },
    failedWait: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => {
        const { error, standing } = hold;
        if (error?.kind === 'wait') return quoted(hold, error);
        return (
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

function quoted(hold: Hold, error: Statement): Draft {
  const { object } = hold;
  // Like objects fail with the same words around their own names and ids.
  const gist = error.text
    .replaceAll(object.name, '')
    .replaceAll(object.namespace ?? '\0', '')
    .replace(/[\w-]*\d[\w-]*/g, '')
    .slice(0, 200);
  const lately = hold.view.since(error.time) < 30 * 60_000 || error.medium === 'condition';
  // A log that was only overheard may be a bystander's.
  const sure = lately && (!!hold.controller || error.medium !== 'log');
  const old = error === hold.standing;
  const who = nameOfController(hold);
  const summary = old
    ? `${who} has left an error in the object's status, which may be what holds up ${hold.finalizer}.`
    : `${who} ${hold.controller ? 'runs, but its cleanup fails' : `fails to clean up for ${hold.finalizer}`}.`;
  return failing(hold, error, `${gist}|${old}`, old ? 'possible' : sure ? 'confirmed' : 'likely', summary, {
    summary: 'Fix what the error names. The controller then tries again by itself.',
    risk: 'repair',
    command: logCommand(hold),
  });
}
