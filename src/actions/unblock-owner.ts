import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { targetOf } from './action.ts';
import type { Fix } from './fix.ts';

export function releaseOwnerFix(
  view: View,
  dependent: KubeObject,
  owner: KubeObject,
  summary: string,
  loses?: string,
): Fix {
  const index =
    dependent.owners?.findIndex(({ uid, blockOwnerDeletion }) => uid === owner.uid && blockOwnerDeletion) ??
    0;
  return {
    summary,
    risk: 'repair',
    loses,
    actions: [{ do: 'release-owner', target: targetOf(view, dependent), ownerUid: owner.uid, index }],
  };
}
