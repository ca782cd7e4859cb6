import { targetOf } from '../actions/action.ts';
import { revertWarning } from '../actions/workload.ts';
import { dependentsOf } from '../graph/dependents.ts';
import { isContainerOrOwner, targetsOf } from '../graph/references.ts';
import { statementsOn } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { type BlockingSetting, blockingSettingsOn, settingKey } from '../snapshot/blocking-settings.ts';
import { groupDistance } from '../snapshot/kinds.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Draft } from './finding.ts';
import type { PendingFinalizer } from './subjects.ts';

/** Finds pause or protection settings that block the object. A catalog entry or a controller message confirms one. */
export function intentFindings(pending: PendingFinalizer, kind: BlockingSetting['code']): Draft[] {
  const { view, object, finalizer, statements, error, wait } = pending;
  return blockingSettingsOn(view, object, finalizer)
    .filter(({ code }) => code === kind)
    .flatMap((intent) => {
      // A message may refer to `pre-drain.hook.example.com/backup` by its stage or by its name.
      const names = /^([\w-]+)\..*\/(.+)/.exec(settingKey(intent.setting))?.slice(1) ?? [];
      const isReported = statements.some(
        ({ text }) =>
          (matchesTopic('intent', text) && !matchesTopic('fault', text)) ||
          (intent.note && names.some((name) => name.includes('-') && text.includes(name))),
      );
      // A paused controller leaves its last status in place, so only its log shows that it is active.
      const waitsForMore =
        kind === 'paused' ? !intent.note && wait?.medium === 'log' : wait?.confidence === 'confirmed';
      return isReported || !(waitsForMore || (error && !intent.note))
        ? intentFinding(view, object, intent, isReported)
        : [];
    });
}

/**
 * Finds a pause on a parent from the same project that the object's spec refers to. A controller message or the
 * catalog must confirm the pause. With `guess`, it is enough that the controller has stopped reporting.
 */
export function pausedParents(
  { view, object, finalizer, sampled, statements }: PendingFinalizer,
  guess = false,
): Draft[] {
  const allStatements = statementsOn(view, object);
  const isSilent = guess && statements.length === 0 && allStatements.every(({ time }) => time);
  const isReported = [...allStatements.filter(({ medium }) => medium === 'condition'), ...statements].some(
    ({ text }) => matchesTopic('pause', text) && !matchesTopic('fault', text),
  );
  const known = view.catalogEntry(object, finalizer)?.blockers?.some(({ code }) => code === 'paused');
  if (!isReported && !known && !isSilent) return [];
  const namedBy = (from: KubeObject): ObjectRef[] =>
    (view.fetch(from, sampled)?.body?.references ?? [])
      .filter(({ path }) => path.startsWith('spec'))
      .flatMap((reference) => targetsOf(view, from, reference));
  // An object that reports a pause may be linked to the parent only through its owner.
  const owners = isReported ? ownersOf(view, object) : [];
  return [...owners, ...[object, ...owners].flatMap(namedBy)]
    .filter(({ type }) => groupDistance(object.type, splitTypeKey(type).group) <= 1)
    .flatMap((ref) => {
      const parent = view.fetch(ref, sampled);
      if (!parent || isContainerOrOwner(object, parent)) return [];
      const { finalizers: [own = finalizer] = [] } = parent;
      return (
        blockingSettingsOn(view, parent, own)
          .filter(({ code, note }) => code === 'paused' && (isReported || note || isSilent))
          // Unpausing a parent also resumes all its other children, so leave the decision to the user.
          .map((intent) => ({
            ...intentFinding(view, parent, { ...intent, byHand: true }, isReported),
            key: parent.uid,
            confidence: isReported ? 'confirmed' : isSilent ? 'possible' : 'likely',
            summary: `${view.label(parent)}, the parent of this ${view.nameOf(object).kind}, is paused by ${intent.description}.`,
          }))
      );
    });
}

function intentFinding(view: View, object: KubeObject, intent: BlockingSetting, isReported: boolean): Draft {
  const { code, setting, description, note, lifted } = intent;
  const paused = code === 'paused';
  return {
    // The object's dependents are blocked by the same setting, and merge into this cause.
    key: paused && dependentsOf(view, object).length > 0 ? object.uid : `${object.type}|${description}`,
    confidence: note || isReported ? 'confirmed' : 'likely',
    summary: `This ${view.nameOf(object).kind} is ${paused ? 'paused' : 'protected'} by ${description}.`,
    subject: view.nameOf(object),
    evidence: [
      { text: `${view.label(object)} has ${description}.`, source: view.label(object) },
      ...(note ? [{ text: note, source: 'catalog' }] : []),
    ],
    fixes: [
      {
        summary: `Remove the ${paused ? 'pause' : 'deletion protection'}, after asking whoever set it.`,
        risk: 'data-loss',
        loses:
          'The controller then deletes everything the object manages. The setting was meant to prevent this.',
        actions: intent.byHand
          ? undefined
          : [
              {
                do: 'lift',
                target: targetOf(view, object),
                setting:
                  lifted === undefined
                    ? setting
                    : { ...setting, value: object.annotations?.[settingKey(setting)] ?? '' },
                to: lifted,
              },
            ],
        warning: revertWarning(view, object),
      },
    ],
  };
}
