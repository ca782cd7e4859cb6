import { mask } from './mask.ts';
import type { ObjectRef } from './question.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

/** stuckctl never writes to an object if it or its namespace has this annotation. The value is the reason. */
export const HANDS_OFF = 'stuckctl.io/hands-off';

const LONGEST_REASON = 200;

/** Returns the refusal message for the object `name`, whose hands-off annotation has `value`. */
export function handsOffReason(name: string, value: string): string {
  const reason = value ? ` ("${mask(value).slice(0, LONGEST_REASON)}")` : '';
  return `${name} is marked ${HANDS_OFF}${reason}. Make the change yourself, or have the annotation removed.`;
}

/** Returns the refusal message if the object or its namespace is hands-off. Any value counts, even "false" or "". */
export function whyHandsOff(view: View, ref: ObjectRef): string | undefined {
  const refs = ref.namespace ? [ref, { type: Types.namespace, name: ref.namespace }] : [ref];
  for (const each of refs) {
    const value = view.objects.get(each)?.annotations?.[HANDS_OFF];
    if (value !== undefined) return handsOffReason(view.label(each), value);
  }
  return undefined;
}

export function hasHandsOff(view: View): boolean {
  return view.memo(
    'any hands-off',
    () =>
      view.objects.select(undefined, undefined, ({ annotations }) => annotations?.[HANDS_OFF] !== undefined)
        .length > 0,
  );
}
