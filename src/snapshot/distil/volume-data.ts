import { at, recordsAt, textAt } from '../../model/json.ts';
import type { Body } from '../schema/body.ts';
import { Types } from '../types.ts';

/** Extracts the facts that show whether the data behind a PV or a VolumeSnapshotContent still exists. */
export function distilVolumeData(type: string, raw: unknown): Body {
  if (type === Types.volume) {
    const releasedAt = textAt(raw, 'status', 'lastPhaseTransitionTime');
    return { policySetLate: isSetAfter(raw, 'persistentVolumeReclaimPolicy', 'capacity', releasedAt) };
  }
  if (type !== Types.volumeSnapshotContent) return {};
  return {
    policySetLate: isSetAfter(raw, 'deletionPolicy', 'driver', textAt(raw, 'metadata', 'deletionTimestamp')),
    snapshotContent: {
      driver: textAt(raw, 'spec', 'driver'),
      handle: textAt(raw, 'status', 'snapshotHandle') ?? textAt(raw, 'spec', 'source', 'snapshotHandle'),
      snapshotUid: textAt(raw, 'spec', 'volumeSnapshotRef', 'uid'),
      found: (at(raw, 'status', 'readyToUse') === true && !!at(raw, 'status', 'restoreSize')) || undefined,
    },
  };
}

/**
 * Returns true if the policy was patched after `time`. Ignores the field manager of `required`, which created the
 * object, so its later writes prove nothing. Ignores stuckctl, which records a late change in an annotation.
 */
function isSetAfter(raw: unknown, policy: string, required: string, time = ''): true | undefined {
  const isLate = recordsAt(raw, 'metadata', 'managedFields').some(
    (entry) =>
      entry.manager !== 'stuckctl' &&
      at(entry, 'fieldsV1', 'f:spec', `f:${policy}`) &&
      !at(entry, 'fieldsV1', 'f:spec', `f:${required}`) &&
      Date.parse(textAt(entry, 'time') ?? '') > Date.parse(time),
  );
  return isLate || undefined;
}
