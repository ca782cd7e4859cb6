import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Link, linksFrom, linksTo } from './links.ts';
import { isContainerOrOwner } from './references.ts';
import type { Wait } from './wait.ts';

/**
 * Returns the terminating objects that an operator may be waiting for, most certain first. The API does not record
 * such waits. Spec references come last, because they can point either way: to a child, or to a configuration that
 * outlives its users.
 */
export function guessedWaits(view: View, object: KubeObject): Wait[][] {
  const mayBlock = (other: KubeObject): boolean =>
    !!other.deletionTimestamp && !isContainerOrOwner(other, object);
  const inward = linksTo(view, object).filter(({ from, by }) =>
    by === 'owner' ? from.deletionTimestamp : mayBlock(from),
  );
  const outward = linksFrom(view, object).filter(({ to }) => mayBlock(to));
  const referenced = (section: string): Wait[] =>
    outward
      .filter(({ path }) => path.startsWith(section))
      .map(({ to, path }) => ({ on: to, type: 'refers-to', via: path }));
  const isUse = ({ by, path }: Link): boolean => by === 'field' && path.startsWith('spec');
  return [
    inward
      .filter(({ by }) => by === 'owner' || by === 'mark')
      .map(({ from, path }) => ({ on: from, type: 'owns', via: path || 'an owner reference' })),
    referenced('status'),
    referenced('spec'),
    inward.filter(isUse).map(({ from, path }) => ({ on: from, type: 'used-by', via: `its ${path}` })),
  ];
}
