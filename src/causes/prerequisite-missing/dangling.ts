import { linksFrom } from '../../graph/links.ts';
import { asReference, isContainerOrOwner, referencesOf, targetsOf } from '../../graph/references.ts';
import { namesIn } from '../../messages/log-evidence.ts';
import { mentionsIn } from '../../messages/mentions.ts';
import type { Statement } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { rbacCoverage, rolesAllow } from '../../rbac/grants.ts';
import { groupDistance, wordSuffixesOf } from '../../snapshot/kinds.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { Reference } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import { listWithinBudget } from '../in-use/user-search.ts';
import type { PendingFinalizer } from '../subjects.ts';

/** Confirming a dangling reference costs one GET. */
const MAX_CONFIRMED = 3;
/** The types that store a cleanup's credentials and settings. Other built-in kinds, like Role, are common words. */
const INPUTS = ['secrets', 'configmaps'];

/** A spec field that refers to an object that does not exist. */
export interface DanglingReference {
  /** The field, as the report shows it. */
  path: string;
  target: ObjectRef;
}

/** Returns the object's dangling references. With `statement`, returns only those that it mentions. */
export function danglingReferences(pending: PendingFinalizer, statement?: Statement): DanglingReference[] {
  const { view, object, sampled } = pending;
  // If the spec refers to the object's own dependents, the cleanup is expected to delete them.
  if (!statement && linksFrom(view, object).some(({ to }) => isContainerOrOwner(object, to))) return [];
  // Ignore the status: it lists objects that the controller created, and that its cleanup rightly deleted.
  return [...referencesOf(object), ...(statement ? namedByError(pending, statement) : [])]
    .filter(({ path }) => path.startsWith('spec') && !matchesTopic('userList', path))
    .flatMap((reference) => {
      const targets = targetsOf(view, object, reference);
      const [target] = targets;
      const found =
        target &&
        targets.every((each) => isUnlisted(pending, object, reference, each)) &&
        isPointer(object, reference, target) &&
        (statement ? isMentioned(pending, reference, target, statement) : !isBare(reference)) &&
        canRead(pending, target) &&
        !(isNotAReference(pending, reference) ?? !statement);
      const isWithheld = object.body?.values?.some(({ path, name }) => path === reference.path && !name);
      const note =
        isWithheld && !referencesOf(object).includes(reference) ? ' (inferred from the message)' : '';
      return found ? { path: reference.path + note, target, targets } : [];
    })
    .slice(0, MAX_CONFIRMED)
    .filter(({ targets }) =>
      targets.every((each) => {
        const placed = each.namespace || !view.type(each.type)?.namespaced;
        return !sampled || !placed || view.isAbsent(each);
      }),
    );
}

/** A scan drops plain values that match no object, so take the name from an error that mentions the same kind. */
function namedByError({ view, object }: PendingFinalizer, { text }: Statement): Reference[] {
  const named = mentionsIn(view, text, [object.namespace]).flatMap(({ refs }) => refs);
  return (object.body?.values ?? []).flatMap((value) => {
    const reference = asReference(view, object, value);
    const types = targetsOf(view, object, reference).map(({ type }) => type);
    const ref = named.findLast(({ type, name }) => types.includes(type) && (value.name ?? name) === name);
    const isKept = referencesOf(object).some(({ path }) => path === value.path);
    return ref && !isKept ? { ...reference, namespace: ref.namespace, name: ref.name } : [];
  });
}

/** A reference with no namespace may mean the controller's namespace, or any if the source is cluster-scoped. */
function isUnlisted(
  { view, controller }: PendingFinalizer,
  from: KubeObject,
  reference: Reference,
  target: ObjectRef,
): boolean {
  const { type, namespace, name } = target;
  if (view.coverage(type, namespace) !== 'whole' || view.objects.get(target)) return false;
  // A field named after the object's own kind, without "Ref", is the object's external name.
  if (type === from.type && !reference.typed && !/Ref/.test(reference.path)) return false;
  if (reference.namespace || !view.type(type)?.namespaced) return true;
  if (!namespace) return view.objects.select(type, undefined, (other) => other.name === name).length === 0;
  return !view.objects.get({ type, namespace: controller?.principal.account.namespace, name });
}

/** `clusterName` could name a cloud resource, unless the project itself has that kind. */
function isPointer({ type }: KubeObject, { typed, path }: Reference, target: ObjectRef): boolean {
  const far = groupDistance(type, splitTypeKey(target.type).group);
  if (typed || far <= 1 || INPUTS.includes(target.type)) return true;
  return far === 2 && !/Names?$/.test(path);
}

function isMentioned(
  { view, object }: PendingFinalizer,
  reference: Reference,
  target: ObjectRef,
  { text, kind }: Statement,
): boolean {
  const words = new Set(namesIn(text.toLowerCase()));
  const own = wordSuffixesOf(view.nameOf(object).kind);
  const field =
    reference.path
      .replace(/\.name$/, '')
      .split('.')
      .at(-1) ?? '';
  const terms = [
    ...wordSuffixesOf(view.nameOf(target).kind),
    ...field.split(/(?=[A-Z])/).slice(0, -1),
    field,
    'reference',
  ]
    .map((term) => term.toLowerCase())
    .filter((term) => !own.includes(term));
  const named =
    terms.some((term) => words.has(term)) || (reference.name !== object.name && words.has(reference.name));
  return named && !matchesTopic('fault', text) && (kind === 'wait' || matchesTopic('lack', text));
}

/** A field that is only named after a kind could name something outside the cluster. */
function isBare({ typed, path }: Reference): boolean {
  return !typed && !/(Ref|Reference|Name|\.name)s?$/.test(path);
}

/** A controller cannot depend on an object that it is not allowed to read. */
function canRead({ view, controller }: PendingFinalizer, { type, namespace, name }: ObjectRef): boolean {
  if (!controller || rbacCoverage(view, namespace) !== 'whole') return true;
  const access = { user: controller.principal.user, ...splitTypeKey(type), name };
  const targetNamespace = namespace ?? controller.principal.account.namespace;
  return ['get', 'list'].some((verb) => rolesAllow(view, { ...access, verb, namespace: targetNamespace }));
}

/**
 * Returns true if, in live objects of the same kind, the field points at nothing or at the object's own dependents.
 * Returns undefined if the objects that were read show neither, and the budget left some unread.
 */
function isNotAReference(pending: PendingFinalizer, { path, name }: Reference): boolean | undefined {
  const { view, object } = pending;
  return view.memo(
    `not a reference|${object.type}|${path}|${view.isSample(`not a reference|${object.type}|${path}`, object) && name}`,
    () => {
      const read = listWithinBudget(view, object.type, object);
      const targets = view.objects
        .select(object.type, undefined, ({ deletionTimestamp }) => !deletionTimestamp)
        .flatMap((from) =>
          (from.body?.references ?? [])
            .filter((reference) => reference.path === path)
            .map((reference) => ({
              from,
              reference,
              found: targetsOf(view, from, reference)
                .map((ref) => view.objects.get(ref))
                .find(Boolean),
            })),
        );
      const made = targets.some(({ from, found }) => found?.owners?.some(({ uid }) => uid === from.uid));
      const others = targets.filter(({ reference }) => reference.name !== name);
      const isNone = made || (!/Ref/.test(path) && others.length > 0 && others.every(({ found }) => !found));
      return isNone || read ? isNone : undefined;
    },
  );
}
