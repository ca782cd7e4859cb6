import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { Coverage, View } from './view.ts';

// Events are most of many a cluster's objects, so their number decides how few requests read how little of them.

/** Past this many namespaces, one list of all events may be cheaper than a list for each. */
const MANY_NAMESPACES = 6;
/** A request costs about what this many events do. */
const EVENTS_A_REQUEST = 50;
const MOST_SELECTED = 50;

/** Events about cluster-scoped objects land in `default`. */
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

/** False while the Events that the census left out have yet to be listed, or if that failed. */
export function listEvents(view: View, namespace: string | undefined, fieldSelector?: string): boolean {
  return !view.isOnDemand(Types.event) || !!view.ask({ ask: 'events', namespace, fieldSelector });
}

/** So few of its events can be of use that the server had better pick them out. */
export function isCrowded(view: View, namespace: string): boolean {
  return view.memo(`crowded|${namespace}`, () => {
    const { events = view.objects.select(Types.event, namespace).length, deletions = 0 } =
      countsOf(view).get(namespace) ?? {};
    return deletions <= MOST_SELECTED && events > EVENTS_A_REQUEST * Math.max(deletions, 4);
  });
}

/** Asks for the events of many objects at once, where those make up most of the cluster's. */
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
  // These characters would have to be escaped in a selector.
  const selects =
    isCrowded(view, home) &&
    !/[\\,=]/.test(object.name) &&
    view.isSample(`events|${home}`, object, MOST_SELECTED);
  return view.bodies(Types.event, home, selects ? `involvedObject.name=${object.name}` : undefined).coverage;
}

/** The events that bear its name. */
export function eventsNaming(view: View, object: KubeObject): KubeObject[] {
  readEventsAbout(view, object);
  const byName = view.memo(`events about|${homeOf(object)}`, () =>
    groupBy(view.objects.select(Types.event, homeOf(object)), ({ body }) => body?.event?.about.name),
  );
  return byName.get(object.name) ?? [];
}
