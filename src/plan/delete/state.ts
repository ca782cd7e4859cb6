import type { Action } from '../../actions/action.ts';
import type { FoundTargets, Manifest } from '../../preflight/target.ts';
import type { Propagation } from '../../safety/cascade.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Entry, WriteResult } from '../ledger.ts';
import type { UnblockState } from '../state.ts';
import type { Refused } from '../step.ts';

/** A release as Helm reports it. */
export interface StoredRelease {
  /** Changes with each install, upgrade and rollback. */
  revision: string;
  manifests: Manifest[];
  hasPreDeleteHook: boolean;
}

/** The objects that the user asked to delete, as of the first scan. A later object with the same name is excluded. */
export interface DeleteTarget extends FoundTargets {
  propagation: Propagation;
  includeStranded: boolean;
  /** If true, a leftover fails the run, so a provisioner gets the whole timeout to delete a PV. */
  failOnLeftovers: boolean;
  /** The Helm release. `revision` is undefined if Helm has nothing left to uninstall. */
  release?: Named & Partial<StoredRelease>;
}

/** The history of the run that a scan needs. An empty history also works, which is how a new run resumes a delete. */
export type DeleteHistory = Readonly<{
  target: DeleteTarget;
  entries: readonly Entry[];
  /** Every object seen to be deleted with the target, by UID. Dependents have no other link to a deleted owner. */
  taken: ReadonlyMap<string, KubeObject>;
  /** The UIDs in `taken` at the first scan; undefined before that scan. */
  original?: ReadonlySet<string>;
  /** The UIDs of the objects that are deleted ahead of their stage, and of everything deleted with them. */
  deletedEarly: ReadonlySet<string>;
  /** The recreated objects that are deleted a second time, now that their creator is deleted. */
  deletedAgain: readonly KubeObject[];
}>;

export type DeleteState = UnblockState &
  DeleteHistory &
  Readonly<{
    /** By UID: how long to watch, after an object is deleted, for a controller that recreates it. */
    watched: ReadonlyMap<string, { object: KubeObject; duration: number }>;
    watchUntil: number;
    /** The time at which the last object of the target was seen to be deleted. */
    clearedAt?: number;
    /** The reasons why nothing more is deleted. */
    refusals: readonly Refused[];
  }>;

export const startHistory = (target: DeleteTarget): DeleteHistory => ({
  target,
  entries: [],
  taken: new Map(),
  deletedEarly: new Set(),
  deletedAgain: [],
});

/** Returns each object that a stage has tried to delete, with the last result, by UID. */
export function attemptsIn(
  entries: readonly Entry[],
): Map<string, { object: KubeObject; result: WriteResult }> {
  return new Map(
    entries.flatMap(({ step, results }) => {
      if (step.origin !== 'delete') return [];
      const byUid = new Map([...results].map(([action, result]) => [targetUidOf(action), result]));
      return step.chainEnds.flatMap((object) => {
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

export function stillExisting(view: View, objects: Iterable<KubeObject>): KubeObject[] {
  return [...objects].flatMap((each) => {
    const found = view.objects.get(each);
    return found?.uid === each.uid ? found : [];
  });
}

export const isNew = ({ original }: DeleteHistory, { uid }: KubeObject): boolean =>
  !!original && !original.has(uid);
