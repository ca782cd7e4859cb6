import { type Link, linksFrom, linksTo } from '../../graph/links.ts';
import { isContainerOrOwner } from '../../graph/references.ts';
import { namesIn } from '../../messages/log-evidence.ts';
import type { Statement } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { preferring } from '../../model/preferring.ts';
import { domainOf, operatorFinalizersOf, vendorOf } from '../../snapshot/finalizers.ts';
import { groupDistance, wordSuffixesOf } from '../../snapshot/kinds.ts';
import { compareRefs } from '../../snapshot/object-index.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types, typeKey } from '../../snapshot/types.ts';
import { attachmentsToDetach } from '../drain-blocked/drain.ts';
import type { PendingFinalizer } from '../subjects.ts';
import { searchedTypes, typesOverBudget } from './user-search.ts';

/** A live object that is linked to the stuck object. */
export interface User {
  object: KubeObject;
  link: Link;
  /** True for a link that rarely blocks: an owner or dependent, a mere record, or a possible name collision. */
  incidental: boolean;
}

/** Returns true if only a field's value matches the name, which can be a coincidence. */
export const isByValue = ({ link }: User): boolean => link.by === 'value';

/** Returns the live objects that may use the stuck object, most likely first. */
export function referringUsersOf(pending: PendingFinalizer): User[] {
  const { view, object } = pending;
  const searched = searchedTypes(pending);
  const referring = linksTo(view, object).flatMap((link): User[] => {
    const { from, by } = link;
    if (by === 'owner') return isSharedWork(pending, from) ? [{ object: from, link, incidental: false }] : [];
    const counts = (by === 'field' || by === 'value') && searched.includes(from.type);
    return counts ? [{ object: from, link, incidental: isIncidental(pending, link) }] : [];
  });
  const listed = linksFrom(view, object)
    .filter(({ path }) => matchesTopic('userList', path))
    .map((link) => ({ object: link.to, link, incidental: false }));
  const attached = attachmentsToDetach(pending).map((link) => ({
    object: link.from,
    link,
    incidental: false,
  }));
  const users = [...referring, ...listed, ...attached]
    .filter((user) => !user.object.deletionTimestamp)
    .sort((a, b) => compareRefs(a.object, b.object))
    .sort(
      preferring<User>(
        ({ incidental }) => !incidental,
        ({ link }) => link.by !== 'value',
        // Prefer status to spec: a spec is only a request, while a status shows what the controller granted.
        ({ link }) => link.path.startsWith('status'),
      ),
    );
  const seen = new Set<KubeObject>();
  return users.filter((user) => !seen.has(user.object) && seen.add(user.object));
}

function isIncidental(pending: PendingFinalizer, { from, to, by, path }: Link): boolean {
  return (
    isContainerOrOwner(from, to) ||
    isContainerOrOwner(to, from) ||
    (path.startsWith('status') && groupDistance(from.type, splitTypeKey(to.type).group) > 1) ||
    (by === 'value' && !hasUniqueName(pending, from.namespace))
  );
}

/** Returns true if the name alone identifies the object: not a plain word, and shared only with its dependents. */
function hasUniqueName({ view, object }: PendingFinalizer, fromNamespace: string | undefined): boolean {
  const { name } = object;
  const isNameCollision = (other?: KubeObject): boolean => !!other && !isContainerOrOwner(object, other);
  return view.memo(
    `only one so named|${object.uid}|${fromNamespace}`,
    () =>
      /[a-z]/.test(name) &&
      /[^a-z]/.test(name) &&
      !view.snapshot.types.some(
        (type) =>
          typeKey(type) !== Types.event &&
          isNameCollision(
            view.objects.get({
              type: typeKey(type),
              namespace: type.namespaced ? fromNamespace : undefined,
              name,
            }),
          ),
      ),
  );
}

/**
 * Returns true if the dependent has another live owner of the same kind, and belongs to the finalizer's project.
 * The dependent outlives any single owner, and the project keeps every owner until the shared work is done.
 */
function isSharedWork({ view, object, finalizer }: PendingFinalizer, dependent: KubeObject): boolean {
  return (
    (dependent.owners?.length ?? 0) > 1 &&
    vendorOf(splitTypeKey(dependent.type).group) === vendorOf(domainOf(finalizer)) &&
    operatorFinalizersOf(dependent).length > 0 &&
    ownersOf(view, dependent).some(
      ({ type, deletionTimestamp }) => type === object.type && !deletionTimestamp,
    )
  );
}

/** Returns the users that the text mentions by name, and the users that it mentions by kind. */
export function usersNamed(
  { view, object }: PendingFinalizer,
  users: User[],
  text: string,
): [User[], User[]] {
  const words = new Set(namesIn(text.toLowerCase()));
  const own = wordSuffixesOf(view.nameOf(object).kind);
  const named = users.filter((user) => user.object.name !== object.name && words.has(user.object.name));
  const ofKind = users.filter((user) => {
    const type = view.type(user.object.type);
    const endings = wordSuffixesOf(type?.kind ?? '').filter((ending) => !own.includes(ending));
    return (
      endings.some((ending) => words.has(ending) || words.has(`${ending}s`)) ||
      (type && user.object.type !== object.type && words.has(type.resource))
    );
  });
  return [named, ofKind];
}

/** Returns the users that a statement points to: by name, by kind, or as dependents in general. */
export function usersImplicated(
  pending: PendingFinalizer,
  users: User[],
  { text, kind, medium }: Statement,
): User[] {
  const { view, object } = pending;
  // A denial or refusal also names kinds, but has its own cause.
  if (kind === 'denial' || kind === 'refusal') return [];
  const [named, ofKind] = usersNamed(pending, users, text);
  const reportsUse = matchesTopic('use', text);
  // "Failed to delete member m-1: timeout" names a user, but is a separate error.
  if (!reportsUse && kind === 'error' && (matchesTopic('fault', text) || matchesTopic('lack', text)))
    return [];
  const dependents = reportsUse || matchesTopic('dependents', text);
  if (!dependents && kind === 'routine' && matchesTopic('progress', text)) return [];
  if (named.length + ofKind.length === 0) {
    const words = new Set(namesIn(text.toLowerCase()));
    // If the message names a kind that was not read, do not blame users of another kind.
    const elsewhere = [...typesOverBudget(view, object)].some((key) => {
      const type = key === object.type ? undefined : view.type(key);
      return type && (words.has(type.kind.toLowerCase()) || words.has(type.resource));
    });
    const likely = dependents && !elsewhere ? users.filter(({ incidental }) => !incidental) : [];
    return likely.every(isByValue) ? likely : likely.filter((user) => !isByValue(user));
  }
  // A busy controller logs related kinds all the time, so a kind alone in a log is not evidence.
  const isMeant = ({ incidental, link }: User): boolean =>
    dependents || (kind === 'routine' ? medium !== 'log' && !incidental : !incidental || link.by !== 'value');
  return [...new Set([...named, ...ofKind.filter(isMeant)])];
}
