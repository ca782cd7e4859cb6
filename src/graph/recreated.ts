import { blocks } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { dependentsOf, vanishedDependentsOf } from './dependents.ts';

/** Creation times have a resolution of one second. */
const CLEARLY_AFTER = 2000;

const RECENT_MS = 120_000;

/** Returns the blocking dependents created after the owner's deletion, newest first, if the latest is recent. */
export function recreatedDependentsOf(view: View, owner: KubeObject): KubeObject[] {
  const late = [...dependentsOf(view, owner), ...vanishedDependentsOf(view, owner)]
    .filter(
      (dependent) =>
        blocks(dependent, owner) &&
        view.since(owner.deletionTimestamp) - view.since(dependent.createdAt) >= CLEARLY_AFTER,
    )
    .sort((a, b) => view.since(a.createdAt) - view.since(b.createdAt));
  return view.since(late[0]?.createdAt) <= RECENT_MS ? late : [];
}
