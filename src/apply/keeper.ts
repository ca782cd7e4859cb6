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

/** Keeps the temporary changes of one run alive for as long as they are needed, and takes them back. */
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

  /** The change is entered before its write, so that one whose reply was lost is taken back too. */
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
      // Whoever may not read the object has not written it, and could not look for it afterwards.
      if (!earlier && error instanceof ApiError && error.status === 403) this.#held.delete(idOf(ref));
      throw error;
    }
  }

  /** What is still to be reverted, in the order in which it would be. */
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

  /** The permit for a temporary change covers its renewal and its end. */
  takeBack(permit: Permit, ref: Addressed): Promise<Result> {
    // A full disk must not leave a grant in place, so this write alone goes ahead without the journal.
    const record = (entry: Json): Promise<void> => this.channel.record(entry).catch(() => undefined);
    return guardedWrite(
      permit,
      { ...this.channel, record },
      ref,
      { step: 'Revert a temporary change.' },
      (raw) => reversal(ref.type, raw, this.channel.run),
    );
  }

  /** Takes back what only served objects that have gone. One that fails is tried again at the end. */
  async release(isGone: (object: KubeObject) => boolean): Promise<void> {
    for (const [id, { permit, ref, serves }] of [...this.#held].reverse()) {
      const result = serves.every(isGone)
        ? await this.takeBack(permit, ref).catch(() => undefined)
        : undefined;
      if (result) this.#held.delete(id);
      if (result && 'reply' in result) this.takenBack.push({ ref });
    }
  }

  /** Newest first, so that a binding goes before its role. */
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
