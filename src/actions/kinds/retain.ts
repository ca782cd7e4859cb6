import type { Command } from '../../model/command.ts';
import { at, type Json, recordAt, textsAt } from '../../model/json.ts';
import { isRetained } from '../../safety/disks.ts';
import { distil } from '../../snapshot/distil/object.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { isReleased, RETAINED_LATE } from '../../snapshot/reclaim.ts';
import { DISK_DELETERS } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import { mergePatch } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, annotate, patch, replace, unchanged } from '../patches.ts';
import { dataByObject } from '../volume-data.ts';

export const RECLAIM_POLICY = ['spec', 'persistentVolumeReclaimPolicy'];

const policyPath = ({ type }: ObjectRef): string[] =>
  type === Types.volumeSnapshotContent ? ['spec', 'deletionPolicy'] : RECLAIM_POLICY;

export const retainCommand = (volume: ObjectRef): Command => mergePatch(volume, policyPath(volume), 'Retain');

/** Once the policy reads Retain, nothing else would show that the data may be gone. */
function lateMark({ type }: ObjectRef, raw: unknown): string | undefined {
  const volume = distil(type, raw);
  return isReleased(volume) && !isRetained(volume)
    ? (volume.body?.volume?.claim?.uid ?? volume.uid)
    : undefined;
}

/** The volume as it will be once it is retained. */
export function asRetained(target: ObjectRef, raw: unknown): Json {
  const [mark, [, policy = '']] = [lateMark(target, raw), policyPath(target)];
  const metadata = recordAt(raw, 'metadata');
  return {
    ...recordAt(raw),
    metadata: {
      ...metadata,
      annotations: { ...recordAt(metadata, 'annotations'), ...(mark && { [RETAINED_LATE]: mark }) },
      finalizers: textsAt(metadata, 'finalizers').filter((name) => !DISK_DELETERS.includes(name)),
    },
    spec: { ...recordAt(raw, 'spec'), [policy]: 'Retain' },
  };
}

export const retain: Editing = {
  order: 20,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'any-time',
  identity: [],
  describe: ({ target }) => `${target.type === Types.volume ? 'reclaim' : 'deletion'} policy -> Retain`,
  command: ({ target }) => retainCommand(target),
  request({ target }, raw) {
    if (at(raw, ...policyPath(target)) === 'Retain') return ALREADY;
    const mark = lateMark(target, raw);
    // The version test makes the mark exact, however close the race with a release.
    const ops = [unchanged(raw), replace(policyPath(target), 'Retain')];
    return patch(raw, mark ? [...ops, ...annotate(raw, [], RETAINED_LATE, mark)] : ops);
  },
  // Under Retain, the sidecar lets a terminating volume go at once, and only its backup still has the handle.
  backupOf: ({ target }, raw) => asRetained(target, raw),
  doubt: ({ target }, reply) => dataByObject(distil(target.type, reply)).text,
  // A mutating webhook can change it back.
  failure: ({ target }, reply) =>
    (at(reply, ...policyPath(target)) ?? 'Retain') === 'Retain'
      ? undefined
      : 'the server accepted it, but the reclaim policy is not Retain',
};
