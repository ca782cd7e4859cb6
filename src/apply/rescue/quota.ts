import type { Action } from '../../actions/action.ts';
import type { Target } from '../../actions/definition.ts';
import { ApiError } from '../../kube/api-error.ts';
import type { Reader } from '../../kube/reader.ts';
import { mapAt, textAt } from '../../model/json.ts';
import { amountOf } from '../../model/quantity.ts';
import type { WriteResult } from '../../plan/ledger.ts';
import { Types } from '../../snapshot/types.ts';
import type { Workplace } from './site.ts';

/** The quota controller frees what the old object used only after that has gone. */
const QUOTA_PATIENCE = 30_000;

/** The entries of a ResourceQuota that an object counts towards. */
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
 * A dry run of the create counts the object twice, old and new. The new one takes just what the old one frees, so it
 * fits unless a quota is over its limit already. The server's refusal names only the first quota, so all are read.
 */
async function whyNoRoom(reader: Reader, target: Target, raw: unknown): Promise<string | undefined> {
  const address = { group: '', version: 'v1', resource: 'resourcequotas', namespace: target.namespace };
  try {
    for (const quota of (await reader.list(address)).items) {
      const [hard = {}, used = {}] = ['hard', 'used'].map((key) => mapAt(quota, 'status', key));
      const entry = entriesFor(target, raw).find(
        (key) =>
          key in hard &&
          !(amountOf(used[key] ?? '') <= amountOf(hard[key] ?? '') && amountOf(hard[key] ?? '') > 0),
      );
      if (entry)
        return `the quota ${textAt(quota, 'metadata', 'name')} has no room for it even once the old one has gone: ${entry} is limited to ${hard[entry]}, and ${used[entry] ?? 'an unknown amount'} is used. Raise that limit, then run this again.`;
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return 'a quota has no room for it beside the old one. To tell whether it fits in place of that, you need permission to list resourcequotas.';
  }
}

/** The result of a dry run, as if the old object had gone. */
export async function countedOnce(
  reader: Reader,
  action: Action,
  raw: unknown,
  result: WriteResult,
): Promise<WriteResult> {
  if (result.reason !== 'over-quota' || action.do !== 'recreate') return result;
  // Quota is the last of the admission checks, so the create has passed all the others.
  const detail = await whyNoRoom(reader, action.target, raw);
  return detail ? { status: 'failed', detail } : { status: 'accepted' };
}

/** Tries a create again until the quota no longer counts the old object. */
export async function onceThereIsRoom(
  { recorder, timeout, progress }: Workplace,
  action: Action,
  attempt: () => Promise<WriteResult>,
): Promise<WriteResult> {
  const { clock } = recorder.channel;
  const deadline = clock.now() + Math.max(timeout, QUOTA_PATIENCE);
  for (let pause = 250; ; pause = Math.min(pause * 2, 5000)) {
    const result = await attempt();
    if (result.reason !== 'over-quota' || action.do !== 'recreate' || clock.now() >= deadline) return result;
    progress('Waiting for the quota to stop counting the old object');
    await clock.sleep(pause);
  }
}
