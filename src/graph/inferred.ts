import { groupBy } from '../model/group-by.ts';
import { WITHHELD } from '../snapshot/distil/annotations.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { dependentsOf } from './dependents.ts';
import { namesakesAmong } from './namesakes.ts';
import { isAbove, referrersAmong, refersTo } from './references.ts';
import type { Wait } from './wait.ts';

// An operator's own wait has no API edge, so it is inferred from one terminating object naming another.

function referenced(view: View, object: KubeObject, section: string): Wait[] {
  const terminating = view.memo('terminating namesakes', () =>
    namesakesAmong(view.terminating(), (each) => each),
  );
  return (object.body?.references ?? [])
    .filter(({ path }) => path.startsWith(section))
    .flatMap((reference) =>
      terminating({ name: reference.name, namespace: reference.namespace ?? object.namespace })
        .filter((other) => !isAbove(other, object) && refersTo(view, object, reference, other))
        .map((on): Wait => ({ on, type: 'refers-to', via: reference.path })),
    );
}

/** Annotations stand in for owner references where those cannot cross a namespace. */
function annotatedOwners(object: KubeObject): { name: string; via: string; value: string }[] {
  return [...Object.entries(object.annotations ?? {}), ...Object.entries(object.labels ?? {})]
    .filter(([key]) => /owner|primary-resource$|tracking-id$|toolkit\.fluxcd\.io\/name$/i.test(key))
    .map(([via, value]) => ({ name: (value.split(':')[0] ?? '').split('/').at(-1) ?? '', via, value }));
}

/** An `owner` is often a team. Unless the key says that it is an object, the namespace has to be named beside it. */
function pointsInto(
  { from, via, value }: { from: KubeObject; via: string; value: string },
  namespace: string | undefined,
): boolean {
  if (!namespace || value.includes(':')) return true;
  if (value.includes('/')) return value.includes(namespace);
  const beside = from.labels?.[via.replace(/name$/, 'namespace')];
  if (via.endsWith('name') && beside) return beside === namespace;
  return (
    /(owner[-._]?(name|ref|reference)s?|primary-resource)$/i.test(via) ||
    (from.namespace ?? namespace) === namespace ||
    Object.entries({ ...from.labels, ...from.annotations }).some(
      ([key, named]) => named === namespace || (named === WITHHELD && /(namespace|\bns)$/i.test(key)),
    )
  );
}

function referrers(view: View, object: KubeObject): { owned: Wait[]; users: Wait[] } {
  const index = view.memo('referrers', () => {
    const all = view.terminating();
    return {
      usersOf: referrersAmong(view, all),
      byAnnotation: groupBy(
        all.flatMap((from) => annotatedOwners(from).map((owner) => ({ from, ...owner }))),
        ({ name }) => name,
      ),
    };
  });
  const owned = (index.byAnnotation.get(object.name) ?? [])
    .filter((owned) => !isAbove(owned.from, object) && pointsInto(owned, object.namespace))
    .map(({ from, via }): Wait => ({ on: from, type: 'owns', via }));
  const users = index
    .usersOf(object)
    .filter(({ from, reference }) => reference.path.startsWith('spec') && !isAbove(from, object))
    .map(({ from, reference }): Wait => ({ on: from, type: 'used-by', via: `its ${reference.path}` }));
  return { owned, users };
}

/**
 * The terminating objects that it may be waiting for, from the surest sign to the least. A reference in a
 * spec can point either way (to a child, or to a configuration that outlives its users), so it comes last.
 */
export function guessedWaits(view: View, object: KubeObject): Wait[][] {
  const { owned, users } = referrers(view, object);
  const dependents = dependentsOf(view, object)
    .filter((dependent) => dependent.deletionTimestamp && dependent !== object)
    .map((on): Wait => ({ on, type: 'owns', via: 'an owner reference' }));
  return [
    [...dependents, ...owned],
    referenced(view, object, 'status'),
    referenced(view, object, 'spec'),
    users,
  ];
}
