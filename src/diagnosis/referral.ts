import { objectArgs } from '../actions/command.ts';
import type { Finding } from '../causes/finding.ts';
import { invoke, Message } from '../model/command.ts';
import type { Remedy } from '../model/report.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { age, count } from '../text/phrases.ts';
import { isForbidden } from './notes.ts';
import type { Blockage } from './outcome.ts';

/** Finding a controller in another namespace requires listing all of these types. */
const NEEDED = [Types.deployment, Types.pod, Types.clusterRoleBinding];

/** Returns a message for a cluster admin if the user cannot see the controller. An admin may not need to force. */
export function adminReferral(view: View, { attribution }: Finding, blockages: Blockage[]): Remedy[] {
  const [first] = blockages;
  const unseen = attribution?.candidates.every(({ standing }) => standing !== 'controller');
  if (!first?.finalizer || !unseen || !NEEDED.some((type) => isForbidden(view, type))) return [];
  const { chainEnd, finalizer } = first;
  const more = new Set(blockages.map((each) => each.chainEnd)).size - 1;
  const { server } = view.snapshot.source;
  return [
    {
      summary: 'You are not allowed to see the controller. Send this to a cluster admin:',
      risk: 'repair',
      automatic: false,
      message: new Message(
        [
          `${view.label(chainEnd)}${server ? ` on ${server}` : ''} has been Terminating for ${age(view.since(chainEnd.deletionTimestamp))}, blocked by finalizer ${finalizer}${more > 0 ? ` (and ${count(more, 'similar object')})` : ''}.`,
          "I don't have permission to see its controller. Could you check that it is running? This shows the cause:",
        ],
        invoke('stuckctl', 'diagnose', ...objectArgs(chainEnd)),
      ),
    },
  ];
}
