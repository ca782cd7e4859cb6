import type { Command } from '../model/command.ts';
import type { Json } from '../model/json.ts';
import type { Risk } from '../model/report.ts';
import type { Effect } from '../safety/effect.ts';
import type { Marker } from '../snapshot/marker.ts';
import type { Access, ObjectRef } from '../snapshot/question.ts';
import type { View } from '../snapshot/view.ts';
import type { PatchOp, Prepared, Tenure } from './patches.ts';

/** One object, and no later one of the same name. */
export interface Target extends ObjectRef {
  kind: string;
  /** For a custom resource, the version that is stored, since any other may drop fields. */
  version: string;
  uid: string;
  /** kubectl must be told the version too, because the preferred one does not work or drops fields. */
  pinned?: boolean;
}

/** No safety question has a default, so the compiler asks each of a new action. */
interface Definition<A> {
  /** Doors are opened first, then things are mended, and what cannot be undone comes last. */
  order: number;
  /** What it takes away by itself: a finalizer, its target, or a namespace's content. */
  removes: 'nothing' | 'finalizer' | 'target' | 'content';
  /** What it sets in motion directly. That it changes the objects that it writes to goes without saying. */
  effects(action: A, view: View): Effect[];
  /** The permission that it hands out, which takes --allow-grants. */
  grants: false | ((action: A) => Access);
  /** A `follow-up` only hastens the rest of its step. preflight suggests only what is for `any-time`. */
  use: 'any-time' | 'once-stuck' | 'follow-up';
  /** Beside the target, the fields that make two such actions different changes. */
  identity: (keyof A)[];
  describe(action: A): string;
  /** The kubectl commands that make the same change, one to a line. */
  command(action: A): Command;
  /** Makes one action of those with the same `key`. */
  merge?: { key(action: A): string; into(first: A, alike: A[]): A };
}

/** An action on an object that exists. */
export interface Editing<Fields = unknown, A = Fields & { target: Target }> extends Definition<A> {
  /** `impossible` has the object backed up before the write. A function makes it temporary. */
  undo: 'impossible' | 'by-hand' | ((raw: unknown, marker: Marker, run: string) => PatchOp[]);
  /** It is given whatever bears the target's name, or nothing, and has to tell for itself what that is. */
  byName?: true;
  /** `raw` is the target as it is now. After a lost reply, it has to recognise its own write. */
  request(action: A, raw: unknown, occasion: Occasion): Prepared;
  /** For a write that can be undone, and may let its target go all the same: the object to back up before it. */
  backupOf?(action: A, raw: unknown): unknown;
  /** Why a write that succeeded may have come too late. */
  doubt?(action: A, reply: unknown): string | undefined;
  /** Why a write that the server accepted has failed all the same. */
  failure?(action: A, reply: unknown): string | undefined;
}

/** An action that creates objects. They are always temporary, so their types belong in CREATED_TYPES. */
export interface Creating<A> extends Definition<A> {
  undo: 'delete' | 'delete-at-once';
  creates(action: A, run: string): { type: string; namespace?: string; name: string; manifest: Json }[];
}

/** An action that another program carries out. */
export interface Delegating<A> extends Definition<A> {
  undo: 'impossible';
  delegated: true;
}

export interface Occasion {
  view: View;
  /** As confirmed. */
  risk: Risk;
  /** The time, which is the same for every attempt at one action. */
  stamp: string;
  tenure: Tenure;
  succession?: Succession;
}

/** What the actions of a rescue work from. It holds a whole object, so it is no part of an action. */
export interface Succession {
  /** The object as it was last read. */
  saved: unknown;
  manifest: Json;
  /** Each dependent's owner reference as it was, by the dependent's UID. */
  references: Json;
  /** The UID of the new object, once there is one. */
  uid?: string;
}
