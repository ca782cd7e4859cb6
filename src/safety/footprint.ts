import { removalRisk } from '../catalog/risk.ts';
import type { Risk } from '../model/report.ts';
import { highestRisk } from '../model/risk.ts';
import { objectOfAccess } from '../rbac/review.ts';
import { blockingSettingsOn } from '../snapshot/blocking-settings.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { whyHandsOff } from '../snapshot/hands-off.ts';
import { markersOn } from '../snapshot/marker.ts';
import { isCustomType } from '../snapshot/names.ts';
import { mayBeMounted } from '../snapshot/nodes.ts';
import type { RoleRule } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { stoppedAt } from '../snapshot/stopped.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Cascade } from './cascade.ts';
import { type HarmfulCleanup, harmOf } from './cleanups.ts';
import { accountUserOf, finishedBy, namesItsGroups } from './controllers.ts';
import { type Disk, isVolume } from './disks.ts';
import type { Effect } from './effect.ts';
import { gapsCount, storesData, unreadBelow } from './gaps.ts';
import { type Premises, reachOf, resolve, unseenWorkOf } from './reach.ts';
import { Removals } from './removals.ts';
import { isInScope } from './scope.ts';
import { Tie } from './ties.ts';

/** Everything that a set of effects may delete or release, and the losses that cannot be undone. */
export interface Footprint extends Omit<Cascade, 'disks'>, Pick<Premises, 'ordered'> {
  /** `retainable`: the policy was read, writes are allowed, and more than a message ties it to the step or scope. */
  disks: (Disk & { retainable: boolean })[];
  /** Live objects lost: Namespaces, CRDs, PVCs, objects with a cleanup, and a deleted Node's pods with PVCs. */
  collected: KubeObject[];
  harms: HarmfulCleanup[];
  /** The VolumeAttachments that are detached immediately, while their volume may still be mounted. */
  mounted: KubeObject[];
  /** The objects outside the scope whose operator's cleanup may run. */
  outside: KubeObject[];
  /** The workloads that were scaled to zero after the start of a deletion that they handle. */
  stopped: { workload: KubeObject; deletion: KubeObject; at: string }[];
  /** The types that could not be listed, and may hide a loss. */
  unread: string[];
  /** The reason why stuckctl.io/hands-off forbids the effects; undefined if it does not. */
  handsOff: string | undefined;
  /** The risk of the finalizer removals alone, without their consequences. */
  leastRisk: Risk;
}

export function footprint(view: View, effects: readonly Effect[], premises: Premises): Footprint {
  const reach = (tie: Tie): Cascade => reachOf(view, effects, premises, tie);
  const removals = new Removals(view, effects);
  const all = reach(Tie.message);
  const losses = view.memoFor(all, footprint, () => lossesIn(view, all, premises, removals, reach));
  const outOfScope = losses.outOfScope.filter((object) => removals.cleanupsOf(object).length > 0);
  const linked = outOfScope.length > 0 ? reach(Tie.named).deletions : undefined;
  // A controller that starts working may finish deletions of a type that could not be listed.
  const startsController = effects.some((effect) => 'starts' in effect || 'resumes' in effect);
  const unlisted = [
    ...(startsController ? releasedBy(view, effects) : []).flatMap(({ type }) =>
      view.coverage(type) === 'none' ? type : [],
    ),
    ...effects.flatMap((effect) => unseenWorkOf(view, effect)),
  ];
  return {
    ...all,
    ...losses,
    ordered: premises.ordered,
    outside: outOfScope.filter((object) => linked?.has(object)),
    stopped: stoppedBy(view, effects),
    unread: [...new Set([...losses.unread, ...unlisted])].sort(),
    handsOff: effects.map((effect) => whyForbidden(view, effect)).find(Boolean) ?? losses.handsOff,
    leastRisk: highestRisk(effects.map((effect) => leastRiskOf(view, effect))),
  };
}

function lossesIn(
  view: View,
  { deletions, disks }: Cascade,
  { covers }: Premises,
  removals: Removals,
  reach: (tie: Tie) => Cascade,
): Pick<Footprint, 'disks' | 'collected' | 'harms' | 'mounted' | 'unread' | 'handsOff'> & {
  outOfScope: KubeObject[];
} {
  const deleted = [...deletions.keys()];
  // The only cleanup of a live volume is its disk, and `disks` covers that.
  const cleaned = deleted.filter(
    (object) => operatorFinalizersOf(object).length > 0 && (object.deletionTimestamp || !isVolume(object)),
  );
  // A namespace that stuckctl created is not a loss in itself. Its content still counts.
  const isOurs = (object: KubeObject): boolean =>
    deletions.get(object)?.as === 'named' && markersOn(object).length > 0;
  // The pods of a deleted Node are force-deleted, although they may still be writing to their disks.
  const nodes = new Set<unknown>(deleted.flatMap(({ type, name }) => (type === Types.node ? name : [])));
  const mayStillWrite = ({ body }: KubeObject): boolean =>
    !!body?.pod?.claims.length && nodes.has(body.pod.node);
  const harms = cleaned.flatMap((object) => harmOf(view, object, removals.cleanupsOf(object)) ?? []);
  const isForeign = ({ lostWith }: Disk): boolean => !isInScope(view, covers, lostWith);
  const tied = disks.some(isForeign) ? reach(Tie.labelOrNamespace).deletions : deletions;
  const places = new Set(deleted.map(({ namespace }) => namespace));
  if (harms.some(({ known }) => known.some(({ does }) => does === 'prunes'))) places.add(undefined);
  return {
    disks: disks.map((disk) => ({
      ...disk,
      retainable:
        !!disk.volume && !whyHandsOff(view, disk.volume) && (tied.has(disk.lostWith) || !isForeign(disk)),
    })),
    collected: [
      ...new Set([...deleted.filter(storesData), ...cleaned, ...deleted.filter(mayStillWrite)]),
    ].filter((object) => !object.deletionTimestamp && !isOurs(object)),
    harms,
    // A live VolumeAttachment that is deleted after its pod is detached only once the volume is unmounted.
    mounted: deleted.filter(
      (each) =>
        each.type === Types.attachment &&
        (each.deletionTimestamp || deletions.get(each)?.as === 'named') &&
        mayBeMounted(view, each),
    ),
    outOfScope: cleaned.filter((object) => object.deletionTimestamp && !isInScope(view, covers, object)),
    unread: [...places].flatMap((namespace) => unreadBelow(view, { namespace })),
    handsOff: deleted.map((object) => whyHandsOff(view, object)).find(Boolean),
  };
}

function whyForbidden(view: View, effect: Effect): string | undefined {
  if ('changes' in effect) return effect.reverts ? undefined : whyHandsOff(view, effect.changes);
  return 'grants' in effect ? whyHandsOff(view, objectOfAccess(effect.grants)) : undefined;
}

function leastRiskOf(view: View, effect: Effect): Risk {
  if (!('strips' in effect) || effect.controller === 'told') return 'repair';
  const { strips, finalizer } = effect;
  const object = resolve(view, strips);
  if (object && blockingSettingsOn(view, object, finalizer).length > 0) return 'data-loss';
  return removalRisk(finalizer, view.catalogEntry(strips, finalizer), [view.nameOf(strips).kind]);
}

const releasedBy = (view: View, effects: readonly Effect[]): KubeObject[] =>
  effects.flatMap((effect) => ('releases' in effect && resolve(view, effect.releases)) || []);

/** Returns the workloads that someone may have stopped on purpose, to save an object that was deleted by accident. */
function stoppedBy(view: View, effects: readonly Effect[]): Footprint['stopped'] {
  const workloads = new Set(
    effects.flatMap((effect) => ('starts' in effect && resolve(view, effect.starts)) || []),
  );
  const finalizers =
    workloads.size > 0 ? [...new Set(releasedBy(view, effects).flatMap(operatorFinalizersOf))] : [];
  // A wildcard rule, or a rule for a built-in type, does not by itself show that the workload handles a deletion.
  const handles = (rule: RoleRule, { type }: KubeObject, finalizer: string): boolean =>
    finalizers.includes(finalizer) || (namesItsGroups(rule) && isCustomType(type));
  return [...workloads].flatMap((workload) =>
    view.memoFor(workload, `stopped|${finalizers}`, () => {
      const at = stoppedAt(view, workload);
      const deletion = (at ? finishedBy(view, accountUserOf(workload), handles) : []).find(
        ({ deletionTimestamp }) => view.since(deletionTimestamp) > view.since(at),
      );
      return at && deletion ? [{ workload, deletion, at }] : [];
    }),
  );
}

/** Returns the disks that are destroyed. With `retaining`, every retainable disk is switched to Retain first. */
export const disksLost = ({ disks }: Footprint, retaining: boolean): Footprint['disks'] =>
  retaining ? disks.filter(({ retainable }) => !retainable) : disks;

export const mayHideMore = (view: View, { unread }: Footprint): boolean =>
  gapsCount(view) && unread.length > 0;

/** Returns the objects that cause a known loss. `ordered` never excuses a mounted volume or a stopped workload. */
export function lossesOf(print: Footprint, retaining: boolean, ordered?: Premises['ordered']): KubeObject[] {
  const disks = disksLost(print, retaining).map(({ lostWith }) => lostWith);
  const taken = [...disks, ...print.collected, ...print.harms.map(({ object }) => object), ...print.outside];
  const stopped = print.stopped.map(({ workload }) => workload);
  return [...taken.filter((object) => !ordered?.has(object)), ...print.mounted, ...stopped];
}

export function riskOf(view: View, print: Footprint, retaining: boolean): Risk {
  const loses = lossesOf(print, retaining, print.ordered).length > 0 || mayHideMore(view, print);
  return loses ? 'data-loss' : print.leastRisk;
}
