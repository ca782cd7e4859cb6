import { resolveTargets, type Scope } from '../diagnosis/scope.ts';
import type { ObjectName } from '../model/report.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { groupOf, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { isKeepPolicy, keptAmong } from './kept.ts';

export interface Manifest {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  /** Helm reads this annotation from the manifest, and not from the cluster. */
  resourcePolicy?: string;
}

/** The objects that a delete names, as found in one scan. */
export interface FoundTargets {
  roots: KubeObject[];
  /** Every named object, including absent ones, except those of a type that the cluster does not serve. */
  named: ObjectRef[];
  absent: ObjectName[];
  /** The objects marked for Helm to keep, which are not roots. Undefined if the annotation does not apply. */
  kept?: KubeObject[];
}

export function findTargets(view: View, scope: Scope): FoundTargets {
  const named = resolveTargets(scope, view.snapshot.types).map(({ type, namespace, name = '' }) => ({
    type,
    namespace,
    name,
  }));
  const matches = named.map(({ type, namespace, name }) =>
    view.objects.select(type, namespace, (object) => object.name === name),
  );
  const absent = named.filter((_, index) => !matches[index]?.length).map((ref) => view.nameOf(ref));
  return { roots: [...new Set(matches.flat())], named, absent };
}

export function findManifests(view: View, manifests: Manifest[], defaultNamespace: string): FoundTargets {
  const [named, absent]: [ObjectRef[], ObjectName[]] = [[], []];
  const [present, marked] = [new Set<KubeObject>(), new Set<KubeObject>()];
  for (const { apiVersion, kind, name, namespace: stated, resourcePolicy } of manifests) {
    const [type] = view.typesNamed(kind, groupOf(apiVersion));
    const namespace = type?.namespaced === false ? undefined : (stated ?? defaultNamespace);
    const ref = type && { type: typeKey(type), namespace, name };
    const object = ref && findObject(view, ref);
    if (ref) named.push(ref);
    if (object) present.add(object);
    else absent.push({ kind, namespace, name });
    if (object && isKeepPolicy(resourcePolicy)) marked.add(object);
  }
  const kept = new Set([...marked, ...keptAmong(view, [...present])]);
  return { roots: [...present].filter((root) => !kept.has(root)), named, absent, kept: [...kept] };
}

/** Finds an object, with a GET if needed: a user who can delete an object may not be allowed to list its type. */
export function findObject(view: View, ref: ObjectRef): KubeObject | undefined {
  return view.fetch(ref, view.coverage(ref.type, ref.namespace) === 'none' && !view.objects.get(ref));
}

/** Returns true if neither a list nor a GET has shown whether the object exists. */
export const isUnread = (view: View, ref: ObjectRef): boolean =>
  view.coverage(ref.type, ref.namespace) === 'none' && !view.objects.get(ref) && !view.isAbsent(ref);
