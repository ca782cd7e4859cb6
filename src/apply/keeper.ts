import { reversal } from '../actions/action.ts';
import { renewal, type Tenure } from '../actions/patches.ts';
import { ApiError } from '../kube/api-error.ts';
import { messageOf } from '../model/errors.ts';
import type { Json } from '../model/json.ts';
import { EXPIRY } from '../plan/unblocking.ts';
import type { Permit } from '../safety/authorize.ts';
import { mask } from '../snapshot/mask.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { type Addressed, type Channel, guardedWrite, type Result } from './guarded-write.ts';

const RENEW_EVERY = 18_000;

/** Renews the temporary changes of one run for as long as they are needed, and then reverts them. */
export class Keeper {
  readonly takenBack: { ref: ObjectRef; failure?: string }[] = [];
  readonly channel: Channel;
  readonly #held = new Map<string, { permit: Permit; ref: Addressed; serves: readonly KubeObject[] }>();
  #stopRenewing: (() => void) | undefined;
  #renewing: Promise<unknown> = Promise.resolve();

  constructor(channel: Channel) {
    this.channel = channel;
  }

  readonly tenure = (): Tenure => ({
    run: this.channel.run,
    expiresAt: new Date(this.channel.serverTime() + EXPIRY).toISOString(),
  });

  /** Makes a temporary change. It is recorded before the write, so that it is reverted even if the reply is lost. */
  async hold(
    permit: Permit,
    ref: Addressed,
    serves: readonly KubeObject[],
    write: () => Promise<Result>,
  ): Promise<Result> {
    if (this.channel.dryRun) return write();
    const earlier = this.#held.get(idOf(ref));
    this.#held.set(idOf(ref), { permit, ref, serves: serves.concat(earlier?.serves ?? []) });
    this.#stopRenewing ??= this.channel.clock.every(RENEW_EVERY, () => this.#renew());
    try {
      return await write();
    } catch (error) {
      // After a 403 nothing was written, and the user may be unable to read the object to revert it.
      if (!earlier && error instanceof ApiError && error.status === 403) this.#held.delete(idOf(ref));
      throw error;
    }
  }

  /** The changes that are not reverted yet, in the order in which they would be reverted. */
  get held(): ObjectRef[] {
    return [...this.#held.values()].reverse().map(({ ref }) => ref);
  }

  #renew(): void {
    const tenure = this.tenure();
    const about = { step: 'Renew a temporary change.' };
    this.#renewing = Promise.allSettled(
      [...this.#held.values()].map(({ permit, ref }) =>
        guardedWrite(permit, this.channel, ref, about, (raw) => renewal(raw, tenure)),
      ),
    );
  }

  /** Reverts one change. The permit for a temporary change also covers renewing and reverting it. */
  takeBack(permit: Permit, ref: Addressed): Promise<Result> {
    // A full disk must not leave a grant in place, so this is the only write that proceeds if journaling fails.
    const record = (entry: Json): Promise<void> => this.channel.record(entry).catch(() => undefined);
    return guardedWrite(
      permit,
      { ...this.channel, record },
      ref,
      { step: 'Revert a temporary change.' },
      (raw) => reversal(ref.type, raw, this.channel.run),
    );
  }

  /** Reverts the changes that only served objects that are now deleted. A failed revert is retried at the end. */
  async release(isGone: (object: KubeObject) => boolean): Promise<void> {
    for (const [id, { permit, ref, serves }] of [...this.#held].reverse()) {
      const result = serves.every(isGone)
        ? await this.takeBack(permit, ref).catch(() => undefined)
        : undefined;
      if (result) this.#held.delete(id);
      if (result && 'reply' in result) this.takenBack.push({ ref });
    }
  }

  /** Reverts all changes, newest first, so that a binding is deleted before its role. */
  async releaseAll(): Promise<void> {
    this.#stopRenewing?.();
    await this.#renewing;
    for (const { permit, ref } of [...this.#held.values()].reverse()) {
      try {
        if ('reply' in (await this.takeBack(permit, ref))) this.takenBack.push({ ref });
      } catch (error) {
        this.takenBack.push({ ref, failure: mask(messageOf(error)) });
      }
      this.#held.delete(idOf(ref));
    }
  }
}
