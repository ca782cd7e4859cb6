import type { Action } from '../../actions/action.ts';
import type { Target } from '../../actions/definition.ts';
import { ApiError } from '../../kube/api-error.ts';
import type { Reader } from '../../kube/reader.ts';
import { mapAt, textAt } from '../../model/json.ts';
import { parseQuantity } from '../../model/quantity.ts';
import type { WriteResult } from '../../plan/ledger.ts';
import { Types } from '../../snapshot/types.ts';
import type { TaskContext } from './cluster.ts';

/** How long to wait for the quota controller, which frees the old object's usage only after the object is deleted. */
const QUOTA_WAIT_MS = 30_000;

/** Returns the ResourceQuota entries that an object counts towards. */
function entriesFor({ type }: Target, raw: unknown): string[] {
  if (type !== Types.claim) return [`count/${type}`];
  const storageClass =
    textAt(raw, 'metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class') ??
    textAt(raw, 'spec', 'storageClassName');
  const ofClaims = [type, 'requests.storage'];
  return [
    `count/${type}`,
    ...ofClaims,
    ...ofClaims.map((entry) => `${storageClass}.storageclass.storage.k8s.io/${entry}`),
  ];
}

/**
 * Returns why the new object would exceed a quota. A dry-run create counts both the old and the new object, which are
 * the same size, so the new one fits unless a quota is already over its limit. The server's error names only the
 * first quota, so all quotas are read.
 */
async function whyOverQuota(reader: Reader, target: Target, raw: unknown): Promise<string | undefined> {
  const address = { group: '', version: 'v1', resource: 'resourcequotas', namespace: target.namespace };
  try {
    for (const quota of (await reader.list(address)).items) {
      const [hard = {}, used = {}] = ['hard', 'used'].map((key) => mapAt(quota, 'status', key));
      const entry = entriesFor(target, raw).find(
        (key) =>
          key in hard &&
          !(
            parseQuantity(used[key] ?? '') <= parseQuantity(hard[key] ?? '') &&
            parseQuantity(hard[key] ?? '') > 0
          ),
      );
      if (entry)
        return `ResourceQuota ${textAt(quota, 'metadata', 'name')} has no room for the new object, even after the old one is deleted: ${entry} is limited to ${hard[entry]}, and ${used[entry] ?? 'an unknown amount'} is used. Raise the limit, then rerun this command.`;
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return 'a ResourceQuota has no room for both the old and the new object. To check whether the new one fits alone, you need permission to list resourcequotas.';
  }
}

/** Returns the result that a dry run would have had if the quota no longer counted the old object. */
export async function withoutDoubleCounting(
  reader: Reader,
  action: Action,
  raw: unknown,
  result: WriteResult,
): Promise<WriteResult> {
  if (result.reason !== 'over-quota' || action.do !== 'recreate') return result;
  // Quota is the last of the admission checks, so the create has passed all the others.
  const detail = await whyOverQuota(reader, action.target, raw);
  return detail ? { status: 'failed', detail } : { status: 'accepted' };
}

/** Retries a create until the quota no longer counts the old object. */
export async function retryWhileOverQuota(
  { recorder, timeout, progress }: TaskContext,
  action: Action,
  attempt: () => Promise<WriteResult>,
): Promise<WriteResult> {
  const { clock } = recorder.channel;
  const deadline = clock.now() + Math.max(timeout, QUOTA_WAIT_MS);
  for (let pause = 250; ; pause = Math.min(pause * 2, 5000)) {
    const result = await attempt();
    if (result.reason !== 'over-quota' || action.do !== 'recreate' || clock.now() >= deadline) return result;
    progress('Waiting for the quota to stop counting the old object');
    await clock.sleep(pause);
  }
}
