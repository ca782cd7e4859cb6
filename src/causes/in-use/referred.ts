import { kubectl } from '../../actions/command.ts';
import { deleteByHand } from '../../actions/fix.ts';
import type { Wait } from '../../graph/wait.ts';
import { asEvidence, isCurrent, type Statement } from '../../messages/statements.ts';
import { script } from '../../model/command.ts';
import { listOf } from '../../text/phrases.ts';
import { lastResorts } from '../controller.ts';
import type { Draft } from '../finding.ts';
import { isUnderWay } from '../patience.ts';
import type { Hold } from '../subjects.ts';
import { unsought } from './user-search.ts';
import { type User, usersMeant, usersOf } from './users.ts';

const MOST_NAMED = 5;

/** Live objects refer to it, and its controller's own words point to them. */
export function referredAndSaid(hold: Hold): (Draft | Wait)[] | undefined {
  const { view, statements, error, standing } = hold;
  // An error that is about something else is the reason, whatever else has been said.
  const said = error
    ? [error]
    : [...statements.filter((each) => isCurrent(view, each, statements)), standing ?? []].flat();
  const telling = said.filter(({ kind }) => kind !== 'denial' && kind !== 'refusal');
  const users = telling.length > 0 ? usersOf(hold) : [];
  for (const statement of telling) {
    const meant = usersMeant(hold, users, statement);
    if (meant.length > 0) return usedBy(hold, meant, statement);
  }
  return undefined;
}

/** Live objects refer to it, and nothing else explains the wait. */
export function referredOnly(hold: Hold): (Draft | Wait)[] | undefined {
  // Before the deletion there is no wait to explain, and the search would cost lists for every type.
  if (!hold.object.deletionTimestamp) return undefined;
  const users = isUnderWay(hold) ? [] : usersOf(hold).filter(({ incidental }) => !incidental);
  return users.length > 0 ? usedBy(hold, users) : undefined;
}

function usedBy(hold: Hold, users: User[], said?: Statement): (Draft | Wait)[] {
  const { view, object, statements } = hold;
  const named = users.slice(0, MOST_NAMED);
  const labels = listOf(users.map((user) => view.label(user.object)));
  const many = users.length > 1;
  const heard = said ?? statements[0];
  return [
    ...users.map(({ object: on, via }): Wait => ({ on, type: 'used-by', via })),
    {
      key: object.uid,
      confidence: said ? 'likely' : 'possible',
      summary: said
        ? `${labels} still ${many ? 'use' : 'uses'} ${view.label(object)}.`
        : `${labels} still ${many ? 'refer' : 'refers'} to ${view.label(object)}, which its controller may be keeping for that reason.`,
      subject: view.nameOf(users[0]?.object ?? object),
      evidence: [
        ...named.map(({ object: user, via }) => ({
          text: via.startsWith('its ')
            ? `${view.label(user)} is live, and names it in ${via}.`
            : `Its ${via} names ${view.label(user)}, which is live.`,
          source: view.label(user),
        })),
        heard
          ? asEvidence(view, heard)
          : {
              text: 'Its controller has said nothing about it since the deletion.',
              source: 'conditions, events and logs',
            },
      ],
      details: unsought(hold),
      // A reference shows a tie, and not that the user can be spared, so no fix here is automatic.
      fixes: [
        {
          summary: `Point ${many ? 'them' : 'it'} at another ${view.nameOf(object).kind}, or leave the deletion to end with the last user.`,
          risk: 'repair',
          command: script(named.map((user) => kubectl('get', user.object, '-o', 'yaml'))),
        },
        {
          summary:
            'Delete what uses it, if that is no longer needed. `stuckctl preflight` shows what would go with it.',
          risk: 'data-loss',
          loses: 'A live object is deleted, with all that it manages.',
          ...deleteByHand(named.map((user) => user.object)),
        },
        ...lastResorts(hold),
      ],
    },
  ];
}
