import { type Catalog, findCatalogEntry } from '../catalog/catalog.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import { groupBy } from '../model/group-by.ts';
import type { Gap, ObjectName } from '../model/report.ts';
import { label, listOf } from '../text/phrases.ts';
import { type ObjectIndex, refOf } from './object-index.ts';
import { type AnswerTo, keyOf, type ObjectRef, type Question } from './question.ts';
import type { KubeObject } from './schema/object.ts';
import type { ObjectType, Read, Snapshot } from './schema/snapshot.ts';
import { splitTypeKey, Types, typeKey } from './types.ts';

export const SAMPLE_SIZE = 10;

/** How completely a type was listed, and so whether an unlisted object is known not to exist. */
export type Coverage = 'whole' | 'assumed' | 'none';

export interface Listing {
  items: KubeObject[];
  coverage: Coverage;
}

export function weakest(...coverages: Coverage[]): Coverage {
  return (['none', 'assumed'] as const).find((level) => coverages.includes(level)) ?? 'whole';
}

/**
 * The rules' read-only view of a snapshot. It does no I/O: questions that the snapshot cannot answer are added to
 * `wanted`, and src/collect fetches the answers and runs the rules again. So collection always matches what the rules
 * read, and a saved snapshot has exactly the answers that its report needs.
 */
export class View {
  readonly snapshot: Omit<Snapshot, 'objects'>;
  readonly objects: ObjectIndex;
  readonly catalog: Catalog;
  readonly now: number;
  readonly wanted = new Map<string, Question>();
  /** The failed questions that a rule asked. */
  readonly missed = new Set<Gap>();
  readonly #types: Map<string, ObjectType>;
  readonly #reads: Map<string, Read[]>;
  readonly #memos = new Map<string, unknown>();
  readonly #memosByOwner = new WeakMap<object, Map<unknown, unknown>>();
  readonly #samples = new Map<string, Set<KubeObject>>();
  readonly #times = new Map<string | undefined, number>();

  constructor(snapshot: Omit<Snapshot, 'objects'>, objects: ObjectIndex, catalog: Catalog) {
    this.snapshot = snapshot;
    this.objects = objects;
    this.catalog = catalog;
    this.now = Date.parse(snapshot.source.observedAt);
    this.#types = new Map(snapshot.types.map((type) => [typeKey(type), type]));
    this.#reads = groupBy(snapshot.reads, (read) => read.type);
  }

  memo<T>(key: string, compute: () => T): T {
    const known = this.#memos.get(key);
    if (known !== undefined || this.#memos.has(key)) return known as T;
    const value = compute();
    this.#memos.set(key, value);
    return value;
  }

  /** Like `memo`, for a key that is not a string. `owner` scopes the keys, and is usually the calling function. */
  memoFor<T>(owner: object, key: unknown, compute: () => T): T {
    const known = this.#memosByOwner.get(owner) ?? new Map<unknown, unknown>();
    this.#memosByOwner.set(owner, known);
    if (!known.has(key)) known.set(key, compute());
    return known.get(key) as T;
  }

  /**
   * Returns true if the object is among the first few in a group of similar objects. Only samples are probed, so that
   * 10,000 objects with one cause cost about as much as ten.
   */
  isSample(group: string, object: KubeObject, size = SAMPLE_SIZE): boolean {
    const samples = this.#samples.get(group) ?? new Set();
    if (samples.size < size) this.#samples.set(group, samples.add(object));
    return samples.has(object);
  }

  /** Returns the stored answer, or requests it. If `want` is false, a missing answer is not requested. */
  ask<Q extends Question>(question: Q, want = true): AnswerTo<Q['ask']> | undefined {
    if (!want && !this.#mayBeAnswered(question)) return undefined;
    const key = keyOf(question);
    const answer = this.snapshot.answers[question.ask]?.[key];
    if (answer === undefined && want) {
      const failure = this.snapshot.failures[key];
      if (failure) this.missed.add(failure);
      else this.wanted.set(key, question);
    }
    return answer as AnswerTo<Q['ask']> | undefined;
  }

  /** Returns false if no stored answer has the object's name. With many objects, this is faster than building keys. */
  #mayBeAnswered(question: Question): boolean {
    const name = 'name' in question ? question.name : undefined;
    if (!name || name.includes('|')) return true;
    const parts = this.memo('parts of answered keys', () => {
      const keys = Object.values(this.snapshot.answers).flatMap((answers) => Object.keys(answers));
      return new Set(keys.flatMap((key) => key.split('|')));
    });
    return parts.has(name);
  }

  type(key: string): ObjectType | undefined {
    return this.#types.get(key);
  }

  /** Returns the types with this kind, singular, plural or short name. Without a group, the core group comes first. */
  typesNamed(word: string, group?: string): ObjectType[] {
    const byWord = this.memo('type names', () => {
      const pairs = this.snapshot.types.flatMap((type) =>
        [
          ...new Set([
            type.kind.toLowerCase(),
            type.singular,
            type.resource,
            typeKey(type),
            ...type.shortNames,
          ]),
        ].map((name) => ({ name, type })),
      );
      return groupBy(pairs, (pair) => pair.name);
    });
    const types = (byWord.get(word.toLowerCase()) ?? []).map((pair) => pair.type);
    return group === undefined ? types : types.filter((type) => type.group === group);
  }

  nameOf({ type, namespace, name }: ObjectRef): ObjectName {
    return { kind: this.type(type)?.kind ?? splitTypeKey(type).resource, namespace, name };
  }

  label(ref: ObjectRef): string {
    return label(this.nameOf(ref));
  }

  /** Formats the objects as a list for a sentence, without duplicates. Objects after `limit` are only counted. */
  labels(objects: KubeObject[], limit?: number): string {
    return listOf(
      [...new Set(objects)].map((each) => this.label(each)),
      limit,
    );
  }

  catalogEntry(ref: ObjectRef, finalizer: string): CatalogEntry | undefined {
    return this.memo(`entry|${ref.type}|${finalizer}`, () =>
      findCatalogEntry(this.catalog, finalizer, this.nameOf(ref).kind),
    );
  }

  /** Returns the milliseconds since `time`. Returns NaN for undefined, which fails every comparison. */
  since(time: string | undefined): number {
    let parsed = this.#times.get(time);
    if (parsed === undefined) {
      parsed = Date.parse(time ?? '');
      this.#times.set(time, parsed);
    }
    return this.now - parsed;
  }

  /** Returns the milliseconds since the deletionTimestamp. Negative only during a grace period. */
  waited({ deletionTimestamp, gracePeriodSeconds }: KubeObject): number {
    const since = this.since(deletionTimestamp);
    return gracePeriodSeconds === 0 ? Math.max(0, since) : since;
  }

  terminating(): KubeObject[] {
    return this.memo('terminating', () => this.objects.terminating());
  }

  /** Returns true if the server is at least Kubernetes 1.`minor`. An unknown version counts as recent. */
  isAtLeast(minor: number): boolean {
    return !(Number(/^v?1\.(\d+)/.exec(this.snapshot.source.serverVersion ?? '')?.[1]) < minor);
  }

  /** Returns how completely a type was listed in the namespace, or cluster-wide if no namespace is given. */
  coverage(type: string, namespace?: string, bodies = false): Coverage {
    if (!this.#types.has(type)) {
      // The types of a group that failed discovery are unknown, not absent.
      const { group } = splitTypeKey(type);
      const failed = group !== '' && this.snapshot.gaps.some((gap) => gap.resource.startsWith(`${group}/`));
      if (this.snapshot.discovered && !failed) return 'whole';
    }
    const reads = (this.#reads.get(type) ?? []).filter(
      (read) => (read.namespace === undefined || read.namespace === namespace) && (read.bodies || !bodies),
    );
    if (reads.length === 0) return 'none';
    return reads.some((read) => !read.assumed) ? 'whole' : 'assumed';
  }

  /** Returns true if the metadata scan skipped the type, so that rules have to request the parts that they need. */
  isOnDemand(type: string): boolean {
    return type === Types.event && !!this.snapshot.eventsOnDemand;
  }

  /** Returns a type's objects with their bodies. `fieldSelector` only narrows the request, so filter the result. */
  bodies(type: string, namespace?: string, fieldSelector?: string): Listing {
    return this.memo(`bodies|${type}|${namespace}|${fieldSelector}`, () => {
      const listed = this.objects.select(type, namespace);
      const items = listed.filter((object) => object.body);
      const scanCoverage = this.coverage(type, namespace);
      if (this.snapshot.source.type === 'dump') return { items, coverage: scanCoverage };
      if (scanCoverage === 'whole' && items.length === listed.length)
        return { items, coverage: scanCoverage };
      if (scanCoverage === 'none' && namespace === undefined && !this.isOnDemand(type)) {
        // A user with access to only some namespaces still gets the objects in those namespaces.
        for (const read of this.#reads.get(type) ?? []) this.bodies(type, read.namespace, fieldSelector);
        return { items, coverage: scanCoverage };
      }
      const answered =
        this.coverage(type, namespace, true) === 'whole' ||
        this.ask({ ask: 'bodies', type, namespace, fieldSelector });
      return { items, coverage: answered ? 'whole' : 'none' };
    });
  }

  /** Returns the object, and requests its body if that has not been read. */
  fetch(ref: ObjectRef, want = true): KubeObject | undefined {
    const object = this.objects.get(ref);
    const mayExist = object !== undefined || this.coverage(ref.type, ref.namespace) === 'none';
    if (!object?.body && mayExist) this.ask({ ask: 'object', ...refOf(ref) }, want);
    return object;
  }

  /** Returns true only if the object is known not to exist. Also requests a GET, because a list may be stale. */
  isAbsent(ref: ObjectRef): boolean {
    if (this.objects.get(ref)) return false;
    const listed = this.coverage(ref.type, ref.namespace) === 'whole';
    if (!this.#types.has(ref.type)) return listed;
    return this.ask({ ask: 'object', ...refOf(ref) }) === 'absent' || listed;
  }
}
