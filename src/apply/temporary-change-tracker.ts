import { revertWrite } from '../actions/action.ts';
import { type Expiry, renewWrite } from '../actions/patches.ts';
import { ApiError } from '../kube/api-error.ts';
import { messageOf } from '../model/errors.ts';
import type { Json } from '../model/json.ts';
import { EXPIRY_MS } from '../plan/unblocking.ts';
import type { Permit } from '../safety/authorize.ts';
import { mask } from '../snapshot/mask.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { type Addressed, type Channel, type GuardedWriteResult, guardedWrite } from './guarded-write.ts';

const RENEW_INTERVAL_MS = 18_000;

/** Renews the temporary changes of one run for as long as they are needed, and then reverts them. */
export class TemporaryChangeTracker {
  readonly reverted: { ref: ObjectRef; failure?: string }[] = [];
  readonly channel: Channel;
  readonly #pending = new Map<string, { permit: Permit; ref: Addressed; serves: readonly KubeObject[] }>();
  #stopRenewing: (() => void) | undefined;
  #renewing: Promise<unknown> = Promise.resolve();

  constructor(channel: Channel) {
    this.channel = channel;
  }

  readonly expiry = (): Expiry => ({
    run: this.channel.run,
    expiresAt: new Date(this.channel.serverTime() + EXPIRY_MS).toISOString(),
  });

  /** Makes a temporary change. It is recorded before the write, so that it is reverted even if the reply is lost. */
  async track(
    permit: Permit,
    ref: Addressed,
    serves: readonly KubeObject[],
    write: () => Promise<GuardedWriteResult>,
  ): Promise<GuardedWriteResult> {
    if (this.channel.dryRun) return write();
    const earlier = this.#pending.get(idOf(ref));
    this.#pending.set(idOf(ref), { permit, ref, serves: serves.concat(earlier?.serves ?? []) });
    this.#stopRenewing ??= this.channel.clock.every(RENEW_INTERVAL_MS, () => this.#renew());
    try {
      return await write();
    } catch (error) {
      // After a 403 nothing was written, and the user may be unable to read the object to revert it.
      if (!earlier && error instanceof ApiError && error.status === 403) this.#pending.delete(idOf(ref));
      throw error;
    }
  }

  /** The changes that are not reverted yet, in the order in which they would be reverted. */
  get pending(): ObjectRef[] {
    return [...this.#pending.values()].reverse().map(({ ref }) => ref);
  }

  #renew(): void {
    const expiry = this.expiry();
    const journalFields = { step: 'Renew a temporary change.' };
    this.#renewing = Promise.allSettled(
      [...this.#pending.values()].map(({ permit, ref }) =>
        guardedWrite(permit, this.channel, ref, journalFields, (raw) => renewWrite(raw, expiry)),
      ),
    );
  }

  /** Reverts one change. The permit for a temporary change also covers renewing and reverting it. */
  revert(permit: Permit, ref: Addressed): Promise<GuardedWriteResult> {
    // A full disk must not leave a grant in place, so this is the only write that proceeds if journaling fails.
    const record = (entry: Json): Promise<void> => this.channel.record(entry).catch(() => undefined);
    return guardedWrite(
      permit,
      { ...this.channel, record },
      ref,
      { step: 'Revert a temporary change.' },
      (raw) => revertWrite(ref.type, raw, this.channel.run),
    );
  }

  /** Reverts the changes that only served objects that are now deleted. A failed revert is retried at the end. */
  async revertUnneeded(isGone: (object: KubeObject) => boolean): Promise<void> {
    for (const [id, { permit, ref, serves }] of [...this.#pending].reverse()) {
      const result = serves.every(isGone) ? await this.revert(permit, ref).catch(() => undefined) : undefined;
      if (result) this.#pending.delete(id);
      if (result && 'reply' in result) this.reverted.push({ ref });
    }
  }

  /** Reverts all changes, newest first, so that a binding is deleted before its role. */
  async revertAll(): Promise<void> {
    this.#stopRenewing?.();
    await this.#renewing;
    for (const { permit, ref } of [...this.#pending.values()].reverse()) {
      try {
        if ('reply' in (await this.revert(permit, ref))) this.reverted.push({ ref });
      } catch (error) {
        this.reverted.push({ ref, failure: mask(messageOf(error)) });
      }
      this.#pending.delete(idOf(ref));
    }
  }
}
