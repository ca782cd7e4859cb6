import type { Command } from '../model/command.ts';
import { at } from '../model/json.ts';
import { CREATED_TYPES, MARKER_PREFIX } from '../snapshot/marker.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { losslessVersionOf } from '../snapshot/stored-version.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { label } from '../text/phrases.ts';
import type { CreateDefinition, DelegatedDefinition, EditDefinition, Target } from './definition.ts';
import { attach } from './kinds/attach.ts';
import { bypassWebhook } from './kinds/bypass-webhook.ts';
import { copy } from './kinds/copy.ts';
import { deleteObject } from './kinds/delete.ts';
import { detach } from './kinds/detach.ts';
import { grant } from './kinds/grant.ts';
import { removeAllFinalizers } from './kinds/let-go.ts';
import { lift } from './kinds/lift.ts';
import { recreate } from './kinds/recreate.ts';
import { recreateNamespace } from './kinds/recreate-namespace.ts';
import { releaseOwner } from './kinds/release-owner.ts';
import { removeFinalizer } from './kinds/remove-finalizer.ts';
import { repoint } from './kinds/repoint.ts';
import { reserve } from './kinds/reserve.ts';
import { restart } from './kinds/restart.ts';
import { restore } from './kinds/restore.ts';
import { retain } from './kinds/retain.ts';
import { scale } from './kinds/scale.ts';
import { revertTemporaryChange } from './kinds/take-back.ts';
import { uninstall } from './kinds/uninstall.ts';
import { unserve } from './kinds/unserve.ts';
import { wakeUp } from './kinds/wake.ts';
import {
  ALREADY_DONE,
  deleteWrite,
  markerIn,
  type PreparedWrite,
  patch,
  pointer,
  testResourceVersion,
} from './patches.ts';

const ACTIONS = {
  'take-back': revertTemporaryChange(revertWrite),
  retain,
  'recreate-namespace': recreateNamespace,
  'bypass-webhook': bypassWebhook,
  unserve,
  grant,
  scale,
  restart,
  lift,
  'release-owner': releaseOwner,
  delete: deleteObject,
  'remove-finalizer': removeFinalizer,
  wake: wakeUp,
  uninstall,
  // Only `rescue` plans the actions below.
  copy,
  detach,
  reserve,
  'let-go': removeAllFinalizers,
  recreate,
  attach,
  restore,
  repoint,
};

type Kind = keyof typeof ACTIONS;
export type ActionOf<K extends Kind> = { do: K } & Parameters<(typeof ACTIONS)[K]['command']>[0];
/** A change that stuckctl can make. An `index` field is only for the printed command: a write looks it up again. */
export type Action = { [K in Kind]: ActionOf<K> }[Kind];

export function definitionOf(
  action: Action,
): EditDefinition<unknown, Action> | CreateDefinition<Action> | DelegatedDefinition<Action> {
  // The compiler cannot see that `do` selects the definition for this kind of action.
  return ACTIONS[action.do] as never;
}

export function targetOf(view: View, object: KubeObject): Target {
  const type = view.type(object.type);
  const version = losslessVersionOf(view, object.type);
  return {
    type: object.type,
    namespace: object.namespace,
    name: object.name,
    kind: type?.kind ?? splitTypeKey(object.type).resource,
    version,
    uid: object.uid,
    pinned: type && (type.conversionFailure || type.version !== version) ? true : undefined,
  };
}

/** Returns a key shared by actions that make the same change, so that none is planned, confirmed or applied twice. */
export function actionKey(action: Action): string {
  const target = 'target' in action ? `${idOf(action.target)}|${action.target.uid}` : '';
  return `${action.do}|${target}|${JSON.stringify(definitionOf(action).identity.map((field) => action[field]))}`;
}

export function describeAction(action: Action): string {
  return `${'target' in action ? `${label(action.target)}: ` : ''}${definitionOf(action).describe(action)}`;
}

export const commandFor = (action: Action): Command => definitionOf(action).command(action);
export const isIrreversible = (action: Action): boolean => definitionOf(action).undo === 'impossible';
export const isTemporary = (action: Action): boolean =>
  !isIrreversible(action) && definitionOf(action).undo !== 'by-hand';
export const isFollowUp = (action: Action): boolean => definitionOf(action).use === 'follow-up';

/** Returns the write that reverts all of a run's temporary changes to one object. */
export function revertWrite(type: string, raw: unknown, run: string): PreparedWrite {
  const marker = markerIn(raw, run);
  if (!marker) return ALREADY_DONE;
  if (CREATED_TYPES.includes(type))
    return at(raw, 'metadata', 'deletionTimestamp') ? ALREADY_DONE : deleteWrite(raw);
  return patch(raw, [
    testResourceVersion(raw),
    ...Object.values(ACTIONS).flatMap(({ undo }) =>
      typeof undo === 'function' ? undo(raw, marker, run) : [],
    ),
    { op: 'remove', path: pointer('metadata', 'annotations', MARKER_PREFIX + run) },
  ]);
}
