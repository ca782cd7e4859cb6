import { mask } from './mask.ts';
import type { ObjectRef } from './question.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

/** On an object or its namespace, with a reason as its value: stuckctl never writes to it. */
export const HANDS_OFF = 'stuckctl.io/hands-off';

const LONGEST_REASON = 200;

/** The refusal, with the way forward, for the object `name` that bears the annotation with `value`. */
export function handsOffReason(name: string, value: string): string {
  const reason = value ? ` ("${mask(value).slice(0, LONGEST_REASON)}")` : '';
  return `${name} is marked ${HANDS_OFF}${reason}, so make the change yourself, or have the annotation removed.`;
}

/** Whatever the value says, even "false" or nothing, the annotation counts. */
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
