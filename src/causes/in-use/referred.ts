import { kubectl } from '../../actions/command.ts';
import { deleteByHand, type Fix } from '../../actions/fix.ts';
import { releaseFixes } from '../../actions/strip.ts';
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
import { isUnderWay } from '../patience.ts';
import type { Hold } from '../subjects.ts';
import { detachAdvice, failureOf } from './blocker.ts';
import { unsought } from './user-search.ts';
import { isByValue, type User, usersMeant, usersNamed, usersOf } from './users.ts';

const MOST_NAMED = 5;

/** Finds live objects that refer to the stuck object, and that its controller's messages point to. */
export function referredAndSaid(hold: Hold): (Draft | Wait)[] | undefined {
  const { current, error, standing } = hold;
  // If there is an error, consider only the error. It outranks other messages even if it is about something else.
  const said = error ? [error] : [...current, standing ?? []].flat();
  const telling = said.filter(({ kind }) => kind !== 'denial' && kind !== 'refusal');
  const users = telling.length > 0 ? usersOf(hold) : [];
  for (const statement of telling) {
    const meant = usersMeant(hold, users, statement);
    if (meant.length > 0) return usedBy(hold, users, meant, statement);
  }
  return undefined;
}

/** Finds live objects that refer to the stuck object, as a guess when nothing else explains the wait. */
export function referredOnly(hold: Hold): (Draft | Wait)[] | undefined {
  // A live object has no wait to explain, and the search would cost lists for every type.
  if (!hold.object.deletionTimestamp) return undefined;
  // The blockers of a storage finalizer are known, so do not guess.
  if (storageWaits(hold.view, hold.object, hold.finalizer)) return undefined;
  const users = isUnderWay(hold) ? [] : usersOf(hold).filter(({ incidental }) => !incidental);
  return users.length > 0 ? usedBy(hold, users, users) : undefined;
}

/** `meant` is the subset of `all` that `reported` points to. */
function usedBy(hold: Hold, all: User[], meant: User[], said?: Statement): (Draft | Wait)[] {
  const { view, object, statements } = hold;
  // Kubernetes itself enforces these waits, and they are reported as a cause of their own.
  const enforced = finalizersOf(object).flatMap((name) => storageWaits(view, object, name) ?? []);
  if (all.some((user) => enforced.some(({ on }) => on === user.object))) return enforced;

  const named = sampleOf(meant);
  const kinds = new Set(meant.map((user) => user.object.type));
  const others = sampleOf(all.filter((user) => !user.incidental && !kinds.has(user.object.type)));
  const labels = listOf([...new Set([...named, ...meant])].map((user) => view.label(user.object)));
  const many = meant.length > 1;
  const heard = said ?? statements[0];
  const isLikely = said && (!meant.some(isByValue) || usersNamed(hold, meant, said.text).flat().length > 0);
  // If there are several kinds of user, or some were not read, deleting these users may not help.
  const isSure =
    said && !meant.some(isByValue) && kinds.size === 1 && others.length === 0 && unsought(hold).length === 0;
  const attachment = named.find((user) => user.object.type === Types.attachment)?.object;
  const detach = attachment && detachAdvice(view, attachment);
  const failure =
    detach ?? named.map((user) => failureOf(view, user.object)).find((each) => each?.evidence.length);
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
          text: describe(hold, user),
          source: view.label(user.object),
        })),
        heard
          ? asEvidence(view, heard)
          : {
              text: 'No message from the controller about this object since the deletion.',
              source: 'conditions, events and logs',
            },
        ...(failure?.evidence ?? []),
      ],
      details: unsought(hold),
      // A reference does not show that the user is safe to delete, so no fix here is automatic.
      fixes: [
        ...(failure ? [failure.fix] : []),
        ...(detach ? [] : [letGoFix(hold, [...named, ...others])]),
        ...(isSure && !attachment ? [deleteFix(named.map((user) => user.object))] : []),
        ...releaseFixes(view, object, hold.finalizer),
      ],
    },
  ];
}

/** Returns a few users, with at least one of each kind. */
function sampleOf(users: User[]): User[] {
  const firsts = [...groupBy(users, ({ object }) => object.type).values()].flatMap((alike) =>
    alike.slice(0, 1),
  );
  return [...new Set([...firsts, ...users])].slice(0, Math.max(MOST_NAMED, firsts.length));
}

function viaOf(user: KubeObject, { from, by, path }: Link): string {
  if (by === 'owner') return 'an owner reference';
  return from === user ? `its ${path}` : path;
}

function describe({ view, object }: Hold, { object: user, link: { from, to, by, path } }: User): string {
  const label = view.label(user);
  if (by === 'owner')
    return `${label} is live, and ${view.label(object)} is one of its ${user.owners?.length} owners.`;
  if (from !== user) return `${path} of ${view.label(object)} refers to ${label}, which is live.`;
  return `${label} is live, and its ${path} refers to ${view.label(to)}.`;
}

function letGoFix({ view, object }: Hold, users: User[]): Fix {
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

export function deleteFix(users: KubeObject[]): Fix {
  return {
    summary:
      'Delete the blocking objects if no longer needed. `stuckctl preflight` shows what else would be deleted.',
    risk: 'data-loss',
    loses: 'Deletes a live object and everything it manages.',
    ...deleteByHand(users),
  };
}
