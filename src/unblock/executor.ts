import { honoursDryRun } from '../admission/dry-run.ts';
import { intentsOn } from '../causes/intent.ts';
import { reviewAccess } from '../collect/access.ts';
import { messageOf } from '../errors.ts';
import { ApiError } from '../kube/api-error.ts';
import type { Action, ActionOf } from '../remedies/action.ts';
import { distil } from '../snapshot/distil/object.ts';
import { textsAt } from '../snapshot/json.ts';
import { mask } from '../snapshot/mask.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { Place } from '../snapshot/question.ts';
import type { View } from '../snapshot/view.ts';
import { ALREADY, type Prepared, prepareEdit } from './edits.ts';
import { type Channel, guardedWrite, type Result } from './guarded-write.ts';
import type { Step } from './step.ts';
import {
  type Creation,
  grantObjects,
  type Lease,
  namespaceObject,
  prepareBypass,
  prepareRenewal,
  prepareTakeBack,
  prepareUnserve,
} from './temporary.ts';

export interface Verdict {
  status: 'done' | 'skipped' | 'failed' | 'unchecked';
  detail?: string;
}

/** Short, so that another machine soon knows a dead run for dead. A live run renews well in time. */
export const EXPIRY = 45_000;
const RENEW_EVERY = 18_000;

/** Makes the changes of one run, keeps its temporary ones alive, and takes those back. */
export class Executor {
  readonly run: string;
  readonly #channel: Channel;
  readonly #now: () => number;
  /** Entered before the write, so that one whose reply was lost is taken back too. */
  readonly #temporary = new Map<string, Place & { version: string }>();
  #timer: NodeJS.Timeout | undefined;
  #renewing: Promise<unknown> = Promise.resolve();

  constructor(channel: Channel, run: string, now: () => number) {
    this.#channel = channel;
    this.run = run;
    this.#now = now;
  }

  async perform(view: View, step: Step, action: Action): Promise<Verdict> {
    if (this.#channel.dryRun && 'target' in action && !honoursDryRun(view, action.target.type)) {
      return { status: 'unchecked', detail: 'an aggregated API may ignore a dry run, and really do it' };
    }
    try {
      const result = await this.#dispatch(view, step, action);
      if (!result.done) return { status: 'skipped', detail: result.reason };
      // A 200 is not success: a mutating webhook can put the finalizer back.
      const kept =
        action.do === 'remove-finalizer' &&
        action.list === 'metadata' &&
        textsAt(result.reply, 'metadata', 'finalizers').includes(action.finalizer);
      return kept
        ? { status: 'failed', detail: 'the server accepted it, but the finalizer is still there' }
        : { status: 'done' };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // Only a cluster admin may bind a role that does not exist yet.
      if (this.#channel.dryRun && action.do === 'grant' && error.status === 404)
        return { status: 'unchecked', detail: 'its binding cannot be checked until its role exists' };
      return {
        status: 'failed',
        detail: `${error.uncertain ? 'it may or may not have been applied: ' : ''}${mask(error.message.split('\n')[0] ?? '')}`,
      };
    }
  }

  #dispatch(view: View, step: Step, action: Action): Promise<Result> {
    const about = { step: step.summary, risk: step.risk, reason: step.reason, action };
    const edit = (
      place: Place & { version: string; uid?: string },
      prepare: (raw: unknown) => Prepared,
    ): Promise<Result> => guardedWrite(this.#channel, place, about, prepare);
    const create = ({ manifest, ...place }: Creation): Promise<Result> =>
      edit(this.#hold({ ...place, version: 'v1' }), (raw) =>
        raw ? ALREADY : { method: 'POST', body: manifest },
      );
    const stamp = new Date(this.#now()).toISOString();
    switch (action.do) {
      case 'grant':
        return this.#grant(action, create);
      case 'recreate-namespace':
        return this.#recreate(action, create);
      case 'bypass-webhook':
        return edit(this.#hold(action.target), (raw) => prepareBypass(action, raw, this.#lease()));
      case 'unserve':
        return edit(this.#hold(action.target), (raw) => prepareUnserve(action, raw, this.#lease()));
      case 'take-back':
        return edit(action.target, (raw) =>
          prepareTakeBack(action.target.type, raw, action.run, action.expiresAt),
        );
      default:
        return edit(action.target, (raw) => {
          // Among many like objects, this may be the first time that this one's body is read.
          const [intent] =
            action.do === 'remove-finalizer' && step.risk !== 'data-loss'
              ? intentsOn(view, distil(action.target.type, raw), action.finalizer)
              : [];
          return intent ? { skip: `it has ${intent.description}` } : prepareEdit(action, raw, stamp);
        });
    }
  }

  async #grant(action: ActionOf<'grant'>, create: (object: Creation) => Promise<Result>): Promise<Result> {
    if ((await reviewAccess(this.#channel.reader, action.access)).allowed)
      return { done: false, reason: 'it has that right now' };
    for (const object of grantObjects(action, this.#lease())) await create(object);
    return { done: true, reply: undefined };
  }

  /** A terminating namespace already takes updates, and nobody can move into it. */
  async #recreate(
    { name }: ActionOf<'recreate-namespace'>,
    create: (object: Creation) => Promise<Result>,
  ): Promise<Result> {
    const object = namespaceObject(name, this.#lease());
    const result = await create(object);
    if (result.done && !this.#channel.dryRun)
      await this.#takeBack({ type: object.type, name, version: 'v1' });
    return result;
  }

  #lease(): Lease {
    return { run: this.run, expiresAt: new Date(this.#now() + EXPIRY).toISOString() };
  }

  #hold<T extends Place & { version: string }>(place: T): T {
    if (this.#channel.dryRun) return place;
    this.#temporary.set(idOf(place), place);
    this.#timer ??= setInterval(() => {
      const lease = this.#lease();
      const renew = (each: Place & { version: string }): Promise<Result> =>
        guardedWrite(this.#channel, each, { step: 'Renew a temporary change.' }, (raw) =>
          prepareRenewal(raw, lease),
        );
      this.#renewing = Promise.allSettled([...this.#temporary.values()].map(renew));
    }, RENEW_EVERY).unref();
    return place;
  }

  #takeBack(place: Place & { version: string }): Promise<Result> {
    // A full disk must not leave a grant in place, so this write alone goes ahead without the journal.
    const channel = {
      ...this.#channel,
      record: (entry: Parameters<Channel['record']>[0]) => this.#channel.record(entry).catch(() => undefined),
    };
    return guardedWrite(channel, place, { step: 'Take back a temporary change.' }, (raw) =>
      prepareTakeBack(place.type, raw, this.run),
    );
  }

  /** Newest first, so that a binding goes before its role. */
  async takeBackAll(): Promise<{ place: Place; failure?: string }[]> {
    clearInterval(this.#timer);
    await this.#renewing;
    const results: { place: Place; failure?: string }[] = [];
    for (const place of [...this.#temporary.values()].reverse()) {
      try {
        if ((await this.#takeBack(place)).done) results.push({ place });
      } catch (error) {
        results.push({ place, failure: mask(messageOf(error)) });
      }
    }
    this.#temporary.clear();
    return results;
  }
}
