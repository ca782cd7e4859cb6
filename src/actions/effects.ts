import { objectOfAccess } from '../rbac/review.ts';
import type { Effect } from '../safety/effect.ts';
import { whyHandsOff } from '../snapshot/hands-off.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { View } from '../snapshot/view.ts';
import { type Action, definitionOf } from './action.ts';

/** Returns the objects that an action writes to or creates. `run` only affects the names of created objects. */
export function writtenBy(action: Action, run = 'RUN'): ObjectRef[] {
  const definition = definitionOf(action);
  if ('creates' in definition) return definition.creates(action, run);
  return 'target' in action ? [action.target] : [];
}

/** Returns the objects that a grant gives a controller access to: one object, or all in a namespace. */
export function grantedBy(action: Action): ObjectRef[] {
  const { grants } = definitionOf(action);
  return grants ? [objectOfAccess(grants(action))] : [];
}

export function effectsOf(view: View, action: Action, run?: string): Effect[] {
  const declared = definitionOf(action).effects(action, view);
  const changes = declared.some((effect) => 'changes' in effect) ? [] : writtenBy(action, run);
  return [...changes.map((ref) => ({ changes: ref })), ...declared];
}

/** Returns the reason why `stuckctl.io/hands-off` forbids the write itself, regardless of its footprint. */
export function whyWriteForbidden(view: View, action: Action): string | undefined {
  return [...writtenBy(action), ...grantedBy(action)].map((ref) => whyHandsOff(view, ref)).find(Boolean);
}
