import { releaseOwnerFix } from '../actions/unblock-owner.ts';
import { listOf } from '../text/phrases.ts';
import { clearBlockOwnerDeletion, findDependents, forceFinalizer } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import type { Cycle } from './subjects.ts';

export const ownershipCycle = defineCause({
  code: 'ownership-cycle',
  title: 'Objects wait for each other',
  rules: {
    cycle: { examines: 'cycle', role: 'decides', find: cycle },
  },
  article: {
    title: 'Objects wait for each other',
    meaning:
      'Objects deleted in the foreground own each other, or an object owns itself. The garbage collector does not break a cycle whose members were already terminating.',
    confirm: [findDependents, { text: 'Repeat for each dependent, until you reach the first object again.' }],
    fixes: [
      {
        risk: 'repair',
        text: 'Clear blockOwnerDeletion on one owner reference in the cycle. Every cleanup still runs.',
        commands: [clearBlockOwnerDeletion],
      },
      {
        ...forceFinalizer,
        text: `If the controllers wait for each other: ${forceFinalizer.text}`,
      },
    ],
  },
});

function cycle({ view, object, members, links }: Cycle): Draft {
  const link = links.find(({ wait }) => wait.type === 'owns' && wait.via === undefined);
  // The cycle is certain if Kubernetes itself enforces every wait.
  const certain = links.every(({ wait }) => wait.via === undefined);
  const names = members.map((member) => view.label(member));
  return {
    key: object.uid,
    chainEnd: link?.owner,
    confidence: certain ? 'confirmed' : 'likely',
    summary: members.length === 1 ? `${names[0]} waits for itself.` : `${listOf(names)} wait for each other.`,
    subject: view.nameOf(link?.wait.on ?? object),
    evidence: [
      {
        text: `Each object is Terminating, and waits for the next to be deleted${certain ? '' : ', according to their controllers'}.`,
        source: certain ? 'ownerReferences' : 'messages',
      },
    ],
    fixes: [
      link
        ? releaseOwnerFix(
            view,
            link.wait.on,
            link.owner,
            'Clear blockOwnerDeletion on one owner reference to break the cycle.',
          )
        : {
            summary:
              'Remove the reference from one object in the cycle to the next, so that its controller can finish.',
            risk: 'repair',
          },
    ],
  };
}
