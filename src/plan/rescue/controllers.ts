import { commandFor, targetOf } from '../../actions/action.ts';
import { kubectl, objectArgs } from '../../actions/command.ts';
import { revertWarning } from '../../actions/workload.ts';
import { type Attribution, attribute, withoutGuesses } from '../../attribution/attribution.ts';
import { type Candidate, hasTie } from '../../attribution/candidates.ts';
import { isPlausible, isSibling } from '../../attribution/choice.ts';
import { isFieldManagerMismatch } from '../../attribution/identity.ts';
import { isRenewing } from '../../attribution/leases.ts';
import { describePrincipal } from '../../attribution/principals.ts';
import { currentSignOfLife, signOfLife, writeSinceStop } from '../../attribution/signs-of-life.ts';
import { invoke } from '../../model/command.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Advice } from './task.ts';

/** Returns true if the controller cannot run. A crashing or terminating pod can still run the cleanup. */
export const isStopped = ({ health }: Candidate): boolean =>
  health.state === 'gone' || (health.state === 'down' && health.outage === 'scaled-to-zero');

/** Returns the candidates that the evidence points to. A successor may run too. Broad RBAC alone is not evidence. */
function plausibleControllers(attribution: Attribution): Candidate[] {
  const { known, inquiry } = attribution;
  if (attribution.state === 'missing') return [...known.unlikely.keys()];
  if (attribution.state === 'unseen')
    return known.remaining.filter((each) => isPlausible(inquiry, each) || each.ties.size > 0);
  const { controller } = attribution;
  const isRival = (each: Candidate): boolean => {
    if (each.otherNamespacesOnly || (isSibling(each, controller) && isFieldManagerMismatch(inquiry, each)))
      return false;
    if (hasTie(controller, 'catalog'))
      return each.permissions.reconcile || hasTie(each, 'acts', 'mentions', 'catalog');
    return hasTie(each, 'mentions') || isPlausible(inquiry, each);
  };
  return [...new Set([controller, ...known.remaining.filter(isRival)])];
}

/** Returns true if a candidate is seen working, or has a controller's identity or role. No flag overrides this. */
function hasStrongEvidence({ known: { view, watches } }: Attribution, candidate: Candidate): boolean {
  return (
    hasTie(candidate, 'acts', 'denied', 'wants', 'catalog', 'manager', 'lease', 'rule') ||
    candidate.permissions.reconcile ||
    (candidate.permissions.mayWatch && watches.extra > 0) ||
    candidate.principal.leases.some((lease) => isRenewing(view, lease))
  );
}

/** Returns why the attribution is uncertain; undefined if the controller is known, or proven to be missing. */
function doubtOf(attribution: Attribution): string | undefined {
  if (attribution.state !== 'unseen' && attribution.confidence !== 'possible') return undefined;
  return attribution.state === 'present'
    ? `${describePrincipal(attribution.known.view, attribution.controller.principal)} is stopped, but may not be the controller.`
    : (attribution.because[0]?.text ?? 'The controller was not found.');
}

function howToStop(view: View, { principal, health }: Candidate): Advice {
  const { workload } = principal;
  const replicas = workload?.body?.workload?.replicas;
  const name = describePrincipal(view, principal);
  if (replicas === 0)
    return {
      text: `${name} is scaled to zero, but still has a pod. Rerun this command after the pod is deleted.`,
    };
  const state = health.state === 'down' ? `${health.phrase}, but may run at any moment` : 'is running';
  const text = `The controller, ${name}, ${state}, and its cleanup destroys what you want to keep. ${(workload && revertWarning(view, workload)) ?? ''}`;
  return workload && replicas !== undefined
    ? {
        text: `${text.trim()} Stop the controller now, then rerun this command:`,
        commands: [kubectl('scale', workload, '--replicas=0')],
      }
    : { text: `${text.trim()} Stop all the controller's pods, then rerun this command.` };
}

interface Objection extends Advice {
  /** Set if the objection is only a lack of proof, not a sign of life. --controller-stopped then overrides it. */
  doubt?: string;
}

function objectionsOf(
  view: View,
  object: KubeObject,
  attribution: Attribution,
  named: Set<unknown>,
): Objection[] {
  const why = invoke('stuckctl', 'diagnose', ...objectArgs(object), '--stuck-after=0s', '--why');
  const candidates = plausibleControllers(attribution);
  const running = candidates.filter((each) => !isStopped(each));
  const objections = running.map((each): Objection => {
    if (named.has(each.principal)) return howToStop(view, each);
    const text = `${describePrincipal(view, each.principal)} could be the controller, and is not stopped.`;
    const doubt = hasStrongEvidence(attribution, each) ? undefined : text;
    return {
      text: `${text} If it is the controller, stop it. If not, ${doubt ? 'add --controller-stopped' : 'name the real controller in a --catalog entry'}. To see the evidence:`,
      commands: [why],
      doubt,
    };
  });
  if (objections.some(({ doubt }) => !doubt)) return objections;

  const subject = `The controller of ${attribution.inquiry.finalizer}`;
  const stopped = candidates.filter(isStopped);
  const sign =
    stopped.length > 0
      ? (currentSignOfLife(attribution.known) ?? writeSinceStop(attribution.known, stopped))
      : attribution.state !== 'present' && signOfLife(attribution.known);
  if (sign) {
    const text = `${subject} shows a sign of life, which --controller-stopped does not override. ${sign.text} Stop the controller wherever it runs, then rerun this command. A write made since the deletion still counts after that, so also copy the object while it exists:`;
    return [{ text, commands: [kubectl('get', targetOf(view, object), '-o', 'yaml')] }];
  }
  const reason = running.length === 0 && doubtOf(attribution);
  if (!reason) return objections;
  const doubt = `${subject} is not known to be stopped. ${reason}`;
  const text = `${doubt} Make sure that the controller is not running, in the cluster or outside it. Then rerun with --controller-stopped.`;
  return [{ text, doubt }];
}

/**
 * Returns the objections to removing a custom resource's finalizers, and the warnings that apply if there are none.
 * With `only`, just those finalizers are checked: the controllers of the type and of other finalizers can keep running.
 *
 * A controller counts as stopped if it is at zero replicas with no pod, or is missing at `confirmed` or `likely`.
 * Unlike unblock, rescue does not wait for --stuck-after.
 */
export function checkControllers(
  view: View,
  object: KubeObject,
  controllerStopped = false,
  only?: string[],
): { reasonsToRefuse: Advice[]; doubts: string[]; restart: Advice[] } {
  const ofFinalizers = (only ?? operatorFinalizersOf(object)).map((finalizer) =>
    attribute(view, object, finalizer),
  );
  // Check the type's controller too. It may have no finalizer, and would provision the new object from scratch.
  const attributions =
    only || ofFinalizers.some(({ inquiry }) => inquiry.native)
      ? ofFinalizers
      : [...ofFinalizers, attribute(view, object, splitTypeKey(object.type).group)];
  const named = new Set(
    attributions.flatMap((each) => (each.state === 'present' ? each.controller.principal : [])),
  );
  const variants = attributions.flatMap((each) => [each, withoutGuesses(each)]);
  const all = variants.flatMap((each) => objectionsOf(view, object, each, named));
  const objections = [...new Map(all.map((each) => [each.text, each])).values()];
  const firm = objections.filter(({ doubt }) => !doubt);
  const doubts = objections.flatMap(({ doubt }) => doubt ?? []);
  return {
    reasonsToRefuse:
      firm.length > 0 || controllerStopped ? firm : objections.map(({ doubt: _, ...advice }) => advice),
    doubts: doubts.length > 0 ? [...doubts, 'The rescue relies on --controller-stopped.'] : [],
    restart: restartAdvice(view, variants.flatMap(plausibleControllers), attributions, doubts.length > 0),
  };
}

/** Returns how to restart the controllers. Do not restart all of several: one may be retired, and two would fight. */
export function restartAdvice(
  view: View,
  candidates: Candidate[],
  attributions: Attribution[],
  isUnknown: boolean,
): Advice[] {
  const stopped = [...new Set(candidates.flatMap(({ principal }) => principal.workload ?? []))].filter(
    ({ body }) => body?.workload?.replicas === 0,
  );
  if (stopped.length === 0 && isUnknown)
    return [
      {
        text: 'Restart the controller, wherever you stopped it.',
        effects: attributions.map(({ inquiry: { typeKey, finalizer } }) => ({ resumes: typeKey, finalizer })),
      },
    ];
  if (stopped.length > attributions.length)
    return [
      {
        text: `${listOf(stopped.map((each) => view.label(each)))} are stopped. Restart the ones that were running before.`,
        effects: stopped.map((workload) => ({ starts: workload })),
      },
    ];
  return stopped.map((workload) => ({
    text: 'Restart the controller:',
    effects: [{ starts: workload }],
    commands: [commandFor({ do: 'scale', target: targetOf(view, workload), replicas: 1 })],
  }));
}
