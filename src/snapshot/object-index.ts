import type { ObjectRef } from './question.ts';
import type { KubeObject } from './schema/object.ts';
import { namespaceIn } from './secrets/values.ts';
import { Types } from './types.ts';

/** Objects by type, namespace and name. The index is kept between rounds of collection, to avoid rebuilding it. */
export class ObjectIndex {
  readonly #types = new Map<string, Map<string, Map<string, KubeObject>>>();
  /** The types that have terminating objects. Most types have none, so `terminating` skips them. */
  readonly #typesWithDeletions = new Set<string>();

  readonly #referred = new Set<string>();
  #names: Set<string> | undefined;

  constructor(objects: Iterable<KubeObject> = []) {
    for (const object of objects) this.put(object);
  }

  put(object: KubeObject): void {
    if (object.deletionTimestamp) {
      this.#typesWithDeletions.add(object.type);
      for (const { name } of object.body?.references ?? []) this.#referred.add(name);
    }
    this.#names?.add(object.name);
    let namespaces = this.#types.get(object.type);
    if (!namespaces) {
      namespaces = new Map();
      this.#types.set(object.type, namespaces);
    }
    const names = namespaces.get(object.namespace ?? '');
    if (names) names.set(object.name, object);
    else namespaces.set(object.namespace ?? '', new Map([[object.name, object]]));
  }

  /** Takes over whole types from another index, without iterating over their objects. */
  adopt(other: ObjectIndex): void {
    for (const [type, namespaces] of other.#types) this.#types.set(type, namespaces);
    for (const type of other.#typesWithDeletions) this.#typesWithDeletions.add(type);
  }

  remove({ type, namespace, name }: ObjectRef): void {
    this.#types
      .get(type)
      ?.get(namespace ?? '')
      ?.delete(name);
  }

  /** Returns the names of all objects except Events, which are numerous and never referenced. */
  names(): ReadonlySet<string> {
    const types = [...this.#types].filter(([type]) => type !== Types.event);
    this.#names ??= new Set(
      types.flatMap(([, byNamespace]) => [...byNamespace.values()].flatMap((byName) => [...byName.keys()])),
    );
    return this.#names;
  }

  /** Returns true if the word names an object, is referenced by a terminating one, or is in a known namespace. */
  isName(word: string): boolean {
    const name = namespaceIn(word);
    if (name)
      return (
        !!this.get({ type: Types.namespace, name }) ||
        [...this.#types.values()].some((byNamespace) => byNamespace.has(name))
      );
    return this.#referred.has(word) || this.names().has(word);
  }

  get({ type, namespace, name }: ObjectRef): KubeObject | undefined {
    return this.#types
      .get(type)
      ?.get(namespace ?? '')
      ?.get(name);
  }

  /** Returns the matching objects. An undefined type or namespace matches any. */
  select(type?: string, namespace?: string, keep?: (object: KubeObject) => boolean): KubeObject[] {
    return this.#among(type === undefined ? this.#types.keys() : [type], namespace, keep);
  }

  terminating(): KubeObject[] {
    const types = [...this.#types.keys()].filter((type) => this.#typesWithDeletions.has(type));
    return this.#among(types, undefined, (object) => !!object.deletionTimestamp);
  }

  #among(types: Iterable<string>, namespace?: string, keep?: (object: KubeObject) => boolean): KubeObject[] {
    const found: KubeObject[] = [];
    for (const type of types) {
      const namespaces = this.#types.get(type);
      for (const names of namespace === undefined
        ? (namespaces?.values() ?? [])
        : [namespaces?.get(namespace)]) {
        for (const object of names?.values() ?? []) if (!keep || keep(object)) found.push(object);
      }
    }
    return found;
  }
}

export function idOf({ type, namespace, name }: ObjectRef): string {
  return namespace ? `${type}/${namespace}/${name}` : `${type}/${name}`;
}

export function refOf({ type, namespace, name }: ObjectRef): ObjectRef {
  return { type, namespace, name };
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function compareRefs(a: ObjectRef, b: ObjectRef): number {
  return (
    compareText(a.type, b.type) ||
    compareText(a.namespace ?? '', b.namespace ?? '') ||
    compareText(a.name, b.name)
  );
}
