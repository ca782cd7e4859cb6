import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { Coverage, View } from './view.ts';

// Events are often most of a cluster's objects, so the way to read them depends on how many there are.

/** Past this many namespaces, one list of all events may be cheaper than a list for each. */
const MANY_NAMESPACES = 6;
/** One request costs about as much as listing this many events. */
const EVENTS_A_REQUEST = 50;
const MOST_SELECTED = 50;

/** Returns the namespace of an object's Events. Events about cluster-scoped objects are in `default`. */
const homeOf = ({ namespace }: KubeObject): string => namespace ?? 'default';

function countsOf(view: View): Map<string, { events: number; deletions: number }> {
  return view.memo('events and deletions', () => {
    const homes = [...groupBy(view.terminating(), homeOf)];
    return new Map(
      homes.map(([home, { length }]) => [
        home,
        { events: view.objects.select(Types.event, home).length, deletions: length },
      ]),
    );
  });
}

/** Requests the Events that the metadata scan skipped. Returns false until they are listed, or if listing failed. */
export function listEvents(view: View, namespace: string | undefined, fieldSelector?: string): boolean {
  return !view.isOnDemand(Types.event) || !!view.ask({ ask: 'events', namespace, fieldSelector });
}

/** Returns true if so few of a namespace's Events are relevant that a field selector is cheaper than a full list. */
export function isCrowded(view: View, namespace: string): boolean {
  return view.memo(`crowded|${namespace}`, () => {
    const { events = view.objects.select(Types.event, namespace).length, deletions = 0 } =
      countsOf(view).get(namespace) ?? {};
    return deletions <= MOST_SELECTED && events > EVENTS_A_REQUEST * Math.max(deletions, 4);
  });
}

/** Requests the Events of many objects. Uses one cluster-wide list if most of the cluster's Events are needed. */
export function readEventsOfAll(view: View, objects: KubeObject[]): void {
  const homes = [...new Set(objects.map(homeOf))].filter((home) => !isCrowded(view, home));
  const wanted = homes.reduce((sum, home) => sum + (countsOf(view).get(home)?.events ?? 0), 0);
  const spare = view.objects.select(Types.event).length - wanted;
  if (
    homes.length > MANY_NAMESPACES &&
    spare <= EVENTS_A_REQUEST * homes.length &&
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
  const home = homeOf(object);
  if (view.memo('events asked for', () => new Set()).has('everywhere'))
    return view.bodies(Types.event).coverage;
  if (!listEvents(view, home)) return 'none';
  // Do not select by a name that would have to be escaped.
  const selects =
    isCrowded(view, home) &&
    !/[\\,=]/.test(object.name) &&
    view.isSample(`events|${home}`, object, MOST_SELECTED);
  return view.bodies(Types.event, home, selects ? `involvedObject.name=${object.name}` : undefined).coverage;
}

/** Returns the Events whose involvedObject has the object's name. */
export function eventsNaming(view: View, object: KubeObject): KubeObject[] {
  readEventsAbout(view, object);
  const byName = view.memo(`events about|${homeOf(object)}`, () =>
    groupBy(view.objects.select(Types.event, homeOf(object)), ({ body }) => body?.event?.about.name),
  );
  return byName.get(object.name) ?? [];
}
