import type { Action } from '../../actions/action.ts';
import { targetOf } from '../../actions/action.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { scanMetadata } from '../../collect/collect.ts';
import type { Collection } from '../../collect/collection.ts';
import { runRules } from '../../collect/run-rules.ts';
import type { TypeScan } from '../../collect/scan-type.ts';
import { objectTypeOf, scannedTypes, scanType } from '../../collect/scan-type.ts';
import { resolveTargets, type Scope } from '../../diagnosis/scope.ts';
import type { Connection } from '../../kube/connection.ts';
import type { Discovery } from '../../kube/discovery.ts';
import { discover } from '../../kube/discovery.ts';
import { isContainer } from '../../plan/rescue/obstacles.ts';
import { rescuePlan } from '../../plan/rescue/rescue.ts';
import type { Inventory } from '../../plan/rescue/salvage/inventory.ts';
import { savingTasks, urgentRetention } from '../../plan/rescue/salvage/tasks.ts';
import type { PlannedScan, RescueInput, RescueTask } from '../../plan/rescue/task.ts';
import { clusterIdOf, type UnfinishedRescue } from '../../plan/rescue/task.ts';
import type { Refusal } from '../../safety/authorize.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { idOf, ObjectIndex } from '../../snapshot/object-index.ts';
import { noAnswers, type ObjectRef } from '../../snapshot/question.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import { View } from '../../snapshot/view.ts';
import type { WritableCluster } from '../cluster.ts';
import type { Passed } from '../gate.ts';
import type { Recorder } from '../recorder.ts';
import { type Capture, capture } from './capture.ts';
import { checkpointPath, loadCheckpoint } from './checkpoint.ts';
import { lastSaved, manifestsFolder, savedIn } from './manifests.ts';

const PARTIAL_SCAN_TYPES: string[] = [Types.namespace, Types.volume, Types.volumeSnapshotContent];

/** The cluster operations that `rescue` needs. */
export interface RescueCluster extends WritableCluster {
  journals: string;
  scope: Scope;
  /**
   * Reads only the types needed to keep the disks and Secrets of a namespace, because seconds count. The safety kernel
   * allows no deletion based on a partial scan. Returns undefined if no task is `wanted`.
   */
  partialScan(wanted?: (task: RescueTask) => boolean): Promise<PlannedScan | undefined>;
  /** Returns the objects that this run has read from a Namespace or CRD. */
  captureOf(container: ObjectRef): Capture;
  scan(progress?: (text: string) => void): Promise<PlannedScan>;
}

export interface TaskContext {
  cluster: RescueCluster;
  recorder: Recorder;
  signal: AbortSignal;
  timeout: number;
  progress(text: string): void;
  /** Rescans first if `again` is true. If `followUps` is given, those are checked instead of the step's actions. */
  passGate(again: boolean, followUps?: Action[]): Promise<Passed | Refusal>;
}

export interface RescueConsent extends Pick<RescueInput, 'controllerStopped' | 'mayStopOperators'> {
  /** True if a person confirms each step. */
  asks: boolean;
}

export function rescueClusterAt(
  connection: Connection,
  writable: WritableCluster,
  scope: Scope,
  catalog: Catalog,
  journals: string,
  { asks, ...consent }: RescueConsent,
): RescueCluster {
  const { reader } = writable;
  const options = { scope, catalog, probe: false, progress: (): void => undefined };
  const refsIn = (types: ObjectType[]): ObjectRef[] =>
    resolveTargets(scope, types).map(({ type, namespace, name = '' }) => ({ type, namespace, name }));
  const collectionOf = (types: ObjectType[], results: TypeScan[] = []): Collection => {
    const { context, server } = connection;
    const source = {
      type: 'cluster',
      context,
      server,
      observedAt: new Date(connection.now()).toISOString(),
    } as const;
    const [reads, gaps] = [results.flatMap(({ reads }) => reads), results.flatMap(({ gaps }) => gaps)];
    const snapshot = { source, types, discovered: true, reads, gaps, answers: noAnswers(), failures: {} };
    const objects = new ObjectIndex(results.flatMap((result) => result.objects));
    return { reader, catalog, snapshot, objects, mayImpersonate: false, signal: undefined };
  };

  const [captureReads, captures] = [new Map<string, Promise<unknown>>(), new Map<string, Capture>()];
  /** Reads each Namespace or CRD once, as soon as it is seen to be terminating. */
  const captureAll = ({ snapshot, objects }: Collection): Promise<unknown> => {
    const view = new View(snapshot, objects, catalog);
    for (const ref of refsIn(snapshot.types).filter(isContainer)) {
      const object = objects.get(ref);
      if (!object?.deletionTimestamp || captureReads.has(idOf(ref))) continue;
      const target = targetOf(view, object);
      const { holding } = savedIn(manifestsFolder(journals, target)) ?? {};
      const read = capture(collectionOf(snapshot.types), options, target, holding);
      captureReads.set(
        idOf(ref),
        read.then((result) => captures.set(idOf(ref), result)),
      );
    }
    return Promise.all(captureReads.values());
  };
  const inventoryOf = (view: View, ref: ObjectRef): Inventory => {
    const own = captures.get(idOf(ref));
    if (!own) return { saved: lastSaved(journals, clusterIdOf(view, ref), { ...ref, ...view.nameOf(ref) }) };
    const { bodies: _, ...captured } = own;
    return { captured, saved: savedIn(manifestsFolder(journals, own.container)) };
  };

  const planFrom = (view: View): PlannedScan => {
    const unfinished = (ref: ObjectRef): UnfinishedRescue | undefined => {
      const checkpoint = loadCheckpoint(journals, clusterIdOf(view, ref), ref);
      return (
        checkpoint && {
          ...checkpoint,
          file: checkpointPath(journals, checkpoint.home, ref),
          was: distil(ref.type, checkpoint.object, catalog),
        }
      );
    };
    const situation = { view, unfinished, inventory: (ref: ObjectRef) => inventoryOf(view, ref), ...consent };
    return { view, ...rescuePlan(situation, refsIn(view.snapshot.types)) };
  };
  let discovery: Promise<Discovery> | undefined;
  return {
    ...writable,
    journals,
    scope,
    async partialScan(wanted = () => true) {
      discovery ??= discover(reader);
      const all = scannedTypes(await discovery);
      const types = all.map(objectTypeOf);
      const needed = all.filter((type) => PARTIAL_SCAN_TYPES.includes(typeKey(type)));
      // If discovery failed, leave it to the full scan to report the error.
      const refs = (needed.length > 0 ? refsIn(types) : []).filter(({ type }) => type === Types.namespace);
      if (refs.length === 0) return undefined;
      const collection = collectionOf(
        types,
        await Promise.all(needed.map((type) => scanType(reader, type, [], catalog))),
      );
      const captured = captureAll(collection);
      // The full scan awaits the same reads, and reports any failure.
      captured.catch(() => undefined);
      const plannedScanOf = async (
        tasksFor: (view: View, ref: ObjectRef) => RescueTask[],
      ): Promise<PlannedScan | undefined> => {
        const planned = await runRules(collection, options, (view) => ({
          ...{ view, premises: { covers: () => true }, verdicts: [] },
          tasks: refs.flatMap((ref) => tasksFor(view, ref)).filter(wanted),
        }));
        return planned.tasks.length > 0 ? planned : undefined;
      };
      const disks = await plannedScanOf(urgentRetention);
      // The objects are safe in memory, so ask a person about stopping operators first. That needs the full scan.
      if (disks || asks) return disks;
      await captured;
      return plannedScanOf((view, ref) => savingTasks(view, inventoryOf(view, ref)));
    },
    captureOf(container) {
      const found = captures.get(idOf(container));
      if (!found) throw new Error('a task was planned for a container that was not read');
      return found;
    },
    async scan(progress = options.progress) {
      const collection = await scanMetadata(connection, { ...options, progress });
      await captureAll(collection);
      return runRules(collection, { ...options, progress }, planFrom);
    },
  };
}
