import { setTimeout as sleep } from 'node:timers/promises';
import { type PatchOp, pointer, removeFinalizerPatch, testUid } from '../actions/patches.ts';
import { ApiError } from '../kube/api-error.ts';
import type { Identity, Reader } from '../kube/reader.ts';
import type { Address } from '../kube/resource.ts';
import { denialsIn } from '../messages/denial.ts';
import { refusalIn, withoutValues } from '../messages/kubernetes.ts';
import { matchesTopic } from '../messages/topics.ts';
import { textsAt } from '../model/json.ts';
import { groupsOf } from '../rbac/identity.ts';
import type { QuestionOf } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { DryRun } from '../snapshot/schema/snapshot.ts';

const RETRY_DELAY_MS = 300;

/** Tests admission with a dry run. Returns undefined if that is inconclusive, as when the object has changed. */
export async function probeAdmission(
  reader: Reader,
  address: Address,
  object: KubeObject,
  question: QuestionOf<'dryRun'>,
  mayImpersonate: boolean,
): Promise<DryRun | undefined> {
  const { finalizer, as } = question;
  const patch = patchFor(object, question);
  const attempt = async (identity?: Identity): Promise<DryRun | undefined> => {
    try {
      const reply = patch
        ? await reader.dryRunPatch(address, patch, identity)
        : await reader.dryRunDelete(address, object.uid, identity);
      const copies = (names: string[] = []): number => names.filter((name) => name === finalizer).length;
      const undone =
        finalizer !== undefined &&
        copies(textsAt(reply, 'metadata', 'finalizers')) >= copies(object.finalizers);
      return { outcome: undone ? 'undone' : 'accepted', as: identity?.user };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A webhook that rejects all dry runs says nothing about the real request.
      if (matchesTopic('noDryRun', error.message)) return undefined;
      if (matchesTopic('admission', error.message) && denialsIn(error.message).length === 0)
        return { outcome: 'refused', message: withoutValues(error.message), as: identity?.user };
      if ([404, 409, 422].includes(error.status)) return undefined;
      // Either the caller cannot impersonate, or the controller updates with PUT and is not allowed to patch.
      if (identity && error.status === 403) return attempt();
      throw error;
    }
  };
  const identity = as && mayImpersonate ? { user: as, groups: groupsOf(as) } : undefined;
  const first = await attempt(identity);
  // Retry once: a healthy webhook can drop a call, for example while one of its pods is replaced.
  const { by } = refusalIn(first?.message ?? '') ?? {};
  if (by !== 'unreachable' && by !== 'conversion') return first;
  await sleep(RETRY_DELAY_MS);
  return attempt(identity);
}

function patchFor(object: KubeObject, { finalizer, ownerUid }: QuestionOf<'dryRun'>): PatchOp[] | undefined {
  if (finalizer !== undefined)
    return removeFinalizerPatch(object.uid, finalizer, object.finalizers?.indexOf(finalizer) ?? 0);
  if (ownerUid === undefined) return undefined;
  const index = object.owners?.findIndex(({ uid }) => uid === ownerUid) ?? 0;
  return [testUid(object.uid), { op: 'remove', path: pointer('metadata', 'ownerReferences', index) }];
}
