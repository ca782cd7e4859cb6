// Finds the names of other objects in an object, in any field.
import { type ManagedByMarker, managedByMarkers } from '../catalog/managed-by-markers.ts';
import { groupBy } from '../model/group-by.ts';
import { at, isRecord, nonEmpty } from '../model/json.ts';
import { WITHHELD } from './distil/annotations.ts';
import { type Known, valuesAmong, valuesIn } from './distil/values.ts';
import { eventsNaming } from './events.ts';
import type { FieldValue } from './schema/body.ts';
import type { KubeObject } from './schema/object.ts';
import { isBuiltInGroup, splitTypeKey } from './types.ts';
import type { View } from './view.ts';

const NAME = /[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?/gi;
/** A longer value is a document or a sentence, not a reference. */
const LONGEST_REFERENCE = 600;

export const isCustomType = (type: string): boolean => !isBuiltInGroup(splitTypeKey(type).group);

/** `names` are whole field values, `said` are the sentences in the status, and `values` include their paths. */
export type Words = Record<'names' | 'said', string[]> & { values: FieldValue[] };

/** Returns every word in a custom resource. Any may be a password, so store only what `namesAmong` returns. */
export function wordsIn(type: string, raw: unknown): Words | undefined {
  if (!isCustomType(type) || !isRecord(raw)) return undefined;
  const { metadata: _, apiVersion: __, kind: ___, ...fields } = raw;
  const isReference = (text: string): boolean => text.length <= LONGEST_REFERENCE && !/\s/.test(text);
  return {
    names: stringsIn([fields, at(raw, 'metadata', 'annotations')])
      .filter(isReference)
      .flatMap((text) => text.split(/[/:,]/)),
    // Read the raw status, because a body keeps only a few messages and truncates them.
    said: stringsIn(raw.status).filter((text) => !isReference(text)),
    values: valuesIn(raw),
  };
}

function stringsIn(value: unknown): string[] {
  const all = [value];
  for (const each of all)
    if (typeof each === 'object') for (const item of Object.values(each ?? {})) all.push(item);
  return all.filter((each) => typeof each === 'string');
}

type Kinds = readonly { kind: string; resource: string }[];

/** Every object of a scan is read against the same list of types. */
const kindWordsByTypes = new WeakMap<Kinds, Set<string>>();

function kindWords(types: Kinds): Set<string> {
  const words =
    kindWordsByTypes.get(types) ??
    new Set(types.flatMap(({ kind, resource }) => [kind.toLowerCase(), resource]));
  kindWordsByTypes.set(types, words);
  return words;
}

/** Normalizes a word such as `Crane` or `cranes.acme.io` for comparison with kinds. */
const asKind = (word: string): string => word.toLowerCase().replace(/\..*/, '');

/** Returns the words that are object names, with their kinds if given. These are safe: the snapshot has them anyway. */
export function namesAmong(
  { names, said, values }: Words,
  known: ReadonlySet<string>,
  types: Kinds,
  hasSecret: Known['hasSecret'] = () => false,
): Partial<Words> {
  const sorted = (words: string[]): string[] | undefined => nonEmpty([...new Set(words)].sort());
  const kinds = kindWords(types);
  const mentions = said.flatMap((text) => mentionsIn(text, kinds)).filter(({ name }) => known.has(name));
  return {
    names: sorted(names.filter((word) => known.has(word))),
    said: sorted(
      mentions.map(({ name, beside }) => [name, ...beside.filter((word) => kinds.has(word))].join(' ')),
    ),
    values: valuesAmong(values, { names: known, kinds, hasSecret }),
  };
}

interface ManagerName {
  mark: ManagedByMarker;
  name: string;
  namespace?: string;
}

const hasMark = ({ marks: kept, labels, annotations }: KubeObject, { name }: ManagedByMarker): boolean =>
  !!(kept?.[name] || labels?.[name] || annotations?.[name]);

/** Returns the managing objects that the object's labels and annotations name. */
export function managersNamedBy(object: KubeObject, among = managedByMarkers): ManagerName[] {
  const { marks: kept, labels, annotations } = object;
  const present = among.filter((mark) => hasMark(object, mark));
  const values = (key = ''): string[] =>
    [kept?.[key], labels?.[key], annotations?.[key]].flatMap((each) =>
      each && each !== WITHHELD ? each : [],
    );
  return present.flatMap((mark) =>
    values(mark.name).map((value) => {
      // The value may be `NAMESPACE/NAME`, or Argo CD's `NAMESPACE_NAME:GROUP/KIND:...`.
      const [name = '', namespace] = (value.split(':')[0] ?? '').split(/[/_]/).reverse();
      return { mark, name, namespace: values(mark.namespace)[0] ?? (namespace || undefined) };
    }),
  );
}

/** Returns the objects marked as managed by this kind, keyed by the manager's name. No kind selects generic marks. */
export function markedObjects(
  view: View,
  kind: string | undefined,
): Map<string, (ManagerName & { object: KubeObject })[]> {
  return view.memoFor(markedObjects, kind, () => {
    const among = managedByMarkers.filter((mark) => mark.kind === kind);
    const objects =
      among.length > 0
        ? view.objects.select(
            undefined,
            undefined,
            (each) =>
              !!(each.marks ?? each.labels ?? each.annotations) && among.some((mark) => hasMark(each, mark)),
          )
        : [];
    return groupBy(
      objects.flatMap((object) => managersNamedBy(object, among).map((named) => ({ ...named, object }))),
      ({ name }) => name,
    );
  });
}

/**
 * Returns the owners named in the object's labels and annotations, which operators use for owners in other namespaces.
 * `anywhere` is true if the key shows that the value names an object, but its namespace is unknown.
 */
export function annotatedOwnersOf(
  object: KubeObject,
): { name: string; namespace?: string; anywhere: boolean }[] {
  const entries = [object.labels, object.annotations].flatMap((map) => Object.entries(map ?? {}));
  const beside = entries.find(([key]) => /owner.?(namespace|ns)$/i.test(key))?.[1];
  return entries
    .filter(([key]) => /owner(.?(name|ref|reference)s?)?$/i.test(key))
    .map(([key, value]) => {
      const [name = '', namespace = beside] = value.split('/').reverse();
      const anywhere = namespace === WITHHELD || (!namespace && !/owner$/i.test(key));
      return { name, namespace: anywhere ? undefined : namespace, anywhere };
    });
}

/** A word that may be a name, with the words around it that may give its kind, API group or namespace. */
export interface Mention {
  name: string;
  beside: string[];
  /** True if the text may be about another object with the same name. */
  unsure?: boolean;
}

export function mentionsInLabels({ labels = {} }: KubeObject): Mention[] {
  return Object.entries(labels).map(([key, name]) => {
    const [last = '', ...domain] = key.toLowerCase().split('/').reverse();
    // For example, `source-namespace` gives the namespace for `source-name`.
    const namespace = labels[`${key}space`] ?? [];
    return {
      name,
      beside: [domain, last.replace(/[-_.]|name$/g, ''), last.split(/[-_.]/), namespace].flat(),
    };
  });
}

/** Returns each word as a mention. If no kind precedes a word, any kind in the text may apply: `Cranes left: a, b`. */
function mentionsIn(text: string | undefined, kinds: ReadonlySet<string>): Mention[] {
  const words = text?.match(NAME) ?? [];
  const plain = words.map(asKind);
  // Ignore the word "namespace": most messages use it as a location, not as a kind.
  const given = [...new Set(plain)].filter((word) => kinds.has(word) && !/^namespaces?$/.test(word));
  return words.map((name, at) => {
    // Matches `Crane yard/big`, `cranes.acme.io "big"` and `the big Crane`.
    const beside = [at - 2, at - 1, at + 1].flatMap((each) => plain[each] ?? []);
    if (kinds.has(plain[at - 1] ?? '')) return { name, beside };
    const namespaceWords =
      plain[at + 1] === 'in' && plain[at + 2] === 'namespace' ? words.slice(at + 3, at + 4) : [];
    return { name, beside: [...beside, ...namespaceWords, ...given.filter((word) => word !== plain[at])] };
  });
}

/** Returns the mentions in the object's status, Events and log lines, including outdated ones. */
export function mentionsInStatements(view: View, object: KubeObject): Mention[] {
  const { kind } = view.nameOf(object);
  const lines = (logLinesBySubject(view).get(object.name) ?? []).filter(
    ({ namespace }) => !namespace || namespace === object.namespace,
  );
  const texts = [
    ...(object.body?.conditions ?? []).map(({ message }) => message),
    ...(object.body?.messages ?? []).map(({ text }) => text),
    ...eventsNaming(view, object).map(({ body }) =>
      [kind, ''].includes(body?.event?.about.kind ?? '') ? body?.event?.message : '',
    ),
    ...lines.map((line) => (line.kind?.toLowerCase() === kind.toLowerCase() ? line.text : '')),
  ];
  const kinds = kindWords(view.snapshot.types);
  const mentions = (all: (string | undefined)[]): Mention[] =>
    [...new Set(all)].flatMap((text) => mentionsIn(text, kinds));
  const kept = (object.body?.said ?? [])
    .map((each) => each.split(' '))
    .map(([name = '', ...beside]) => ({ name, beside }));
  const unsure = mentions(lines.map((line) => (line.kind ? '' : line.text)));
  return [...kept, ...mentions(texts), ...unsure.map((mention) => ({ ...mention, unsure: true }))];
}

type Logged = { kind?: string; namespace?: string; text: string };

function logLinesBySubject(view: View): Map<string, Logged[]> {
  return view.memo('log lines by subject', () => {
    const lines = new Map<string, Logged[]>();
    for (const { subject, text } of Object.values(view.snapshot.answers.logs).flat())
      if (subject && !lines.get(subject.name)?.push({ ...subject, text }))
        lines.set(subject.name, [{ ...subject, text }]);
    return lines;
  });
}
