import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { Coverage, View } from './view.ts';

// Events are often most of a cluster's objects, so the way to read them depends on how many there are.

/** Past this many namespaces, one list of all events may be cheaper than a list for each. */
const MANY_NAMESPACES = 6;
/** One request costs about as much as listing this many events. */
const EVENTS_PER_REQUEST = 50;
const MAX_SELECTED = 50;

/** Returns the namespace of an object's Events. Events about cluster-scoped objects are in `default`. */
const eventNamespaceOf = ({ namespace }: KubeObject): string => namespace ?? 'default';

function countsOf(view: View): Map<string, { events: number; deletions: number }> {
  return view.memo('events and deletions', () => {
    const namespaces = [...groupBy(view.terminating(), eventNamespaceOf)];
    return new Map(
      namespaces.map(([eventNamespace, { length }]) => [
        eventNamespace,
        { events: view.objects.select(Types.event, eventNamespace).length, deletions: length },
      ]),
    );
  });
}

/** Requests the Events that the metadata scan skipped. Returns false until they are listed, or if listing failed. */
export function listEvents(view: View, namespace: string | undefined, fieldSelector?: string): boolean {
  return !view.isOnDemand(Types.event) || !!view.ask({ ask: 'events', namespace, fieldSelector });
}

/** Returns true if so few of a namespace's Events are relevant that a field selector is cheaper than a full list. */
export function hasManyUnrelatedEvents(view: View, namespace: string): boolean {
  return view.memo(`crowded|${namespace}`, () => {
    const { events = view.objects.select(Types.event, namespace).length, deletions = 0 } =
      countsOf(view).get(namespace) ?? {};
    return deletions <= MAX_SELECTED && events > EVENTS_PER_REQUEST * Math.max(deletions, 4);
  });
}

/** Requests the Events of many objects. Uses one cluster-wide list if most of the cluster's Events are needed. */
export function readEventsOfAll(view: View, objects: KubeObject[]): void {
  const namespaces = [...new Set(objects.map(eventNamespaceOf))].filter(
    (eventNamespace) => !hasManyUnrelatedEvents(view, eventNamespace),
  );
  const wanted = namespaces.reduce(
    (sum, eventNamespace) => sum + (countsOf(view).get(eventNamespace)?.events ?? 0),
    0,
  );
  const spare = view.objects.select(Types.event).length - wanted;
  if (
    namespaces.length > MANY_NAMESPACES &&
    spare <= EVENTS_PER_REQUEST * namespaces.length &&
    view.coverage(Types.event) === 'whole'
  ) {
    view.bodies(Types.event);
    view.memo('events asked for', () => new Set()).add('everywhere');
  }
  for (const object of objects) {
    readEventsAbout(view, object);
    if (object.type === Types.namespace) listEvents(view, object.name);
  }
}

export function readEventsAbout(view: View, object: KubeObject): Coverage {
  const eventNamespace = eventNamespaceOf(object);
  if (view.memo('events asked for', () => new Set()).has('everywhere'))
    return view.bodies(Types.event).coverage;
  if (!listEvents(view, eventNamespace)) return 'none';
  // Do not select by a name that would have to be escaped.
  const selects =
    hasManyUnrelatedEvents(view, eventNamespace) &&
    !/[\\,=]/.test(object.name) &&
    view.isSample(`events|${eventNamespace}`, object, MAX_SELECTED);
  return view.bodies(Types.event, eventNamespace, selects ? `involvedObject.name=${object.name}` : undefined)
    .coverage;
}

/** Returns the Events whose involvedObject has the object's name. */
export function eventsNaming(view: View, object: KubeObject): KubeObject[] {
  readEventsAbout(view, object);
  const byName = view.memo(`events about|${eventNamespaceOf(object)}`, () =>
    groupBy(
      view.objects.select(Types.event, eventNamespaceOf(object)),
      ({ body }) => body?.event?.about.name,
    ),
  );
  return byName.get(object.name) ?? [];
}
