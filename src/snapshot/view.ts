import { type Catalog, lookUp } from '../catalog/catalog.ts';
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

/** How far absence from a list can be believed. */
export type Coverage = 'whole' | 'assumed' | 'none';

export interface Listing {
  items: KubeObject[];
  coverage: Coverage;
}

export function weakest(...coverages: Coverage[]): Coverage {
  return (['none', 'assumed'] as const).find((level) => coverages.includes(level)) ?? 'whole';
}

/**
 * The rules' window on a snapshot. It does no I/O: what a rule asks and the snapshot cannot answer is noted
 * in `wanted`, and the collector fetches that and runs the rules again. So collection can never drift from
 * what the rules read, and a saved snapshot holds exactly the answers that its report needs.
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

  /** As `memo`, for a key that is not text. `owner` is whatever keeps the keys apart, such as the function that asks. */
  memoFor<T>(owner: object, key: unknown, compute: () => T): T {
    const known = this.#memosByOwner.get(owner) ?? new Map<unknown, unknown>();
    this.#memosByOwner.set(owner, known);
    if (!known.has(key)) known.set(key, compute());
    return known.get(key) as T;
  }

  /**
   * Whether an object is among the first few of a group of like objects. Only those are probed, so that
   * 10,000 objects with one cause cost about what ten do.
   */
  isSample(group: string, object: KubeObject, size = SAMPLE_SIZE): boolean {
    const samples = this.#samples.get(group) ?? new Set();
    if (samples.size < size) this.#samples.set(group, samples.add(object));
    return samples.has(object);
  }

  /** With `want` false, an answer is used if it is there, but not asked for. */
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

  /** Every object of a crowd is looked up and few have an answer, which its name shows sooner than its key. */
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

  /** The type with that kind, singular, plural or short name. Without a group, the core group comes first. */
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

  /** As a list in a sentence, with each object once. Those beyond `limit` are counted. */
  labels(objects: KubeObject[], limit?: number): string {
    return listOf(
      [...new Set(objects)].map((each) => this.label(each)),
      limit,
    );
  }

  catalogEntry(ref: ObjectRef, finalizer: string): CatalogEntry | undefined {
    return this.memo(`entry|${ref.type}|${finalizer}`, () =>
      lookUp(this.catalog, finalizer, this.nameOf(ref).kind),
    );
  }

  /** How long ago, in milliseconds. NaN for no time, which fails every comparison. */
  since(time: string | undefined): number {
    let parsed = this.#times.get(time);
    if (parsed === undefined) {
      parsed = Date.parse(time ?? '');
      this.#times.set(time, parsed);
    }
    return this.now - parsed;
  }

  /** Negative within a grace period. Any other deletion that was read has begun, if only after the scan did. */
  waited({ deletionTimestamp, gracePeriodSeconds }: KubeObject): number {
    const since = this.since(deletionTimestamp);
    return gracePeriodSeconds === 0 ? Math.max(0, since) : since;
  }

  terminating(): KubeObject[] {
    return this.memo('terminating', () => this.objects.terminating());
  }

  /** Whether the server is at least Kubernetes 1.`minor`. An unknown version counts as recent. */
  isAtLeast(minor: number): boolean {
    return !(Number(/^v?1\.(\d+)/.exec(this.snapshot.source.serverVersion ?? '')?.[1]) < minor);
  }

  /** Whether the objects of a type were listed there, or in the whole cluster without a namespace. */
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

  /** The type may be listed, but the census left it to the rules to ask for the parts that they need. */
  isOnDemand(type: string): boolean {
    return type === Types.event && !!this.snapshot.eventsOnDemand;
  }

  /** The objects of a type with their bodies. `fieldSelector` only narrows the request: filter the result. */
  bodies(type: string, namespace?: string, fieldSelector?: string): Listing {
    return this.memo(`bodies|${type}|${namespace}|${fieldSelector}`, () => {
      const listed = this.objects.select(type, namespace);
      const items = listed.filter((object) => object.body);
      const census = this.coverage(type, namespace);
      if (this.snapshot.source.type === 'dump') return { items, coverage: census };
      if (census === 'whole' && items.length === listed.length) return { items, coverage: census };
      if (census === 'none' && namespace === undefined && !this.isOnDemand(type)) {
        // A user confined to some namespaces still gets those.
        for (const read of this.#reads.get(type) ?? []) this.bodies(type, read.namespace, fieldSelector);
        return { items, coverage: census };
      }
      const answered =
        this.coverage(type, namespace, true) === 'whole' ||
        this.ask({ ask: 'bodies', type, namespace, fieldSelector });
      return { items, coverage: answered ? 'whole' : 'none' };
    });
  }

  /** The object with its body, if it can be had. */
  fetch(ref: ObjectRef, want = true): KubeObject | undefined {
    const object = this.objects.get(ref);
    const mayExist = object !== undefined || this.coverage(ref.type, ref.namespace) === 'none';
    if (!object?.body && mayExist) this.ask({ ask: 'object', ...refOf(ref) }, want);
    return object;
  }

  /** True only if it is known not to exist. A direct GET confirms that, since a list may be stale. */
  isAbsent(ref: ObjectRef): boolean {
    if (this.objects.get(ref)) return false;
    const listed = this.coverage(ref.type, ref.namespace) === 'whole';
    if (!this.#types.has(ref.type)) return listed;
    return this.ask({ ask: 'object', ...refOf(ref) }) === 'absent' || listed;
  }
}
