import { releaseOwnerFix } from '../actions/unblock-owner.ts';
import { listOf } from '../text/phrases.ts';
import { findDependents, forceFinalizer, stopBlocking } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import type { Cycle } from './subjects.ts';

export const ownershipCycle = defineCause({
  code: 'ownership-cycle',
  title: 'Objects wait on each other',
  rules: {
    cycle: { examines: 'cycle', role: 'decides', find: cycle },
  },
  article: {
    title: 'Objects wait on each other',
    meaning:
      'Each object is deleted in the foreground and waits for a dependent that in turn waits for it, or an object owns itself. The garbage collector does not break a cycle whose members were already terminating.',
    confirm: [
      findDependents,
      { text: 'Repeat that for each dependent, until you are back at the first object.' },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Clear blockOwnerDeletion on one reference of the cycle. Every member then finishes, with its cleanup.',
        commands: [stopBlocking],
      },
      {
        ...forceFinalizer,
        text: `If it is controllers that wait on each other, there is no reference to clear. ${forceFinalizer.text}`,
      },
    ],
  },
});

function cycle({ view, object, members, links }: Cycle): Draft {
  const link = links.find(({ wait }) => wait.type === 'owns' && wait.via === undefined);
  // Kubernetes itself enforces every wait of the cycle.
  const certain = links.every(({ wait }) => wait.via === undefined);
  const names = members.map((member) => view.label(member));
  return {
    key: object.uid,
    holder: link?.owner,
    confidence: certain ? 'confirmed' : 'likely',
    summary: members.length === 1 ? `${names[0]} waits on itself.` : `${listOf(names)} wait on each other.`,
    subject: view.nameOf(link?.wait.on ?? object),
    evidence: [
      {
        text: `Each is being deleted, and waits for the next to go first${certain ? '' : ', by what their controllers say'}.`,
        source: certain ? 'ownerReferences' : 'messages',
      },
    ],
    fixes: [
      link
        ? releaseOwnerFix(
            view,
            link.wait.on,
            link.owner,
            'Clear blockOwnerDeletion on one reference, which opens the cycle.',
          )
        : {
            summary:
              'Remove the reference that one of them holds to another, so that its controller can finish.',
            risk: 'repair',
          },
    ],
  };
}
