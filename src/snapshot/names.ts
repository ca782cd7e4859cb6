// The names of other objects that an object holds, wherever it holds them and however the field is spelled.
import { type Mark, marks } from '../catalog/marks.ts';
import { at, isRecord, nonEmpty } from '../model/json.ts';
import { WITHHELD } from './distil/annotations.ts';
import { eventsNaming } from './events.ts';
import type { KubeObject } from './schema/object.ts';
import { isBuiltInGroup, splitTypeKey } from './types.ts';
import type { View } from './view.ts';

const NAME = /[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?/g;
/** A longer value is a document or a sentence, and no reference. */
const LONGEST_REFERENCE = 600;

export const isCustomType = (type: string): boolean => !isBuiltInGroup(splitTypeKey(type).group);

/** Every word in the fields of a custom resource. It may hold a password, so keep only what `namesAmong` returns. */
export function wordsInFields(type: string, raw: unknown): string[] {
  if (!isCustomType(type) || !isRecord(raw)) return [];
  const words = new Set<string>();
  const { metadata: _, apiVersion: __, kind: ___, ...fields } = raw;
  const pending: unknown[] = [fields, at(raw, 'metadata', 'annotations')];
  for (const value of pending) {
    if (typeof value === 'object') for (const item of Object.values(value ?? {})) pending.push(item);
    else if (typeof value === 'string' && value.length <= LONGEST_REFERENCE && !/\s/.test(value))
      for (const word of value.split(/[/:,]/)) words.add(word);
  }
  return [...words];
}

/** Those of the words that some object is called, which the snapshot holds anyway. */
export function namesAmong(words: string[], names: ReadonlySet<string>): string[] | undefined {
  return nonEmpty(words.filter((word) => names.has(word)).sort());
}

/** The objects that its marks say manage it. */
export function managersNamedBy(object: KubeObject): { mark: Mark; name: string; namespace?: string }[] {
  const { marks: kept, labels, annotations } = object;
  if (!kept && !labels && !annotations) return [];
  const values = (key = ''): string[] =>
    [kept?.[key], labels?.[key], annotations?.[key]].flatMap((each) =>
      each && each !== WITHHELD ? each : [],
    );
  return marks.flatMap((mark) =>
    values(mark.name).map((value) => {
      // As in `NAMESPACE/NAME`, or Argo CD's `NAMESPACE_NAME:GROUP/KIND:...`.
      const [name = '', namespace] = (value.split(':')[0] ?? '').split(/[/_]/).reverse();
      return { mark, name, namespace: values(mark.namespace)[0] ?? (namespace || undefined) };
    }),
  );
}

/**
 * The owners that its labels and annotations name, as they do where an owner reference cannot cross a namespace.
 * `anywhere`: the key says that the value is an object, and nothing that could be read says where.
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

/** Every word that was said of it, in its status, an event or a log, whether or not that still holds. */
export function wordsSaidOf(view: View, object: KubeObject): string[] {
  const texts = [
    ...(object.body?.conditions ?? []).map(({ message }) => message),
    ...(object.body?.messages ?? []).map(({ text }) => text),
    ...eventsNaming(view, object).map(({ body }) => body?.event?.message),
    ...(loggedAbout(view).get(object.name) ?? []).flatMap(({ namespace, text }) =>
      !namespace || namespace === object.namespace ? text : [],
    ),
  ];
  return [...new Set(texts.flatMap((text) => text?.match(NAME) ?? []))];
}

function loggedAbout(view: View): Map<string, { namespace?: string; text: string }[]> {
  return view.memo('log lines by subject', () => {
    const lines = new Map<string, { namespace?: string; text: string }[]>();
    for (const { subject, text } of Object.values(view.snapshot.answers.logs).flat())
      if (subject && !lines.get(subject.name)?.push({ ...subject, text }))
        lines.set(subject.name, [{ ...subject, text }]);
    return lines;
  });
}
