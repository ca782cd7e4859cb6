import type { Question } from '../snapshot/question.ts';
import type { Coverage, View } from '../snapshot/view.ts';

/** The most of any one list that a thorough search follows up. */
export const MOST = 200;

/** A dump, or a snapshot from before a question existed, is judged by what it holds. Neither leads to a write. */
export function couldAsk({ snapshot }: View, ask: Question['ask']): boolean {
  return snapshot.source.type !== 'dump' && snapshot.answers[ask] !== undefined;
}

/**
 * What one search for a controller left unread. Samples are enough to explain a deletion and never to permit a
 * removal, so every sample that could hide a controller is taken here, where the verdict can see it.
 */
export class Search {
  readonly thorough: boolean;
  /** The lists that were cut short. */
  readonly skipped = new Set<string>();
  /** What was asked for, and refused or not answered. */
  readonly unread = new Set<string>();

  constructor(thorough: boolean) {
    this.thorough = thorough;
  }

  /** The first `few`, or in a thorough search all, up to `MOST`. */
  take<T>(what: string, items: T[], few: number): T[] {
    const most = this.thorough ? Math.max(few, MOST) : few;
    if (items.length > most) this.skipped.add(what);
    return items.slice(0, most);
  }

  need(what: string, read: Coverage | boolean): void {
    if (read !== true && read !== 'whole') this.unread.add(what);
  }
}
