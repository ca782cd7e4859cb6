import { recordedReleases } from '../../diagnosis/release.ts';
import { isVolume } from '../../safety/disks.ts';
import { readBodies } from '../../snapshot/bodies.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { qualifiedName } from '../../text/phrases.ts';

export interface DeletedSetInput {
  view: View;
  /** Every object that the delete removes. */
  deletions: ReadonlySet<KubeObject>;
  /** The target's roots, including those that no longer exist. */
  named: readonly ObjectRef[];
  /** The objects that Helm keeps. */
  kept: readonly KubeObject[];
  release?: Named;
}

/** The long-running workload types. A Job's ServiceAccount is idle between runs, which does not make it a leftover. */
export const LONG_RUNNING_TYPES: string[] = [Types.deployment, Types.statefulSet, Types.daemonSet];

/** A deleted object. Only the name is known for a root that was deleted before the run. */
export type DeletedRef = ObjectRef & Partial<KubeObject>;

/** The objects that a delete removes or has removed, in a form that stays valid for later scans. */
export class DeletedSet {
  /** The deleted objects, by UID. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** The deleted objects and the roots that were deleted before the run, by id. */
  readonly refs: ReadonlyMap<string, DeletedRef>;
  readonly namespaces: ReadonlySet<string>;
  readonly releases: readonly Named[];
  readonly workloads: readonly DeletedRef[];

  constructor({ view, deletions, named, release }: DeletedSetInput) {
    const roots = new Set(named.map(idOf));
    // Omit PVs that are not roots. Their reclaim policy decides, and the run may still switch it to Retain.
    const taken = [...deletions].filter((object) => !isVolume(object) || roots.has(idOf(object)));
    const refs = [...named.filter((ref) => !view.objects.get(ref)), ...taken];
    this.objects = new Map(taken.map((object) => [object.uid, object]));
    this.refs = new Map(refs.map((ref) => [idOf(ref), ref]));
    this.namespaces = new Set(refs.flatMap(({ type, name }) => (type === Types.namespace ? name : [])));
    this.workloads = refs.filter(({ type }) => LONG_RUNNING_TYPES.includes(type));
    readBodies(
      view,
      taken.filter(({ type }) => LONG_RUNNING_TYPES.includes(type)),
    );
    const recorded = recordedReleases(view).filter(({ namespace }) => this.namespaces.has(namespace));
    const releases = [...recorded, ...(release ? [release] : [])];
    this.releases = [...new Map(releases.map((each) => [qualifiedName(each), each])).values()];
  }

  has(object: KubeObject): boolean {
    return this.objects.has(object.uid) || this.namespaces.has(object.namespace ?? '');
  }

  /** Returns true if the object with this name was deleted with the target. */
  hasRef(ref: ObjectRef): boolean {
    return this.refs.has(idOf(ref)) || this.namespaces.has(ref.namespace ?? '');
  }

  /** Returns true if the release is uninstalled, or its namespace, which stores Helm's record, is deleted. */
  hasRelease({ name, namespace = '' }: Partial<Named>): boolean {
    return (
      this.namespaces.has(namespace) ||
      this.releases.some((each) => each.name === name && each.namespace === namespace)
    );
  }
}
