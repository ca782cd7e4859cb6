import { type Action, definitionOf, isIrreversible, isTemporary } from '../actions/action.ts';
import type { RescueData } from '../actions/definition.ts';
import { effectsOf } from '../actions/effects.ts';
import { ALREADY_DONE, createWrite, type PreparedWrite, WriteRefusedError } from '../actions/patches.ts';
import { honoursDryRun } from '../admission/dry-run.ts';
import { reviewAccess } from '../collect/access.ts';
import { ApiError } from '../kube/api-error.ts';
import { denialsIn } from '../messages/denial.ts';
import { refusalIn } from '../messages/kubernetes.ts';
import { matchesTopic } from '../messages/topics.ts';
import { textAt } from '../model/json.ts';
import type { WriteResult } from '../plan/ledger.ts';
import type { Step } from '../plan/step.ts';
import type { Permit } from '../safety/authorize.ts';
import { dryRunPermit } from '../safety/authorize.ts';
import { distil } from '../snapshot/distil/object.ts';
import { mask } from '../snapshot/mask.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import type { View } from '../snapshot/view.ts';
import { type Addressed, type GuardedWriteResult, guardedWrite } from './guarded-write.ts';
import { checkHandsOff, checkNamespaces } from './hands-off.ts';
import type { TemporaryChangeTracker } from './temporary-change-tracker.ts';

/** A permit, and the scan that it was issued for. */
export interface Pass {
  permit: Permit;
  view: View;
}

export function dryRunPass(view: View, { actions }: Step, run: string): Pass {
  return { view, permit: dryRunPermit(actions.flatMap((action) => effectsOf(view, action, run))) };
}

/** Turns one action into guarded writes. */
export async function perform(
  tracker: TemporaryChangeTracker,
  { permit, view }: Pass,
  step: Step,
  action: Action,
  succession?: RescueData,
): Promise<WriteResult> {
  const { dryRun, reader } = tracker.channel;
  const definition = definitionOf(action);
  if ('delegated' in definition) return { status: 'unchecked', detail: 'Helm has no server-side dry run.' };
  if (dryRun && 'target' in action && !honoursDryRun(view, action.target.type))
    return { status: 'unchecked', detail: 'an aggregated API may ignore the dry run and apply the change' };
  let externalIds: ExternalId[] | undefined;
  let backup: string | undefined;
  const backUp = async (raw: unknown): Promise<string | undefined> => {
    if ('backupOf' in definition && 'target' in action) {
      backup = await tracker.channel.backUp(action, definition.backupOf?.(action, raw));
      return backup;
    }
    // Reverting a recreated namespace deletes it, which cannot be undone once someone has put objects in it.
    const isPermanent =
      isIrreversible(action) || (definition.removes === 'target' && step.risk === 'data-loss');
    if (!isPermanent || !('target' in action)) return undefined;
    if (definition.removes !== 'nothing') externalIds = distil(action.target.type, raw).body?.externalIds;
    return tracker.channel.backUp(action, raw);
  };
  try {
    if (definition.grants && (await reviewAccess(reader, definition.grants(action))).allowed)
      return { status: 'skipped', detail: 'the permission is already granted' };
    const result = await write(tracker, { permit, view }, step, action, backUp, succession);
    if ('skip' in result)
      return {
        status: 'skipped',
        reason: result === ALREADY_DONE ? 'done-already' : undefined,
        detail: result.skip,
      };
    const failure = 'failure' in definition && definition.failure?.(action, result.reply);
    const doubt = 'doubt' in definition ? definition.doubt?.(action, result.reply) : undefined;
    return failure
      ? { status: 'failed', detail: failure }
      : {
          status: dryRun ? 'accepted' : 'done',
          externalIds,
          backup,
          doubt,
          uid: textAt(result.reply, 'metadata', 'uid'),
        };
  } catch (error) {
    if (error instanceof WriteRefusedError) return { status: 'failed', detail: error.message };
    if (!(error instanceof ApiError)) throw error;
    // Only a cluster admin can bind a role that does not exist yet.
    if (dryRun && definition.grants && error.status === 404)
      return { status: 'unchecked', detail: 'the binding cannot be checked until the role exists' };
    const message = mask(error.message.split('\n')[0] ?? '');
    if (error.uncertain && !dryRun) return { status: 'uncertain', detail: message, externalIds };
    if (error.status === 403 && matchesTopic('quota', message))
      return { status: 'failed', reason: 'over-quota', detail: message };
    if (error.status === 404 || refusalIn(message))
      return { status: 'failed', reason: 'gate-closed', detail: message };
    const reason = denialsIn(message).length > 0 ? 'forbidden' : undefined;
    return { status: 'failed', reason, detail: message };
  }
}

async function write(
  tracker: TemporaryChangeTracker,
  { permit, view }: Pass,
  step: Step,
  action: Action,
  backUp: (raw: unknown) => Promise<string | undefined>,
  succession: RescueData | undefined,
): Promise<GuardedWriteResult> {
  const { channel, expiry } = tracker;
  const { summary, risk, reason, loses } = step;
  const definition = definitionOf(action);
  // stuckctl's own temporary changes are always reverted, even on objects that are marked hands-off.
  const exempt = step.origin === 'leftover';
  if (!exempt) await checkNamespaces(channel.reader, action);
  const send = (ref: Addressed, edit: (raw: unknown) => PreparedWrite): Promise<GuardedWriteResult> => {
    const prepare = (raw: unknown): PreparedWrite => {
      const prepared = edit(raw);
      if (!exempt && !('skip' in prepared)) checkHandsOff(view.label(ref), raw);
      return prepared;
    };
    const sendWrite = (): Promise<GuardedWriteResult> =>
      guardedWrite(
        permit,
        channel,
        ref,
        {
          step: summary,
          risk,
          reason,
          loses: isIrreversible(action) ? loses : undefined,
          action,
          stage: step.origin === 'delete' || undefined,
        },
        prepare,
        backUp,
      );
    return isTemporary(action) ? tracker.track(permit, ref, step.chainEnds, sendWrite) : sendWrite();
  };
  const stamp = new Date(channel.serverTime()).toISOString();
  if ('request' in definition && 'target' in action)
    return send(definition.byName ? { ...action.target, uid: undefined } : action.target, (raw) =>
      definition.request(action, raw, { view, risk, stamp, expiry: expiry(), rescueData: succession }),
    );
  let result: GuardedWriteResult = ALREADY_DONE;
  for (const { manifest, ...ref } of 'creates' in definition ? definition.creates(action, channel.run) : []) {
    result = await send(ref, (raw) => (raw ? ALREADY_DONE : createWrite(ref, manifest, expiry())));
    if ('reply' in result && definition.undo === 'delete-at-once' && !channel.dryRun)
      await tracker.revert(permit, ref);
  }
  return result;
}
