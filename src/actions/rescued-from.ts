import { textAt } from '../model/json.ts';
import type { RescueData, Target, WriteContext } from './definition.ts';

/** The annotation on an object that `rescue` recreated. The value is the UID of the original. */
export const RESCUED_FROM = 'stuckctl.io/rescued-from';

export const isReplacementOf = (raw: unknown, { uid }: Pick<Target, 'uid'>): boolean =>
  textAt(raw, 'metadata', 'annotations', RESCUED_FROM) === uid;

export function rescueDataOf({ rescueData }: WriteContext): RescueData {
  if (!rescueData) throw new Error('a rescue action was applied outside a rescue');
  return rescueData;
}
