import type { Command } from '../../model/command.ts';
import { at, type Json, recordAt, textsAt } from '../../model/json.ts';
import { isRetained } from '../../safety/disks.ts';
import { distil } from '../../snapshot/distil/object.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { isReleased, RETAINED_LATE } from '../../snapshot/reclaim.ts';
import { DISK_DELETING_FINALIZERS } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import { mergePatch } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, annotate, patch, replace, testResourceVersion } from '../patches.ts';
import { dataFromObject } from '../volume-data.ts';

export const RECLAIM_POLICY = ['spec', 'persistentVolumeReclaimPolicy'];

const policyPath = ({ type }: ObjectRef): string[] =>
  type === Types.volumeSnapshotContent ? ['spec', 'deletionPolicy'] : RECLAIM_POLICY;

export const retainCommand = (volume: ObjectRef): Command => mergePatch(volume, policyPath(volume), 'Retain');

/** Returns a mark for an already released volume. After the switch, nothing else shows that data may be lost. */
function retainedLateMark({ type }: ObjectRef, raw: unknown): string | undefined {
  const volume = distil(type, raw);
  return isReleased(volume) && !isRetained(volume)
    ? (volume.body?.volume?.claim?.uid ?? volume.uid)
    : undefined;
}

/** Returns the volume as it will be after the switch to Retain. */
export function asRetained(target: ObjectRef, raw: unknown): Json {
  const [mark, [, policy = '']] = [retainedLateMark(target, raw), policyPath(target)];
  const metadata = recordAt(raw, 'metadata');
  return {
    ...recordAt(raw),
    metadata: {
      ...metadata,
      annotations: { ...recordAt(metadata, 'annotations'), ...(mark && { [RETAINED_LATE]: mark }) },
      finalizers: textsAt(metadata, 'finalizers').filter((name) => !DISK_DELETING_FINALIZERS.includes(name)),
    },
    spec: { ...recordAt(raw, 'spec'), [policy]: 'Retain' },
  };
}

export const retain: EditDefinition = {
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
    if (at(raw, ...policyPath(target)) === 'Retain') return ALREADY_DONE;
    const mark = retainedLateMark(target, raw);
    // Test resourceVersion, so that the mark is right even if the write races with a release.
    const ops = [testResourceVersion(raw), replace(policyPath(target), 'Retain')];
    return patch(raw, mark ? [...ops, ...annotate(raw, [], RETAINED_LATE, mark)] : ops);
  },
  // With Retain, the CSI sidecar releases a terminating volume immediately, and only the backup has the handle.
  backupOf: ({ target }, raw) => asRetained(target, raw),
  doubt: ({ target }, reply) => dataFromObject(distil(target.type, reply)).text,
  // A mutating webhook can change the policy back.
  failure: ({ target }, reply) =>
    (at(reply, ...policyPath(target)) ?? 'Retain') === 'Retain'
      ? undefined
      : 'the API server accepted the patch, but the policy is not Retain',
};
