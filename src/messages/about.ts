import { groupBy } from '../model/group-by.ts';
import { groupDistance, wordSuffixesOf } from '../snapshot/kinds.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { namespaceIn } from './kubernetes.ts';
import { namesIn } from './log-evidence.ts';
import { mentionsIn, resolve, terminatingNamed } from './mentions.ts';
import type { Statement } from './statements.ts';

// A log line that mentions an object shows that a controller is running. Its error may still be about another object.

type LinesByName = Map<string, { line: Statement }[]>;

export function indexLinesByName(lines: Statement[]): LinesByName {
  const pairs = lines.flatMap((line) =>
    [
      ...new Set([
        ...(line.subject ? [line.subject.name] : namesIn(line.text)),
        ...namesIn(`${line.alsoNames ?? ''}`),
      ]),
    ].map((name) => ({ name, line })),
  );
  return groupBy(pairs, (pair) => pair.name);
}

export function linesMentioning(view: View, lines: LinesByName, object: KubeObject): Statement[] {
  return (lines.get(object.name) ?? [])
    .map(({ line }) => line)
    .filter((line) => names(view, line, object) || namesInField(line, object));
}

function namesInField({ alsoNames = [], subject }: Statement, { namespace, name }: KubeObject): boolean {
  return alsoNames.includes(`${namespace}/${name}`) || (subject?.name !== name && alsoNames.includes(name));
}

function names(view: View, { subject, text }: Statement, { type, namespace, name }: KubeObject): boolean {
  const kind = view.type(type)?.kind.toLowerCase() ?? '';
  if (subject) {
    const sameKind = !subject.kind || subject.kind.toLowerCase() === kind;
    return subject.name === name && sameKind && (!subject.namespace || subject.namespace === namespace);
  }
  if (!namesIn(text).includes(name)) return false;
  const keys: string[] =
    text.match(/(?<![\w./-])[a-z0-9-]{1,63}\/[a-z0-9.-]{0,252}[a-z0-9](?![\w/-])/g) ?? [];
  if (
    keys.includes(`${namespace}/${name}`) ||
    text.includes(`/namespaces/${namespace}/${view.type(type)?.resource}/${name}`)
  )
    return true;
  // Reject a line about a same-named object in another namespace, or about another object of this type.
  const other = (key: string): boolean => {
    const [space, otherName = ''] = key.split('/');
    return (
      (!!namespace && otherName === name) ||
      view.objects.get({ type, namespace: space, name: otherName }) !== undefined
    );
  };
  const stated = namespaceIn(text);
  if (keys.some(other) || (namespace && stated && stated !== namespace)) return false;
  // A name such as `cluster` or `default` is an everyday word too.
  return (
    /[\d-]/.test(name) ||
    text.toLowerCase().includes(kind) ||
    wordSuffixesOf(view.type(type)?.kind ?? '').some((word) =>
      text.toLowerCase().includes(`${word} ${name}`),
    ) ||
    text.includes(`"${name}"`) ||
    text.includes(`/${name}`)
  );
}

/** Returns true if the object is the line's subject: the first object of its project that the line mentions. */
export function isAbout(view: View, line: Statement, object: KubeObject): boolean {
  if (!names(view, line, object)) return false;
  const { subject, text } = line;
  const isSameProject = (type: string): boolean =>
    type === object.type || (type.includes('.') && groupDistance(object.type, splitTypeKey(type).group) <= 1);
  if (subject) {
    const reconciled = view.typesNamed(subject.controller ?? '').map(({ kind }) => kind);
    return !!subject.kind || reconciled.length === 0 || reconciled.includes(view.nameOf(object).kind);
  }
  const mentioned = mentionsIn(view, text, [object.namespace]).flatMap(
    (mention) => resolve(view, mention) ?? [],
  );
  const hasKind = (other: KubeObject): boolean =>
    text.toLowerCase().includes(view.nameOf(other).kind.toLowerCase());
  // The word before a slash is a namespace or a type, not a name.
  for (const word of namesIn(text.replace(/[\w.-]{1,253}\/(?=\w)/g, ''))) {
    const others = [...mentioned.filter(({ name }) => name === word), ...terminatingNamed(view, word)].filter(
      (other) => other !== object && isSameProject(other.type),
    );
    if (word === object.name)
      return hasKind(object) || !others.some((other) => other.type !== object.type && hasKind(other));
    if (others.length > 0 && word !== object.namespace && (/[\d-]/.test(word) || others.some(hasKind)))
      return false;
  }
  return false;
}
