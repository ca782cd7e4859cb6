import { adviceRisk, releaseRisk, removalRisk } from '../catalog/risk.ts';
import { invoke } from '../model/command.ts';
import type { Risk } from '../model/report.ts';
import { volumeOf } from '../safety/disks.ts';
import type { Effect } from '../safety/effect.ts';
import { blockingSettingsOn } from '../snapshot/blocking-settings.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import { workingReleases } from '../snapshot/releases.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { attachmentsOf, storageWaits } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type ActionOf, targetOf } from './action.ts';
import { mergePatch, objectArgs } from './command.ts';
import { describeDisk } from './disks.ts';
import type { Fix } from './fix.ts';
import { RECLAIM_POLICY } from './kinds/retain.ts';
import { mountWarning } from './mount-warning.ts';
import { settingPath } from './patches.ts';

export function removeFinalizerAction(
  view: View,
  object: KubeObject,
  finalizer: string,
): ActionOf<'remove-finalizer'> {
  const index = object.finalizers?.indexOf(finalizer) ?? -1;
  const list = index < 0 ? 'spec' : 'metadata';
  return {
    do: 'remove-finalizer',
    target: targetOf(view, object),
    finalizer,
    list,
    index: index < 0 ? specFinalizersOf(object).indexOf(finalizer) : index,
  };
}

/** Returns the risk and loss of removing a finalizer, without its footprint. */
function removalCost(view: View, object: KubeObject, finalizer: string): { risk: Risk; loses: string } {
  const entry = view.catalogEntry(object, finalizer);
  const [intent] = blockingSettingsOn(view, object, finalizer);
  const volume = volumeOf(view, object);
  const loses = [
    entry?.loses ?? "Skips the operator's cleanup. External resources may be orphaned.",
    volume && object.type !== Types.claim && `This affects ${describeDisk(volume)}.`,
    // Warn here only for a PV. For a VolumeAttachment, the step's footprint gives the warning.
    ...(volume === object
      ? attachmentsOf(view, object).map(({ on }) => !on.deletionTimestamp && mountWarning(view, on))
      : []),
    intent && `This overrides ${intent.description}.`,
  ];
  return {
    risk: intent ? 'data-loss' : removalRisk(finalizer, entry, [view.nameOf(object).kind]),
    loses: loses.filter(Boolean).join(' '),
  };
}

export function removeFinalizerFix(view: View, object: KubeObject, finalizer: string): Fix {
  return {
    summary: `Remove the finalizer ${finalizer}.`,
    ...removalCost(view, object, finalizer),
    actions: [removeFinalizerAction(view, object, finalizer)],
  };
}

/** Returns the --force-finalizer fix, for a finalizer that stuckctl will not remove automatically. */
export function forceFix(view: View, object: KubeObject, finalizer: string): Fix {
  return {
    summary: 'Force-remove the finalizer, if nothing is left to clean up.',
    ...removalCost(view, object, finalizer),
    command: invoke('stuckctl', 'unblock', ...objectArgs(object), `--force-finalizer=${finalizer}`),
    forces: { ...removeFinalizerAction(view, object, finalizer), forced: true },
  };
}

/** Returns the project's own ways to release an object, from the catalog. They need the controller to be running. */
export function releaseFixes(view: View, object: KubeObject, finalizer: string): Fix[] {
  const entry = view.catalogEntry(object, finalizer);
  if (!entry) return [];
  const skipsCleanup: Effect[] = [{ strips: object, finalizer, controller: 'told' }];
  const switches = workingReleases(view, object, entry).map((release): Fix => {
    const { setting, effect } = release;
    const path = settingPath(setting);
    const value = 'value' in setting ? setting.value : undefined;
    return {
      summary: `With the controller running, set ${'field' in setting ? setting.field : path.at(-1)} to ${value ?? 'true'}. ${effect}`,
      risk: releaseRisk(release),
      command: mergePatch(object, path, value ?? 'true'),
      effects: entry.cleanup?.keptBy?.some((each) => JSON.stringify(each.setting) === JSON.stringify(setting))
        ? skipsCleanup
        : undefined,
      // Retain unblocks nothing. It keeps the disk that would be destroyed when the deletion finishes.
      prepares: path.join() === RECLAIM_POLICY.join() && value === 'Retain',
    };
  });
  const risk = adviceRisk(entry);
  const effects = risk === 'skip-cleanup' ? skipsCleanup : undefined;
  // The advice for the source of a copy is to let the copy finish. Omit it if no copy is in progress.
  const isObsolete = entry.loss === 'data' && storageWaits(view, object, finalizer)?.length === 0;
  return entry.advice && !isObsolete ? [...switches, { summary: entry.advice, risk, effects }] : switches;
}
