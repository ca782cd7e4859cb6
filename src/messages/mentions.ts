import { groupBy } from '../model/group-by.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** An object that a message names by its kind and name. */
export interface Mention {
  /** The objects that the mention could mean. Several groups may share a kind, and the namespace may be omitted. */
  refs: ObjectRef[];
  /** The message gave the namespace. */
  qualified: boolean;
  /** The name is in double quotes, as the API server writes it. */
  quoted: boolean;
  /** The text that leads up to the kind. */
  before: string;
  /** The text that follows the name. */
  after: string;
}

const PAIR =
  /(?<![\w.-])([A-Za-z][\w-]{1,62}(?:\.[a-z0-9.-]{1,200}[a-z0-9])?)(?=(\/|=|:? )(["'[]{0,2})(?:([a-z0-9-]{1,63})\/)?([a-z0-9](?:[a-z0-9.:-]{0,251}[a-z0-9])?)(?![\w-]))/g;

/** `namespaces` are tried, in order, for a namespaced kind when the message gives none. */
export function mentionsIn(view: View, text: string, namespaces: (string | undefined)[]): Mention[] {
  const mentions: Mention[] = [];
  for (const match of text.matchAll(PAIR)) {
    const [, word = '', separator = '', opening = '', stated, name = ''] = match;
    const dot = word.indexOf('.');
    const types = (dot < 0 ? view.typesNamed(word) : view.typesNamed(word.slice(0, dot), word.slice(dot + 1)))
      // Short names such as `no` and `sa` are everyday words.
      .filter((type) => word.length > 2 || (word.toLowerCase() === 'pv' && type.shortNames.includes('pv')));
    const refs = types.flatMap((type) => {
      const spaces = type.namespaced ? [...new Set(stated ? [stated] : namespaces)] : [undefined];
      return spaces.map((namespace) => ({ type: typeKey(type), namespace, name }));
    });
    // In "waiting for pod to stop", the word after the kind is not a name.
    const shaped = opening !== '' || stated !== undefined || separator === '/' || /[\d-]/.test(name);
    if (refs.length === 0 || !(shaped || refs.some((ref) => view.objects.get(ref)))) continue;
    const end =
      text.indexOf(
        name,
        match.index + word.length + separator.length + opening.length + (stated?.length ?? 0),
      ) + name.length;
    mentions.push({
      refs,
      qualified: stated !== undefined,
      quoted: opening === '"',
      before: text.slice(Math.max(0, match.index - 40), match.index),
      after: text.slice(end, end + 80),
    });
  }
  return mentions;
}

/** Returns the mentioned object, if it exists. A name unique among terminating objects is found in any namespace. */
export function resolve(view: View, { refs, qualified }: Mention): KubeObject | undefined {
  const exact = refs.map((ref) => view.objects.get(ref)).find(Boolean);
  if (exact) return exact;
  const elsewhere = terminatingNamed(view, refs[0]?.name ?? '').filter((object) =>
    refs.some(({ type }) => type === object.type),
  );
  return elsewhere.length === 1 && !qualified ? elsewhere[0] : undefined;
}

export function terminatingNamed(view: View, name: string): KubeObject[] {
  const byName = view.memo('terminating by name', () => groupBy(view.terminating(), (object) => object.name));
  return byName.get(name) ?? [];
}

/** Returns true if the text contains the type's kind as a word, singular or plural. */
export function namesKind(view: View, text: string, type: string): boolean {
  const { kind, resource } = view.type(type) ?? {};
  return text
    .toLowerCase()
    .split(/\W+/)
    .some((word) => word === kind?.toLowerCase() || word === resource);
}
