import { commandFor, targetOf } from '../../actions/action.ts';
import { kubectl, objectWords } from '../../actions/command.ts';
import { revertWarning } from '../../actions/workload.ts';
import { type Attribution, attribute, withoutGuesses } from '../../attribution/attribution.ts';
import { type Candidate, has } from '../../attribution/candidates.ts';
import { isPlausible, isSibling } from '../../attribution/choice.ts';
import { isMismatch } from '../../attribution/identity.ts';
import { presentSign } from '../../attribution/life.ts';
import { describePrincipal } from '../../attribution/principals.ts';
import { isNewcomer } from '../../attribution/timeline.ts';
import { invoke } from '../../model/command.ts';
import { isBuiltInFinalizer } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Advice } from './task.ts';

/** A pod that crashes, or is on its way out, can still run the cleanup. */
const isStopped = ({ health }: Candidate): boolean =>
  health.state === 'gone' || (health.state === 'down' && health.outage === 'scaled-to-zero');

/** Who is to blame is one question, and whether all are stopped another: a successor may run beside the one named. */
function suspectsOf(attribution: Attribution): Candidate[] {
  const { known, inquiry } = attribution;
  if (attribution.state === 'missing') return [...known.passedOver.keys()];
  if (attribution.state !== 'present')
    return known.standing.filter((each) => isPlausible(inquiry, each) || each.ties.size > 0);
  const { controller } = attribution;
  const isRival = (each: Candidate): boolean => {
    if (each.confined || (isSibling(each, controller) && isMismatch(inquiry, each))) return false;
    if (has(controller, 'catalog'))
      return each.permissions.reconcile || has(each, 'acts', 'mentions', 'catalog');
    if (has(each, 'mentions')) return true;
    return isPlausible(inquiry, each) || (each.permissions.update !== 'none' && isNewcomer(known, each));
  };
  return [...new Set([controller, ...known.standing.filter(isRival)])];
}

function mayBeIt(view: View, object: KubeObject, { principal }: Candidate): Advice {
  return {
    text: `${describePrincipal(view, principal)} could be its controller, and is not stopped. If it is the controller, stop it. If it is not, name the real one in a --catalog entry. This shows the evidence:`,
    commands: [invoke('stuckctl', 'diagnose', ...objectWords(object), '--stuck-after=0s', '--why')],
  };
}

function howToStop(view: View, { principal, health }: Candidate): Advice {
  const { workload } = principal;
  const replicas = workload?.body?.workload?.replicas;
  const name = describePrincipal(view, principal);
  if (replicas === 0)
    return { text: `${name} is scaled to zero, but still has a pod. Run this again once that has gone.` };
  const state = health.state === 'down' ? `${health.phrase}, but may run at any moment` : 'is running';
  const text = `Its controller, ${name}, ${state}, and its cleanup destroys what you want to keep. ${(workload && revertWarning(view, workload)) ?? ''}`;
  return workload && replicas !== undefined
    ? {
        text: `${text.trim()} Stop it now, then run this again:`,
        commands: [kubectl('scale', workload, '--replicas=0')],
      }
    : { text: `${text.trim()} Stop all its pods, then run this again.` };
}

/** What stands against removing the finalizers of a custom resource, and what to know if nothing does. */
export function controllersOf(
  view: View,
  object: KubeObject,
): { against: Advice[]; doubts: string[]; restart: Advice[] } {
  const ofFinalizers = (object.finalizers ?? [])
    .filter((finalizer) => !isBuiltInFinalizer(finalizer))
    .map((finalizer) => attribute(view, object, finalizer));
  // The type's own controller need have no finalizer, and would take the new object for one to be provisioned.
  const attributions = ofFinalizers.some(({ inquiry }) => inquiry.native)
    ? ofFinalizers
    : [...ofFinalizers, attribute(view, object, splitTypeKey(object.type).group)];
  const named = new Set(
    attributions.flatMap((each) => (each.state === 'present' ? each.controller.principal : [])),
  );
  const readings = attributions.flatMap((each) => [each, withoutGuesses(each)]);
  const suspects = [...new Map(readings.flatMap(suspectsOf).map((each) => [each.principal, each])).values()];
  const running = suspects
    .filter((each) => !isStopped(each))
    .map((each) => (named.has(each.principal) ? howToStop(view, each) : mayBeIt(view, object, each)));
  const unseen = readings.flatMap((each) =>
    each.state === 'unseen' && (suspectsOf(each).length === 0 || presentSign(each.known))
      ? {
          text: `The controller of ${each.inquiry.finalizer} is not known to be stopped. ${each.because[0]?.text ?? ''} Stop it wherever it runs, then run this again as someone who may read workloads and RBAC.`,
        }
      : [],
  );
  return {
    against: running.length > 0 ? running : [...new Map(unseen.map((each) => [each.text, each])).values()],
    doubts: attributions.flatMap((each) =>
      each.state === 'missing' && each.confidence === 'possible'
        ? `No controller was found for ${each.inquiry.finalizer}. If it runs outside the cluster, stop it first.`
        : [],
    ),
    restart: restartAdvice(view, suspects, attributions.length),
  };
}

/** One of the stopped may have been retired, and two controllers would fight. */
function restartAdvice(view: View, suspects: Candidate[], expected: number): Advice[] {
  const stopped = suspects.flatMap(({ principal: { workload } }) =>
    workload?.body?.workload?.replicas === 0 ? workload : [],
  );
  if (stopped.length > expected)
    return [
      {
        text: `${listOf(stopped.map((each) => view.label(each)))} are stopped. Start again those that ran before.`,
        effects: stopped.map((workload) => ({ starts: workload })),
      },
    ];
  return stopped.map((workload) => ({
    text: 'Start its controller again:',
    effects: [{ starts: workload }],
    commands: [commandFor({ do: 'scale', target: targetOf(view, workload), replicas: 1 })],
  }));
}
