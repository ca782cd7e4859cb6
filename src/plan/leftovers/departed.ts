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

export interface Departure {
  view: View;
  /** All that the delete takes. */
  going: ReadonlySet<KubeObject>;
  /** The target's roots, including those that are absent already. */
  named: readonly ObjectRef[];
  /** What Helm keeps. */
  kept: readonly KubeObject[];
  release?: Named;
}

/** The workloads that run for good. The ServiceAccount of a Job is idle between runs, and no leftover for that. */
export const SERVING: string[] = [Types.deployment, Types.statefulSet, Types.daemonSet];

/** Only a name is known of a root that had gone before. */
export type Gone = ObjectRef & Partial<KubeObject>;

/** What a delete takes or has taken, in a form that holds for any later reading. */
export class Departed {
  /** By UID. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** Those, and the roots that had gone before, by id. */
  readonly refs: ReadonlyMap<string, Gone>;
  readonly namespaces: ReadonlySet<string>;
  readonly releases: readonly Named[];
  readonly workloads: readonly Gone[];

  constructor({ view, going, named, release }: Departure) {
    const roots = new Set(named.map(idOf));
    // A volume goes by its reclaim policy, which the run may yet switch to Retain.
    const taken = [...going].filter((object) => !isVolume(object) || roots.has(idOf(object)));
    const refs = [...named.filter((ref) => !view.objects.get(ref)), ...taken];
    this.objects = new Map(taken.map((object) => [object.uid, object]));
    this.refs = new Map(refs.map((ref) => [idOf(ref), ref]));
    this.namespaces = new Set(refs.flatMap(({ type, name }) => (type === Types.namespace ? name : [])));
    this.workloads = refs.filter(({ type }) => SERVING.includes(type));
    readBodies(
      view,
      taken.filter(({ type }) => SERVING.includes(type)),
    );
    const recorded = recordedReleases(view).filter(({ namespace }) => this.namespaces.has(namespace));
    const releases = [...recorded, ...(release ? [release] : [])];
    this.releases = [...new Map(releases.map((each) => [qualifiedName(each), each])).values()];
  }

  takes(object: KubeObject): boolean {
    return this.objects.has(object.uid) || this.namespaces.has(object.namespace ?? '');
  }

  /** Whether what goes by this name went with the target. */
  took(ref: ObjectRef): boolean {
    return this.refs.has(idOf(ref)) || this.namespaces.has(ref.namespace ?? '');
  }

  /** Helm's record of a release lies in its namespace. */
  tookRelease({ name, namespace = '' }: Partial<Named>): boolean {
    return (
      this.namespaces.has(namespace) ||
      this.releases.some((each) => each.name === name && each.namespace === namespace)
    );
  }
}
