import { objectWords } from '../actions/command.ts';
import type { Finding } from '../causes/finding.ts';
import { invoke, Message } from '../model/command.ts';
import type { Remedy } from '../model/report.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { age } from '../text/phrases.ts';
import { isForbidden } from './notes.ts';
import type { Blockage } from './outcome.ts';

/** Without any one of these, a controller in another namespace cannot be found. */
const NEEDED = [Types.deployment, Types.pod, Types.clusterRoleBinding];

/** For a reader who may not look where the controller would be: someone who may can do better than force. */
export function referral(view: View, { attribution }: Finding, blockages: Blockage[]): Remedy[] {
  const [first] = blockages;
  const unseen = attribution?.candidates.every(({ standing }) => standing !== 'controller');
  if (!first?.finalizer || !unseen || !NEEDED.some((type) => isForbidden(view, type))) return [];
  const { holder, finalizer } = first;
  const more = new Set(blockages.map((each) => each.holder)).size - 1;
  const { server } = view.snapshot.source;
  return [
    {
      summary: "You may not see its controller. Send this to the cluster's admin:",
      risk: 'repair',
      automatic: false,
      message: new Message(
        [
          `${view.label(holder)}${server ? ` on ${server}` : ''} has been Terminating for ${age(view.since(holder.deletionTimestamp))}, held by the finalizer ${finalizer}${more > 0 ? `, with ${more} more like it` : ''}.`,
          'I lack the permissions to see its controller. Could you check that it runs? This shows the cause:',
        ],
        invoke('stuckctl', 'diagnose', ...objectWords(holder)),
      ),
    },
  ];
}
