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
import {
  cannotListReleaseSecrets,
  inRelease,
  isKnownRelease,
  releaseNamed,
  releaseNotFound,
} from './release.ts';
import { parseTargets, resolveType, type TargetWords, UnknownType } from './targets.ts';

/** The objects to report on. Their chains of blockers are followed outside the scope too. */
export interface Scope {
  targets: TargetWords[];
  namespace: string | undefined;
  /** The namespace for a namespaced target when there is no `-n`; undefined for any namespace. */
  defaultNamespace: string | undefined;
  /** Set whenever only some of a namespace's objects are in scope, including for a Helm release. */
  selector: Selector | undefined;
  /** The name of a Helm release, in `namespace` or else `defaultNamespace`. Its objects may be anywhere. */
  release: string | undefined;
  /** If true, a missing target or type is not an error: its deletion has finished. */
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

/** Helm's own rule for release names. It also keeps a name from being parsed as a flag. */
const RELEASE_NAME = /^[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?$/;

function checkRelease(release: string, words: string[], allNamespaces: boolean | undefined): void {
  if (!RELEASE_NAME.test(release))
    throw new UserError(
      `"${release}" is not the name of a Helm release`,
      'Use the name that `helm list` shows, and give the namespace with -n.',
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
      // Only a group-qualified name can be the type of a deleted CRD. A bare word is more likely a typo.
      if (error instanceof UnknownType && scope.mayBeGone && word.includes('.')) return [];
      throw error;
    }
  });
}

export function releaseIn(view: View, { release, namespace, defaultNamespace }: Scope): Named | undefined {
  return release ? releaseNamed(view, release, namespace ?? defaultNamespace) : undefined;
}

/** Returns an error if the scope's release is not found. A typo and a finished uninstall look the same. */
export function missingRelease(view: View, scope: Scope): UserError | undefined {
  const release = releaseIn(view, scope);
  if (!release || isKnownRelease(view, release) || inRelease(view, view.terminating(), release).length > 0)
    return undefined;
  // Helm's record is a Secret. If Secrets cannot be listed, the report shows that as a gap instead.
  return cannotListReleaseSecrets(view, release.namespace) ? undefined : releaseNotFound(view, release);
}

const SOME_EVENTS: Gap = {
  resource: Types.event,
  reason: 'not-collected',
  message:
    'the cluster has many Events, and only some were listed. Run the command against the live cluster.',
};

/** Returns the terminating objects in scope, and the named targets even if they are live. */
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

/** Returns a test for objects in the scope: selected directly, or inside a selected namespace or CRD. */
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
  const sameNamed = view.objects.select(
    ref.type,
    undefined,
    ({ name, deletionTimestamp }) => name === ref.name && (!scope.mayBeGone || !!deletionTimestamp),
  );
  // Without -n, a terminating object of that name elsewhere is surely what the user meant. Do not report it deleted.
  if (scope.mayBeGone && (scope.namespace || sameNamed.length === 0)) return;
  const source = view.snapshot.source.type === 'dump' ? ' in the dump' : '';
  const spaces = sameNamed.flatMap(({ namespace }) => namespace ?? []);
  throw new UserError(
    `${view.label(ref)} was not found${source}`,
    spaces.length > 0
      ? `There is one in namespace ${listOf(spaces)}: add -n ${spaces[0]}.`
      : 'It may already be deleted. Omit the target to see all stuck objects.',
  );
}
