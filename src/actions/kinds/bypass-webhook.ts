import { at, listAt, textAt } from '../../model/json.ts';
import { dueWithUid } from '../../safety/controllers.ts';
import { count } from '../../text/phrases.ts';
import { jsonPatch, kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, type PatchOp, pointer, replace, temporaryPatch, testUid } from '../patches.ts';

/** The API server limits the size of a CEL expression. */
const MAX_UIDS = 2000;

const exemption = (uids: string[]): string =>
  `oldObject == null || !(oldObject.metadata.uid in ${JSON.stringify(uids)})`;
const isOfRun = (condition: unknown, run: string): boolean =>
  !!textAt(condition, 'name')?.startsWith(`stuckctl-${run}-`);
const setPolicy = (index: number, value: string): PatchOp =>
  replace(['webhooks', index, 'failurePolicy'], value);

/** Exempts these UIDs from a webhook. `all` sets failurePolicy to Ignore, for a server without matchConditions. */
export const bypassWebhook: EditDefinition<{ webhook: string; index: number; uids: string[] | 'all' }> = {
  order: 40,
  removes: 'nothing',
  effects: ({ target, webhook, uids }, view) =>
    uids === 'all'
      ? (view.fetch(target)?.body?.webhooks ?? []).flatMap((each) =>
          each.name === webhook ? { unblocks: each } : [],
        )
      : uids.flatMap((uid) => dueWithUid(view, uid) ?? []).map((object) => ({ releases: object })),
  grants: false,
  use: 'once-stuck',
  identity: ['webhook', 'uids'],
  describe: ({ webhook, uids }) =>
    `${uids === 'all' ? `failurePolicy of ${webhook} Fail -> Ignore` : `exempt ${count(uids.length, 'object')} from ${webhook}`}, until this run ends`,
  command({ target, webhook, index, uids }) {
    const named: PatchOp = { op: 'test', path: pointer('webhooks', index, 'name'), value: webhook };
    if (uids === 'all') return jsonPatch(target, [testUid(target.uid), named, setPolicy(index, 'Ignore')]);
    // A strategic merge patch finds the webhook by name, and keeps its other conditions.
    const matchConditions = [{ name: 'stuckctl-bypass', expression: exemption(uids) }];
    return kubectl('patch', target, '-p', JSON.stringify({ webhooks: [{ name: webhook, matchConditions }] }));
  },
  merge: {
    key: ({ target, webhook }) => `${target.uid}|${webhook}`,
    into(first, similar) {
      const uids = [...new Set(similar.flatMap((each) => each.uids))].sort();
      return { ...first, uids: uids.includes('all') || uids.length > MAX_UIDS ? 'all' : uids };
    },
  },
  request({ webhook, uids }, raw, { expiry }) {
    const index = listAt(raw, 'webhooks').findIndex((each) => textAt(each, 'name') === webhook);
    const found = listAt(raw, 'webhooks')[index];
    if (!found || at(found, 'failurePolicy') === 'Ignore') return ALREADY_DONE;
    if (uids === 'all') return temporaryPatch(raw, expiry, [setPolicy(index, 'Ignore')], ['opened', webhook]);
    const conditions = listAt(found, 'matchConditions');
    const expression = exemption(uids);
    if (conditions.some((each) => isOfRun(each, expiry.run) && at(each, 'expression') === expression))
      return ALREADY_DONE;
    const path = pointer('webhooks', index, 'matchConditions');
    const value = [...conditions, { name: `stuckctl-${expiry.run}-${conditions.length}`, expression }];
    return temporaryPatch(raw, expiry, [{ op: 'add', path, value }], ['exempted', webhook]);
  },
  undo: (raw, { opened }, run) =>
    listAt(raw, 'webhooks').flatMap((webhook, index) => {
      const conditions = listAt(webhook, 'matchConditions');
      const kept = conditions.filter((each) => !isOfRun(each, run));
      return [
        ...(opened?.includes(textAt(webhook, 'name') ?? '') ? [setPolicy(index, 'Fail')] : []),
        ...(kept.length < conditions.length ? [replace(['webhooks', index, 'matchConditions'], kept)] : []),
      ];
    }),
};
