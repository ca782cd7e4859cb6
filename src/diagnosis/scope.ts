import { UserError } from '../model/errors.ts';
import type { Gap } from '../model/report.ts';
import { listEvents } from '../snapshot/events.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Named, Selector } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';
import { parseSelector, selects } from '../snapshot/selector.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { hasTrace, hidesRecords, inRelease, releaseNamed, releaseNotFound } from './release.ts';
import { parseTargets, resolveType, type TargetWords, UnknownType } from './targets.ts';

/** What is reported. The chain from there is followed wherever it leads. */
export interface Scope {
  targets: TargetWords[];
  namespace: string | undefined;
  /** Where a namespaced target is looked for without `-n`. Undefined for anywhere. */
  defaultNamespace: string | undefined;
  /** Present wherever only some of a namespace's objects are in scope, so with a release too. */
  selector: Selector | undefined;
  /** The name of a Helm release, in `namespace` or else `defaultNamespace`. Its objects may be anywhere. */
  release: string | undefined;
  /** A target that is gone, even with its whole type, is then no error: its deletion has finished. */
  mayBeGone: boolean;
  description: string;
  arguments: string[];
}

export interface ScopeFlags {
  namespace?: string;
  allNamespaces?: boolean;
  selector?: string;
  release?: string;
}

/** Helm's own rule, by which no name can pass for a flag. */
const RELEASE_NAME = /^[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?$/;

function checkRelease(release: string, words: string[], allNamespaces: boolean | undefined): void {
  if (!RELEASE_NAME.test(release))
    throw new UserError(
      `"${release}" is not the name of a Helm release`,
      'Give the name that `helm list` shows. Its namespace goes in -n.',
    );
  if (allNamespaces)
    throw new UserError('--release cannot be combined with -A', 'Give the namespace of the release with -n.');
  if (words.length > 0)
    throw new UserError('--release cannot be combined with a target', 'Give one or the other.');
}

export function scopeOf(
  words: string[],
  { namespace: given, allNamespaces, selector, release }: ScopeFlags,
  mayBeGone = false,
): Scope {
  if (given !== undefined && !/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(given)) {
    throw new UserError(
      `"${given}" is not a namespace name`,
      'Give -n a name, or use -A for all namespaces.',
    );
  }
  if (release !== undefined) checkRelease(release, words, allNamespaces);
  const targets = parseTargets(words);
  if (selector !== undefined && targets.some(({ name }) => name)) {
    throw new UserError(
      'a name cannot be combined with -l',
      'Give a type and a selector, as in `ns -l team=qa`.',
    );
  }
  const namespace = allNamespaces ? undefined : given;
  const where = namespace
    ? `namespace ${namespace}`
    : (targets.length === 0 && !release) || allNamespaces
      ? 'all namespaces'
      : undefined;
  const what = release
    ? `Helm release ${release}`
    : listOf(targets.map(({ type, name }) => (name ? `${type}/${name}` : type)));
  return {
    targets,
    namespace,
    defaultNamespace: undefined,
    selector: selector !== undefined ? parseSelector(selector) : release ? {} : undefined,
    release,
    mayBeGone,
    description: [what, what && where && 'in', where, selector && `with ${selector}`]
      .filter(Boolean)
      .join(' '),
    arguments: [
      ...words,
      ...(release ? ['--release', release] : []),
      ...(allNamespaces ? ['-A'] : namespace ? ['-n', namespace] : []),
      ...(selector ? ['-l', selector] : []),
    ],
  };
}

export const everything: Scope = scopeOf([], {});

export function resolveTargets(
  scope: Scope,
  types: ObjectType[],
): (Partial<ObjectRef> & { type: string; namespaced: boolean })[] {
  return scope.targets.flatMap(({ type: word, name }) => {
    try {
      const type = resolveType(types, word);
      return {
        type: typeKey(type),
        name,
        namespaced: type.namespaced,
        namespace: type.namespaced ? (scope.namespace ?? scope.defaultNamespace) : undefined,
      };
    } catch (error) {
      // Only a full name can be that of a deleted CRD's type. A bare word is more likely a typing error.
      if (error instanceof UnknownType && scope.mayBeGone && word.includes('.')) return [];
      throw error;
    }
  });
}

export function releaseIn(view: View, { release, namespace, defaultNamespace }: Scope): Named | undefined {
  return release ? releaseNamed(view, release, namespace ?? defaultNamespace) : undefined;
}

/** Why the scope's release seems not to exist. A mistyped name and a finished uninstall look the same. */
export function missingRelease(view: View, scope: Scope): UserError | undefined {
  const release = releaseIn(view, scope);
  if (!release || hasTrace(view, release) || inRelease(view, view.terminating(), release).length > 0)
    return undefined;
  // Its record is a Secret. Where those may not be listed, the report has a gap to say so.
  return hidesRecords(view, release.namespace) ? undefined : releaseNotFound(view, release);
}

const SOME_EVENTS: Gap = {
  resource: Types.event,
  reason: 'not-collected',
  message: 'the cluster has many, and only some were listed. Run the command on the cluster itself.',
};

/** The terminating objects in scope, and the named targets even if they are live. */
export function objectsInScope(view: View, scope: Scope): KubeObject[] {
  const wanted = (object: KubeObject): boolean =>
    !!object.deletionTimestamp && selects(scope.selector, object.labels);
  const release = releaseIn(view, scope);
  if (release) {
    const missing = !scope.mayBeGone && missingRelease(view, scope);
    if (missing) throw missing;
    return inRelease(view, view.terminating().filter(wanted), release);
  }
  if (scope.targets.length === 0) {
    const { namespace } = scope;
    if (namespace) listEvents(view, namespace);
    const inside = (object: KubeObject): boolean =>
      (object.type === Types.namespace ? object.name : object.namespace) === namespace;
    return view.terminating().filter((object) => wanted(object) && (!namespace || inside(object)));
  }
  const found = resolveTargets(scope, view.snapshot.types).flatMap(({ type, namespace, name }) => {
    const matches = view.objects.select(type, namespace, name ? (object) => object.name === name : wanted);
    // A cluster's Events are all listed when they are the target, so only a snapshot can lack them.
    if (view.isOnDemand(type) && view.coverage(type, namespace) === 'none' && !(name && matches.length > 0)) {
      view.missed.add(SOME_EVENTS);
      return matches;
    }
    if (name && matches.length === 0) reportMissing(view, scope, { type, namespace, name });
    return matches;
  });
  return [...new Set(found)];
}

/** Whether an object lies within the scope: selected by it, or held in a namespace or CRD that is. */
export function coverOf(
  { targets, selector, namespace }: Scope,
  inScope: KubeObject[],
): (ref: ObjectRef) => boolean {
  const unnarrowed = targets.length === 0 && !selector;
  if (unnarrowed && !namespace) return () => true;
  const selected = new Set(
    unnarrowed ? [idOf({ type: Types.namespace, name: namespace ?? '' })] : inScope.map(idOf),
  );
  return (ref) =>
    selected.has(idOf(ref)) ||
    selected.has(idOf({ type: Types.namespace, name: ref.namespace ?? '' })) ||
    selected.has(idOf({ type: Types.crd, name: ref.type }));
}

function reportMissing(view: View, scope: Scope, ref: ObjectRef): void {
  const namesakes = view.objects.select(
    ref.type,
    undefined,
    ({ name, deletionTimestamp }) => name === ref.name && (!scope.mayBeGone || !!deletionTimestamp),
  );
  // Without -n, a terminating namesake is surely what was meant, and "it is gone" would be false comfort.
  if (scope.mayBeGone && (scope.namespace || namesakes.length === 0)) return;
  const source = view.snapshot.source.type === 'dump' ? ' in the dump' : '';
  const spaces = namesakes.flatMap(({ namespace }) => namespace ?? []);
  throw new UserError(
    `${view.label(ref)} was not found${source}`,
    spaces.length > 0
      ? `There is one in namespace ${listOf(spaces)}: add -n ${spaces[0]}.`
      : 'It may be gone already. Leave out the target to see all that is stuck.',
  );
}
