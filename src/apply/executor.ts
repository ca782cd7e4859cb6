import { type Action, definitionOf, isIrreversible, isTemporary } from '../actions/action.ts';
import type { Succession } from '../actions/definition.ts';
import { ALREADY, creation, type Prepared, Refused } from '../actions/patches.ts';
import { effectsOf } from '../actions/reach.ts';
import { honoursDryRun } from '../admission/dry-run.ts';
import { reviewAccess } from '../collect/access.ts';
import { ApiError } from '../kube/api-error.ts';
import { denialsIn } from '../messages/denial.ts';
import { refusalIn } from '../messages/kubernetes.ts';
import { speaksOf } from '../messages/topics.ts';
import { textAt } from '../model/json.ts';
import type { WriteResult } from '../plan/ledger.ts';
import type { Step } from '../plan/step.ts';
import type { Permit } from '../safety/authorize.ts';
import { dryRunPermit } from '../safety/authorize.ts';
import { distil } from '../snapshot/distil/object.ts';
import { mask } from '../snapshot/mask.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import type { View } from '../snapshot/view.ts';
import { type Addressed, guardedWrite, type Result } from './guarded-write.ts';
import { checkHandsOff, checkNamespaces } from './hands-off.ts';
import type { Keeper } from './keeper.ts';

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
  keeper: Keeper,
  { permit, view }: Pass,
  step: Step,
  action: Action,
  succession?: Succession,
): Promise<WriteResult> {
  const { dryRun, reader } = keeper.channel;
  const definition = definitionOf(action);
  if ('delegated' in definition) return { status: 'unchecked', detail: 'Helm has no server-side dry run.' };
  if (dryRun && 'target' in action && !honoursDryRun(view, action.target.type))
    return { status: 'unchecked', detail: 'an aggregated API may ignore the dry run and apply the change' };
  let externalIds: ExternalId[] | undefined;
  let backup: string | undefined;
  const backUp = async (raw: unknown): Promise<string | undefined> => {
    if ('backupOf' in definition && 'target' in action) {
      backup = await keeper.channel.backUp(action, definition.backupOf?.(action, raw));
      return backup;
    }
    // Reverting a recreated namespace deletes it, which cannot be undone once someone has put objects in it.
    const forGood = isIrreversible(action) || (definition.removes === 'target' && step.risk === 'data-loss');
    if (!forGood || !('target' in action)) return undefined;
    if (definition.removes !== 'nothing') externalIds = distil(action.target.type, raw).body?.externalIds;
    return keeper.channel.backUp(action, raw);
  };
  try {
    if (definition.grants && (await reviewAccess(reader, definition.grants(action))).allowed)
      return { status: 'skipped', detail: 'the permission is already granted' };
    const result = await write(keeper, { permit, view }, step, action, backUp, succession);
    if ('skip' in result)
      return {
        status: 'skipped',
        reason: result === ALREADY ? 'done-already' : undefined,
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
    if (error instanceof Refused) return { status: 'failed', detail: error.message };
    if (!(error instanceof ApiError)) throw error;
    // Only a cluster admin can bind a role that does not exist yet.
    if (dryRun && definition.grants && error.status === 404)
      return { status: 'unchecked', detail: 'the binding cannot be checked until the role exists' };
    const message = mask(error.message.split('\n')[0] ?? '');
    if (error.uncertain && !dryRun) return { status: 'uncertain', detail: message, externalIds };
    if (error.status === 403 && speaksOf('quota', message))
      return { status: 'failed', reason: 'over-quota', detail: message };
    if (error.status === 404 || refusalIn(message))
      return { status: 'failed', reason: 'gate-closed', detail: message };
    const reason = denialsIn(message).length > 0 ? 'forbidden' : undefined;
    return { status: 'failed', reason, detail: message };
  }
}

async function write(
  keeper: Keeper,
  { permit, view }: Pass,
  step: Step,
  action: Action,
  backUp: (raw: unknown) => Promise<string | undefined>,
  succession: Succession | undefined,
): Promise<Result> {
  const { channel, tenure } = keeper;
  const { summary, risk, reason, loses } = step;
  const definition = definitionOf(action);
  // stuckctl's own temporary changes are always reverted, even on objects that are marked hands-off.
  const exempt = step.origin === 'leftover';
  if (!exempt) await checkNamespaces(channel.reader, action);
  const send = (ref: Addressed, edit: (raw: unknown) => Prepared): Promise<Result> => {
    const prepare = (raw: unknown): Prepared => {
      const prepared = edit(raw);
      if (!exempt && !('skip' in prepared)) checkHandsOff(view.label(ref), raw);
      return prepared;
    };
    const go = (): Promise<Result> =>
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
    return isTemporary(action) ? keeper.hold(permit, ref, step.holders, go) : go();
  };
  const stamp = new Date(channel.serverTime()).toISOString();
  if ('request' in definition && 'target' in action)
    return send(definition.byName ? { ...action.target, uid: undefined } : action.target, (raw) =>
      definition.request(action, raw, { view, risk, stamp, tenure: tenure(), succession }),
    );
  let result: Result = ALREADY;
  for (const { manifest, ...ref } of 'creates' in definition ? definition.creates(action, channel.run) : []) {
    result = await send(ref, (raw) => (raw ? ALREADY : creation(ref, manifest, tenure())));
    if ('reply' in result && definition.undo === 'delete-at-once' && !channel.dryRun)
      await keeper.takeBack(permit, ref);
  }
  return result;
}
