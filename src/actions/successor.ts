import { textAt } from '../model/json.ts';
import type { Occasion, Succession, Target } from './definition.ts';

/** The annotation on an object that `rescue` recreated. The value is the UID of the original. */
export const RESCUED_FROM = 'stuckctl.io/rescued-from';

export const succeeds = (raw: unknown, { uid }: Pick<Target, 'uid'>): boolean =>
  textAt(raw, 'metadata', 'annotations', RESCUED_FROM) === uid;

export function successionOf({ succession }: Occasion): Succession {
  if (!succession) throw new Error('a rescue action was applied outside a rescue');
  return succession;
}
