import type { Question } from '../snapshot/question.ts';
import type { Coverage, View } from '../snapshot/view.ts';

/** The maximum number of items that a thorough search examines in any one list. */
export const MAX_SEARCHED = 200;

/** Returns false for a dump, or a snapshot older than this question. Neither can lead to a write. */
export function couldAsk({ snapshot }: View, ask: Question['ask']): boolean {
  return snapshot.source.type !== 'dump' && snapshot.answers[ask] !== undefined;
}

/**
 * Records what a controller search did not read. A sample can explain a deletion but never justifies removing a
 * finalizer, so any sampling that could hide a controller must go through this class.
 */
export class Search {
  readonly thorough: boolean;
  /** The lists that were truncated. */
  readonly skipped = new Set<string>();
  /** The sources that were requested but were forbidden or did not answer. */
  readonly unread = new Set<string>();

  constructor(thorough: boolean) {
    this.thorough = thorough;
  }

  /** Returns the first `few` items, or up to `MAX_SEARCHED` in a thorough search. */
  take<T>(what: string, items: T[], few: number): T[] {
    const most = this.thorough ? Math.max(few, MAX_SEARCHED) : few;
    if (items.length > most) this.skipped.add(what);
    return items.slice(0, most);
  }

  need(what: string, read: Coverage | boolean): void {
    if (read !== true && read !== 'whole') this.unread.add(what);
  }
}
