import { isAbove, referrersIn, targetsOf } from '../../graph/references.ts';
import { namesIn } from '../../messages/log-evidence.ts';
import type { Statement } from '../../messages/statements.ts';
import { speaksOf } from '../../messages/topics.ts';
import { distance, endingsOf } from '../../snapshot/kinds.ts';
import { compareRefs } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { Hold } from '../subjects.ts';
import { refusedFor, searchedTypes } from './user-search.ts';

/** A live object that a field ties to the stuck one. */
export interface User {
  object: KubeObject;
  /** The field, and whose it is. */
  via: string;
  /** It is an owner or a dependent, or only keeps a record, and so as a rule holds nothing up. */
  incidental: boolean;
}

export function usersOf(hold: Hold): User[] {
  const { view, object } = hold;
  const referring = searchedTypes(hold).flatMap((type) =>
    referrersIn(view, type, object).map(({ from, reference: { path } }) => ({
      object: from,
      via: `its ${path}`,
      incidental:
        isAbove(from, object) ||
        isAbove(object, from) ||
        (path.startsWith('status') && distance(from.type, view.type(object.type)?.group ?? '') > 1),
    })),
  );
  const listed = (object.body?.references ?? [])
    .filter(({ path }) => speaksOf('userList', path))
    .flatMap((reference) =>
      targetsOf(view, object, reference).flatMap((ref) => {
        const user = view.objects.get(ref);
        return user ? { object: user, via: reference.path, incidental: false } : [];
      }),
    );
  const users = [...listed, ...referring]
    .filter((user) => !user.object.deletionTimestamp && user.object !== object)
    .sort((a, b) => Number(b.incidental) - Number(a.incidental));
  return [...new Map(users.map((user) => [user.object, user])).values()].sort((a, b) =>
    compareRefs(a.object, b.object),
  );
}

/** Those that the words point to, by name, by kind, or as the dependents that they speak of. */
export function usersMeant({ view, object }: Hold, users: User[], { text, kind }: Statement): User[] {
  // A denial or a refusal names kinds too, and has a cause of its own.
  if (kind === 'denial' || kind === 'refusal') return [];
  const words = new Set(namesIn(text.toLowerCase()));
  const own = endingsOf(view.nameOf(object).kind);
  const named = users.filter((user) => user.object.name !== object.name && words.has(user.object.name));
  const ofKind = users.filter((user) => {
    const type = view.type(user.object.type);
    const endings = endingsOf(type?.kind ?? '').filter((ending) => !own.includes(ending));
    return (
      endings.some((ending) => words.has(ending) || words.has(`${ending}s`)) ||
      (type && user.object.type !== object.type && words.has(type.resource))
    );
  });
  const outright = speaksOf('use', text);
  // "Failed to delete member m-1: timeout" names a user, and is an error of its own.
  if (!outright && kind === 'error' && (speaksOf('fault', text) || speaksOf('lack', text))) return [];
  const dependents = outright || speaksOf('dependents', text);
  if (!dependents && kind === 'routine' && speaksOf('progress', text)) return [];
  if (named.length + ofKind.length === 0) {
    // Users of another kind do not stand in for a kind that the words name and that was not read.
    const elsewhere = [...refusedFor(view, object)].some((key) => {
      const type = key === object.type ? undefined : view.type(key);
      return type && (words.has(type.kind.toLowerCase()) || words.has(type.resource));
    });
    return dependents && !elsewhere ? users.filter(({ incidental }) => !incidental) : [];
  }
  return [
    ...new Set([
      ...named,
      ...ofKind.filter(({ incidental }) => dependents || kind !== 'routine' || !incidental),
    ]),
  ];
}
