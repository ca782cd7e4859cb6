import { callsOf, type ProgramCall, type ShellWord } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import type { Remedy } from '../model/report.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { isForbidden } from './notes.ts';
import { resolveType } from './targets.ts';

/**
 * Replaces the command of a manual fix with "ask a cluster admin" if it needs a type, a namespace or a log that the scan
 * was forbidden to read. A user who cannot read an object is assumed to be unable to change it too.
 */
export function withAdminNotices(view: View, remedies: Remedy[]): Remedy[] {
  // The gaps of a dump are those of whoever collected it, and say nothing about the user.
  if (view.snapshot.source.type === 'dump' || !hasDenials(view)) return remedies;
  return remedies.map((remedy) => {
    const calls = remedy.command ? callsOf(remedy.command) : [];
    const denial = calls.map((call) => deniedAccessOf(view, call)).find(Boolean);
    if (!denial) return remedy;
    return {
      ...remedy,
      summary: `${remedy.summary.replace(/:$/, '.')} Ask a cluster admin to do this: you cannot ${denial}.`,
      command: remedy.automatic ? remedy.command : undefined,
    };
  });
}

function hasDenials(view: View): boolean {
  const { gaps, failures } = view.snapshot;
  return view.memoFor(hasDenials, undefined, () =>
    [...gaps, ...Object.values(failures)].some(({ reason }) => reason === 'forbidden'),
  );
}

/** Returns the forbidden read that shows that the user cannot run the call, as in `list leases cluster-wide`. */
function deniedAccessOf(view: View, call: ProgramCall): string | undefined {
  const { args } = call;
  const [verb] = args;
  const namespace = args.includes('-n') ? String(args[args.indexOf('-n') + 1]) : undefined;
  if (verb === 'logs' && cannotReadLogs(view, namespace)) return `read logs in namespace ${namespace}`;
  const denied = targetsOfCall(view, call).filter(({ type, name }) => {
    if (!isForbidden(view, type) || view.coverage(type, namespace) !== 'none') return false;
    // A user can often get an object that they cannot list, such as their own namespace.
    const isRead = verb === 'get' || verb === 'describe';
    return !(isRead && name && view.objects.get({ type, namespace, name }));
  });
  const resources = denied.map(({ type }) => view.type(type)?.resource ?? type);
  if (resources.length === 0) return undefined;
  // The scan falls back to only a few namespaces, so "cluster-wide" is all that is known about any other.
  return `list ${listOf(resources, 2)} cluster-wide`;
}

function cannotReadLogs(view: View, namespace: string | undefined): boolean {
  return Object.entries(view.snapshot.failures).some(
    ([key, { reason }]) => reason === 'forbidden' && key.startsWith(`logs|${namespace}|`),
  );
}

/** Returns the types that a call reads or writes, each with the object's name if the call gives one. */
function targetsOfCall(view: View, { program, args }: ProgramCall): { type: string; name?: string }[] {
  // Helm stores its releases in Secrets.
  if (program === 'helm') return [{ type: 'secrets' }];
  if (program !== 'kubectl' && program !== 'stuckctl') return [];
  const word: ShellWord | undefined = args[args[0] === 'rollout' ? 2 : 1];
  // A command substitution stands for the output of `kubectl api-resources`, which never includes Secrets.
  if (typeof word === 'object')
    return view.snapshot.types
      .filter(({ namespaced, resource }) => resource !== 'secrets' && (namespaced || !args.includes('-n')))
      .map((type) => ({ type: typeKey(type) }));
  const [types = '', name] = word?.split('/') ?? [];
  return types.split(',').flatMap((each) => {
    const type = typeKeyOfWord(view, each);
    return type ? { type, name } : [];
  });
}

/** Returns undefined for a word that is not a resource type, such as the `-f` of `kubectl create -f`. */
function typeKeyOfWord(view: View, word: string): string | undefined {
  return view.memoFor(typeKeyOfWord, word, () => {
    try {
      return typeKey(resolveType(view.snapshot.types, word));
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  });
}
