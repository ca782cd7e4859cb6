import type { Action } from '../../actions/action.ts';
import type { Found, Manifest } from '../../preflight/target.ts';
import type { Propagation } from '../../safety/cascade.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Entry, WriteResult } from '../ledger.ts';
import type { UnblockState } from '../state.ts';
import type { Refused } from '../step.ts';

/** What Helm itself says of a release. */
export interface StoredRelease {
  /** Changes with each install, upgrade and rollback. */
  revision: string;
  manifests: Manifest[];
  hasPreDeleteHook: boolean;
}

/** The user's own delete, as the first reading showed it. No later object of the same name is part of it. */
export interface Target extends Found {
  propagation: Propagation;
  includeStranded: boolean;
  /** A leftover fails the run, so a volume that its provisioner has yet to delete gets the whole timeout. */
  failOnLeftovers: boolean;
  /** It has no revision if there is nothing left for Helm to uninstall. */
  release?: Named & Partial<StoredRelease>;
}

/** What a reading has to know of the run so far. A run that starts afresh can do without, which is how it resumes. */
export type Course = Readonly<{
  target: Target;
  entries: readonly Entry[];
  /** By UID, all that the target has been seen to take. Once an owner has gone, nothing else ties its dependents to it. */
  taken: ReadonlyMap<string, KubeObject>;
  /** The UIDs of those that were there at the start. Undefined until then. */
  original?: ReadonlySet<string>;
  /** The UIDs of the objects that go ahead of their stage, with all that they take. */
  hastened: ReadonlySet<string>;
  /** The objects that were created again, and are deleted once more since their creator has been. */
  secondTries: readonly KubeObject[];
}>;

export type DeleteState = UnblockState &
  Course &
  Readonly<{
    /** By UID: how long to watch, once a deleted object has gone, for a controller that creates it again. */
    watched: ReadonlyMap<string, { object: KubeObject; duration: number }>;
    watchUntil: number;
    /** When the last object of the target was seen to have gone. */
    clearedAt?: number;
    /** Why nothing more is deleted. */
    refusals: readonly Refused[];
  }>;

export const startCourse = (target: Target): Course => ({
  target,
  entries: [],
  taken: new Map(),
  hastened: new Set(),
  secondTries: [],
});

/** By UID, each object that a stage has tried to delete, with the last result. */
export function attemptsIn(
  entries: readonly Entry[],
): Map<string, { object: KubeObject; result: WriteResult }> {
  return new Map(
    entries.flatMap(({ step, results }) => {
      if (step.origin !== 'delete') return [];
      const byUid = new Map([...results].map(([action, result]) => [targetUidOf(action), result]));
      return step.holders.flatMap((object) => {
        const result = byUid.get(object.uid);
        return result ? [[object.uid, { object, result }] as const] : [];
      });
    }),
  );
}

export const targetUidOf = (action: Action): string | undefined =>
  'target' in action ? action.target.uid : undefined;

export const isUninstall = (action: Action): action is Extract<Action, { release: Named }> =>
  'release' in action;

export const uninstallIn = (entries: readonly Entry[]): Entry | undefined =>
  entries.find(({ step, status }) => status === 'applied' && step.actions.some(isUninstall));

export function stillThere(view: View, objects: Iterable<KubeObject>): KubeObject[] {
  return [...objects].flatMap((each) => {
    const found = view.objects.get(each);
    return found?.uid === each.uid ? found : [];
  });
}

export const isNew = ({ original }: Course, { uid }: KubeObject): boolean => !!original && !original.has(uid);
