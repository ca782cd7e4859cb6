import { kubectl } from '../../actions/command.ts';
import { releaseFixes } from '../../actions/finalizer-fixes.ts';
import { type Fix, manualDelete } from '../../actions/fix.ts';
import type { Link } from '../../graph/links.ts';
import type { Wait } from '../../graph/wait.ts';
import { asEvidence, type Statement } from '../../messages/statements.ts';
import { script } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { finalizersOf } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { storageWaits } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import { listOf } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import { isCleanupInProgress } from '../slow-deletion.ts';
import type { PendingFinalizer } from '../subjects.ts';
import { blockerFailureOf, detachAdvice } from './blocker.ts';
import { unsearchedTypes } from './user-search.ts';
import { isByValue, referringUsersOf, type User, usersImplicated, usersNamed } from './users.ts';

const MAX_NAMED = 5;

/** Finds live objects that refer to the stuck object, and that its controller's messages point to. */
export function referencedAndReported(pending: PendingFinalizer): (Draft | Wait)[] | undefined {
  const { current, error, lingering } = pending;
  // If there is an error, consider only the error. It outranks other messages even if it is about something else.
  const reported = error ? [error] : [...current, lingering ?? []].flat();
  const relevant = reported.filter(({ kind }) => kind !== 'denial' && kind !== 'refusal');
  const users = relevant.length > 0 ? referringUsersOf(pending) : [];
  for (const statement of relevant) {
    const meant = usersImplicated(pending, users, statement);
    if (meant.length > 0) return usedBy(pending, users, meant, statement);
  }
  return undefined;
}

/** Finds live objects that refer to the stuck object, as a guess when nothing else explains the wait. */
export function referencedOnly(pending: PendingFinalizer): (Draft | Wait)[] | undefined {
  // A live object has no wait to explain, and the search would cost lists for every type.
  if (!pending.object.deletionTimestamp) return undefined;
  // The blockers of a storage finalizer are known, so do not guess.
  if (storageWaits(pending.view, pending.object, pending.finalizer)) return undefined;
  const users = isCleanupInProgress(pending)
    ? []
    : referringUsersOf(pending).filter(({ incidental }) => !incidental);
  return users.length > 0 ? usedBy(pending, users, users) : undefined;
}

/** `meant` is the subset of `all` that `reported` points to. */
function usedBy(
  pending: PendingFinalizer,
  all: User[],
  meant: User[],
  reported?: Statement,
): (Draft | Wait)[] {
  const { view, object, statements } = pending;
  // Kubernetes itself enforces these waits, and they are reported as a cause of their own.
  const enforced = finalizersOf(object).flatMap((name) => storageWaits(view, object, name) ?? []);
  if (all.some((user) => enforced.some(({ on }) => on === user.object))) return enforced;

  const named = sampleOf(meant);
  const kinds = new Set(meant.map((user) => user.object.type));
  const others = sampleOf(all.filter((user) => !user.incidental && !kinds.has(user.object.type)));
  const labels = listOf([...new Set([...named, ...meant])].map((user) => view.label(user.object)));
  const many = meant.length > 1;
  const quoted = reported ?? statements[0];
  const isLikely =
    reported && (!meant.some(isByValue) || usersNamed(pending, meant, reported.text).flat().length > 0);
  // If there are several kinds of user, or some were not read, deleting these users may not help.
  const isSure =
    reported &&
    !meant.some(isByValue) &&
    kinds.size === 1 &&
    others.length === 0 &&
    unsearchedTypes(pending).length === 0;
  const attachment = named.find((user) => user.object.type === Types.attachment)?.object;
  const detach = attachment && detachAdvice(view, attachment);
  const failure =
    detach ?? named.map((user) => blockerFailureOf(view, user.object)).find((each) => each?.evidence.length);
  return [
    ...meant.map(({ object: on, link }): Wait => ({ on, type: 'used-by', via: viaOf(on, link) })),
    {
      key: object.uid,
      confidence: isLikely ? 'likely' : 'possible',
      summary: isLikely
        ? `${labels} still ${many ? 'use' : 'uses'} ${view.label(object)}.`
        : `${labels} still ${many ? 'refer' : 'refers'} to ${view.label(object)}, which may be why the controller waits.`,
      subject: view.nameOf(meant[0]?.object ?? object),
      evidence: [
        ...[...named, ...others].map((user) => ({
          text: describeUser(pending, user),
          source: view.label(user.object),
        })),
        quoted
          ? asEvidence(view, quoted)
          : {
              text: 'No message from the controller about this object since the deletion.',
              source: 'conditions, events and logs',
            },
        ...(failure?.evidence ?? []),
      ],
      details: unsearchedTypes(pending),
      // A reference does not show that the user is safe to delete, so no fix here is automatic.
      fixes: [
        ...(failure ? [failure.fix] : []),
        ...(detach ? [] : [stopUsingFix(pending, [...named, ...others])]),
        ...(isSure && !attachment ? [deleteUsersFix(named.map((user) => user.object))] : []),
        ...releaseFixes(view, object, pending.finalizer),
      ],
    },
  ];
}

/** Returns a few users, with at least one of each kind. */
function sampleOf(users: User[]): User[] {
  const firsts = [...groupBy(users, ({ object }) => object.type).values()].flatMap((alike) =>
    alike.slice(0, 1),
  );
  return [...new Set([...firsts, ...users])].slice(0, Math.max(MAX_NAMED, firsts.length));
}

function viaOf(user: KubeObject, { from, by, path }: Link): string {
  if (by === 'owner') return 'an owner reference';
  return from === user ? `its ${path}` : path;
}

function describeUser(
  { view, object }: PendingFinalizer,
  { object: user, link: { from, to, by, path } }: User,
): string {
  const label = view.label(user);
  if (by === 'owner')
    return `${label} is live, and ${view.label(object)} is one of its ${user.owners?.length} owners.`;
  if (from !== user) return `${path} of ${view.label(object)} refers to ${label}, which is live.`;
  return `${label} is live, and its ${path} refers to ${view.label(to)}.`;
}

function stopUsingFix({ view, object }: PendingFinalizer, users: User[]): Fix {
  const [first, ...rest] = new Set(users.map((user) => view.nameOf(user.object).kind));
  const elsewhere = users.every(({ link }) => link.by === 'owner')
    ? ''
    : `, or point it at another ${view.nameOf(object).kind}`;
  const then = rest.length > 0 ? ` If the deletion is still blocked, check each ${rest.join(' and ')}.` : '';
  return {
    summary: `Wait for each ${first} that uses the ${view.nameOf(object).kind} to finish${elsewhere}.${then}`,
    risk: 'repair',
    command: script(users.map((user) => kubectl('get', user.object, '-o', 'yaml'))),
  };
}

export function deleteUsersFix(users: KubeObject[]): Fix {
  return {
    summary:
      'Delete the blocking objects if no longer needed. `stuckctl preflight` shows what else would be deleted.',
    risk: 'data-loss',
    loses: 'Deletes a live object and everything it manages.',
    ...manualDelete(users),
  };
}
