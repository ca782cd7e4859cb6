import { attribute } from '../attribution/attribution.ts';
import { isAbout } from '../attribution/lines.ts';
import { logsNaming, logsOf } from '../attribution/logs.ts';
import { isAmong, sharedWord } from '../attribution/names.ts';
import { overheard } from '../attribution/overheard.ts';
import type { Principal } from '../attribution/principals.ts';
import { reasoningOf } from '../attribution/reasoning.ts';
import { components } from '../catalog/tools.ts';
import { statedWaits } from '../causes/controller-waiting/waits.ts';
import type { FinalizerSubject, Hold } from '../causes/subjects.ts';
import { guessedWaits } from '../graph/inferred.ts';
import type { Wait } from '../graph/wait.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import {
  isCurrent,
  isSinceDeletion,
  newestFirst,
  type Statement,
  statementsOn,
} from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { isBuiltInFinalizer } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { applyRules, type Outcome } from './outcome.ts';

export function holdOf(subject: FinalizerSubject): Hold {
  const { view, object, finalizer, sampled } = subject;
  const attribution = attribute(view, object, finalizer);
  const controller = attribution.state === 'present' ? attribution.controller : undefined;
  const isOurs = ({ reporter = '', medium }: Statement): boolean => {
    // The conditions of a pod or a namespace are written by Kubernetes, and not by an operator.
    if (medium === 'condition')
      return object.type !== Types.pod && object.type !== Types.namespace && object.type !== Types.node;
    if (isAmong(components, reporter)) return false;
    const own = [
      finalizer,
      controller?.principal.workload?.name,
      ...(controller?.principal.aliases ?? []),
    ].join(' ');
    const others = (object.finalizers ?? []).filter((name) => name !== finalizer).join(' ');
    return !sharedWord(reporter, others) || !!sharedWord(reporter, own);
  };
  const said = [
    ...statementsOn(view, object).filter(isOurs),
    ...(controller ? logsNaming(view, controller.principal, object) : overheard(view, object))
      .filter((line) => isAbout(view, line, object))
      .reverse(),
  ].sort(newestFirst);
  const statements = said.filter((statement) => isSinceDeletion(statement, object));
  const latest = statements.find(({ error }) => error);
  const error = latest && isCurrent(view, latest, statements) ? latest : undefined;
  const attempt = { object, finalizer, as: controller?.principal.user };
  const standing = object.deletionTimestamp ? standingTrouble(said, statements) : undefined;
  return { view, object, finalizer, sampled, attempt, attribution, controller, statements, error, standing };
}

/** A condition keeps its time when only its message changes, and one that is not rewritten may still be true. */
function standingTrouble(said: Statement[], since: Statement[]): Statement | undefined {
  const older = said.filter(
    (each) => each.medium === 'condition' && each.kind !== 'routine' && !since.includes(each),
  );
  return older.find(({ text }) => speaksOf('deletion', text)) ?? (since.length === 0 ? older[0] : undefined);
}

/** A finalizer that Kubernetes itself does not remove. */
export function examineOperator(hold: Hold): Outcome {
  const outcome = applyRules('operator', hold);
  const { blockages, open } = outcome;
  for (const { finding } of open ? [open.fallback] : blockages)
    finding.attribution = reasoningOf(hold.attribution);
  if (!open) return outcome;
  const guesses = guessedWaits(hold.view, hold.object).toSpliced(2, 0, unaddressedWaits(hold));
  return { ...outcome, open: { ...open, guesses } };
}

/** Lines that name no object being reconciled are, from an operator with one deletion, all about that. */
function unaddressedWaits(hold: Hold): Wait[] {
  const { view, object, controller } = hold;
  if (!controller || hold.attribution.inquiry.objects.length !== 1) return [];
  const lines = logsOf(view, controller.principal).filter(
    (line) => !line.subject && isSinceDeletion(line, object) && !namesLiveKin(hold, line),
  );
  const waits = statedWaits(view, object, lines).filter(({ on }) => on.type !== object.type);
  return waits.length > 0 && hasOtherDeletion(hold, controller.principal) ? [] : waits;
}

function namesLiveKin({ view, object }: Hold, { text }: Statement): boolean {
  return mentionsIn(view, text, [object.namespace]).some((mention) => {
    const other = resolve(view, mention);
    return other !== object && other?.type === object.type;
  });
}

function hasOtherDeletion({ view, object }: Hold, principal: Principal): boolean {
  const mayUpdate = ({ type, namespace, name }: KubeObject): boolean =>
    ['update', 'patch'].some((verb) =>
      rolesAllow(view, { user: principal.user, verb, ...splitTypeKey(type), namespace, name }),
    );
  const handles = (other: KubeObject, finalizer: string): boolean => {
    const attribution = !isBuiltInFinalizer(finalizer) && attribute(view, other, finalizer);
    return !!attribution && attribution.state === 'present' && attribution.controller.principal === principal;
  };
  return view
    .terminating()
    .some(
      (other) =>
        other !== object && mayUpdate(other) && other.finalizers?.some((name) => handles(other, name)),
    );
}
