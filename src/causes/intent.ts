import { targetOf } from '../actions/action.ts';
import { revertWarning } from '../actions/workload.ts';
import { dependentsOf } from '../graph/dependents.ts';
import { isAbove, targetsOf } from '../graph/references.ts';
import { statementsOn } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { type Intent, intentsOn, settingKey } from '../snapshot/intent.ts';
import { distance } from '../snapshot/kinds.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Draft } from './finding.ts';
import type { Hold } from './subjects.ts';

/** The settings of one kind that hold the object. A catalog entry, or the controller's own words, make one certain. */
export function intentFindings(hold: Hold, kind: Intent['code']): Draft[] {
  const { view, object, finalizer, statements, error, wait } = hold;
  return intentsOn(view, object, finalizer)
    .filter(({ code }) => code === kind)
    .flatMap((intent) => {
      // `pre-drain.hook.example.com/backup` may be called by its stage or by its name.
      const names = /^([\w-]+)\..*\/(.+)/.exec(settingKey(intent.setting))?.slice(1) ?? [];
      const echoed = statements.some(
        ({ text }) =>
          (speaksOf('intent', text) && !speaksOf('fault', text)) ||
          (intent.note && names.some((name) => name.includes('-') && text.includes(name))),
      );
      // A paused controller leaves its last status standing, so only what it says aloud shows that it is at work.
      const waitsForMore =
        kind === 'paused' ? !intent.note && wait?.medium === 'log' : wait?.confidence === 'confirmed';
      return echoed || !(waitsForMore || (error && !intent.note))
        ? intentFinding(view, object, intent, echoed)
        : [];
    });
}

/**
 * A pause on a parent of the same project, which the object's spec names. Its controller has to say so, or the
 * catalog. For a `guess` it is enough that the controller has fallen silent.
 */
export function pausedParents(
  { view, object, finalizer, sampled, statements }: Hold,
  guess = false,
): Draft[] {
  const said = statementsOn(view, object);
  const unheard = guess && statements.length === 0 && said.every(({ time }) => time);
  const echoed = [...said.filter(({ medium }) => medium === 'condition'), ...statements].some(
    ({ text }) => speaksOf('pause', text) && !speaksOf('fault', text),
  );
  const known = view.catalogEntry(object, finalizer)?.blockers?.some(({ code }) => code === 'paused');
  if (!echoed && !known && !unheard) return [];
  const namedBy = (from: KubeObject): ObjectRef[] =>
    (view.fetch(from, sampled)?.body?.references ?? [])
      .filter(({ path }) => path.startsWith('spec'))
      .flatMap((reference) => targetsOf(view, from, reference));
  // A part that says it is paused may belong to the parent only through its owner.
  const owners = echoed ? ownersOf(view, object) : [];
  return [...owners, ...[object, ...owners].flatMap(namedBy)]
    .filter(({ type }) => distance(object.type, splitTypeKey(type).group) <= 1)
    .flatMap((ref) => {
      const parent = view.fetch(ref, sampled);
      if (!parent || isAbove(object, parent)) return [];
      const { finalizers: [own = finalizer] = [] } = parent;
      return (
        intentsOn(view, parent, own)
          .filter(({ code, note }) => code === 'paused' && (echoed || note || unheard))
          // Lifting it sets going all else that the parent holds, which is for a person to weigh.
          .map((intent) => ({
            ...intentFinding(view, parent, { ...intent, byHand: true }, echoed),
            key: parent.uid,
            confidence: echoed ? 'confirmed' : unheard ? 'possible' : 'likely',
            summary: `Someone paused ${view.label(parent)}, which this ${view.nameOf(object).kind} belongs to, with ${intent.description}.`,
          }))
      );
    });
}

function intentFinding(view: View, object: KubeObject, intent: Intent, echoed: boolean): Draft {
  const { code, setting, description, note, lifted } = intent;
  const paused = code === 'paused';
  return {
    // What it owns waits on this very setting, and joins its cause.
    key: paused && dependentsOf(view, object).length > 0 ? object.uid : `${object.type}|${description}`,
    confidence: note || echoed ? 'confirmed' : 'likely',
    summary: `Someone ${paused ? 'paused' : 'protected'} this ${view.nameOf(object).kind} with ${description}.`,
    subject: view.nameOf(object),
    evidence: [
      { text: `${view.label(object)} has ${description}.`, source: view.label(object) },
      ...(note ? [{ text: note, source: 'catalog' }] : []),
    ],
    fixes: [
      {
        summary: `Ask whoever set it, then lift the ${paused ? 'pause' : 'protection'}.`,
        risk: 'data-loss',
        loses: 'The controller then deletes all that the object manages, which someone wanted to prevent.',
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
