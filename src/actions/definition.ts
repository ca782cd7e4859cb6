import type { Command } from '../model/command.ts';
import type { Json } from '../model/json.ts';
import type { Risk } from '../model/report.ts';
import type { Effect } from '../safety/effect.ts';
import type { Marker } from '../snapshot/marker.ts';
import type { Access, ObjectRef } from '../snapshot/question.ts';
import type { View } from '../snapshot/view.ts';
import type { Expiry, PatchOp, PreparedWrite } from './patches.ts';

/** The object that an action writes to. The UID excludes a later object with the same name. */
export interface Target extends ObjectRef {
  kind: string;
  /** The API version. A custom resource uses its storage version, since any other may drop fields. */
  version: string;
  uid: string;
  /** True if kubectl needs the version too, because the preferred version does not work or drops fields. */
  pinned?: boolean;
}

/** Defines a kind of action. No safety field has a default, so the compiler makes a new kind set each one. */
interface Definition<A> {
  /** The sort order: first actions that let writes through, then repairs, and irreversible actions last. */
  order: number;
  /** The thing that the action itself removes: a finalizer, its target, or a namespace's content. */
  removes: 'nothing' | 'finalizer' | 'target' | 'content';
  /** Returns the direct effects. `effectsOf` adds `changes` for the objects that the action writes to. */
  effects(action: A, view: View): Effect[];
  /** The permission that the action grants, which requires --allow-grants. */
  grants: false | ((action: A) => Access);
  /** A `follow-up` only speeds up the rest of its step. preflight suggests only `any-time` actions. */
  use: 'any-time' | 'once-stuck' | 'follow-up';
  /** The fields, besides the target, that distinguish two actions of this kind. Saved plans store them. */
  identity: (keyof A)[];
  describe(action: A): string;
  /** Returns the kubectl commands that make the same change, one per line. */
  command(action: A): Command;
  /** Merges actions with the same `key` into one. */
  merge?: { key(action: A): string; into(first: A, similar: A[]): A };
}

/** An action on an existing object. */
export interface EditDefinition<Fields = unknown, A = Fields & { target: Target }> extends Definition<A> {
  /** With `impossible`, the object is backed up before the write. A function makes the change temporary. */
  undo: 'impossible' | 'by-hand' | ((raw: unknown, marker: Marker, run: string) => PatchOp[]);
  /** If true, `request` gets whichever object has the target's name, or none, and must check the UID itself. */
  byName?: true;
  /** Builds the write from `raw`, the target's current state. Must recognise its own write after a lost reply. */
  request(action: A, raw: unknown, context: WriteContext): PreparedWrite;
  /** Returns the object to back up before a reversible write that may still let its target be deleted. */
  backupOf?(action: A, raw: unknown): unknown;
  /** Returns the reason why a successful write may have come too late. */
  doubt?(action: A, reply: unknown): string | undefined;
  /** Returns the reason why a write failed although the API server accepted it. */
  failure?(action: A, reply: unknown): string | undefined;
}

/** An action that creates objects. The objects are always temporary, so list their types in CREATED_TYPES. */
export interface CreateDefinition<A> extends Definition<A> {
  undo: 'delete' | 'delete-at-once';
  creates(action: A, run: string): { type: string; namespace?: string; name: string; manifest: Json }[];
}

/** An action that another program carries out. */
export interface DelegatedDefinition<A> extends Definition<A> {
  undo: 'impossible';
  delegated: true;
}

export interface WriteContext {
  view: View;
  /** The risk that the user confirmed. */
  risk: Risk;
  /** A timestamp that is the same for every attempt at one action. */
  stamp: string;
  expiry: Expiry;
  rescueData?: RescueData;
}

/** The input to the actions of a rescue. Kept outside the actions, because it contains a whole object. */
export interface RescueData {
  /** The object as it was last read. */
  saved: unknown;
  manifest: Json;
  /** Each dependent's original owner reference, by the dependent's UID. */
  references: Json;
  /** The UID of the new object; undefined until it is created. */
  uid?: string;
}
