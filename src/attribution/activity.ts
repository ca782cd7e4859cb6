import { statementsOn } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { eventsNaming } from '../snapshot/events.ts';
import { sinceDeletion } from '../snapshot/facts.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Coverage, View } from '../snapshot/view.ts';
import { age } from '../text/phrases.ts';
import { finalizerManagerOf, type Inquiry } from './inquiry.ts';
import { isClientOrComponent } from './names.ts';
import { couldAsk } from './search.ts';

/** A write to an object, or an event about it, since its deletion. */
export interface ObjectActivity {
  object: ObjectRef;
  by: string;
  /** By the API server's clock. */
  time: string | undefined;
  /** False if it happened in the same second as the deletion. Timestamps are in seconds, so it may have come first. */
  certain: boolean;
  evidence: Evidence;
}

/** Sampling is safe here: finding fewer field managers only rules out fewer workloads. */
const MAX_OBJECTS = 200;

/** A controller usually adds its finalizer within this time of the object's creation. */
const FIRST_RECONCILE_MS = 2000;

/** Returns the operators' writes and events on the objects since their deletion, newest first. */
export function activitySinceDeletion(view: View, { objects }: Inquiry): ObjectActivity[] {
  const acts = objects.flatMap((object) => {
    const writes = (object.managers ?? []).map(({ name: by, time, author }) => ({
      by,
      time,
      what: 'wrote to',
      source: 'managedFields',
      isInitialWrite: author || view.since(object.createdAt) - view.since(time) <= FIRST_RECONCILE_MS,
    }));
    const events = (eventsNaming(view, object).length > 0 ? statementsOn(view, object) : [])
      .filter(({ medium, text }) => medium === 'event' && !matchesTopic('complaint', text))
      .map(({ reporter: by = 'a controller', time, storedAt, source }) => ({
        by,
        time: storedAt ?? time,
        what: 'posted an event about',
        source,
        isInitialWrite: false,
      }));
    const requested = sinceDeletion(view, object);
    return [...writes, ...events].flatMap(({ by, time, what, source, isInitialWrite }): ObjectActivity[] => {
      const certain = view.since(time) < requested;
      if (isClientOrComponent(by) || !(certain || (view.since(time) === requested && !isInitialWrite)))
        return [];
      const text = `"${by}" ${what} ${view.label(object)} ${age(view.since(time))} ago, ${certain ? 'after' : 'in the same second as'} its deletion.`;
      return [{ object, by, time, certain, evidence: { text, source } }];
    });
  });
  return acts.sort((a, b) => view.since(a.time) - view.since(b.time));
}

/** Returns the latest writes by the finalizer's field manager to one live and one terminating object of the type. */
export function latestWrites(
  view: View,
  { typeKey: type, objects, manager, creator }: Inquiry,
): { items: ObjectActivity[]; coverage: Coverage } {
  const by = manager ?? creator;
  const deleted = objects.reduce((most, object) => Math.max(most, sinceDeletion(view, object)), 0);
  if (by === undefined || !(deleted > 0)) return { items: [], coverage: 'whole' };
  const { writes, coverage } = view.memo(`writes|${type}|${by}`, () => {
    const all = view.objects.select(type);
    const isKnown = !couldAsk(view, 'writes') || all.every((each) => each.deletionTimestamp ?? each.body);
    const answer = isKnown ? [] : view.ask({ ask: 'writes', type });
    const known = all.flatMap((object) =>
      (object.managers ?? []).map(({ name, time }) => ({ object, by: name, time })),
    );
    const listed = (answer ?? []).map(({ by, time, ...name }) => ({ object: { type, ...name }, by, time }));
    const newest = [...known, ...listed]
      .filter((write) => write.by === by && write.time)
      .sort((a, b) => view.since(a.time) - view.since(b.time));
    const [live, terminating] = [false, true].map((wanted) =>
      newest.find(({ object }) => !!view.objects.get(object)?.deletionTimestamp === wanted),
    );
    return {
      writes: [live, terminating].filter((each) => !!each),
      coverage: answer ? view.coverage(type) : 'none',
    };
  });
  const items = writes
    .filter(({ time }) => view.since(time) < deleted)
    .map(({ object, time }) => {
      const text = `"${by}", which added the finalizer, wrote to ${view.label(object)} ${age(view.since(time))} ago, after this deletion began.`;
      return { object, by, time, certain: true, evidence: { text, source: 'managedFields' } };
    });
  return { items, coverage };
}

/** Returns the field managers that added the objects' other finalizers. */
export function otherFinalizerManagers({ objects, finalizer, manager }: Inquiry): string[] {
  const names = objects
    .slice(0, MAX_OBJECTS)
    .flatMap((object) =>
      (object.finalizers ?? []).flatMap((other) =>
        other === finalizer ? [] : (finalizerManagerOf(object, other) ?? []),
      ),
    );
  return [...new Set(names)].filter((name) => name !== manager);
}
