import type { Action } from '../../actions/action.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { censusOf, objectTypeOf, scannedTypes } from '../../collect/census.ts';
import { inquire, takeCensus } from '../../collect/collect.ts';
import { resolveTargets, type Scope } from '../../diagnosis/scope.ts';
import type { Connection } from '../../kube/connection.ts';
import { discover } from '../../kube/discovery.ts';
import { rescuePlan } from '../../plan/rescue/rescue.ts';
import { urgentTasks } from '../../plan/rescue/salvage.ts';
import type { Sight } from '../../plan/rescue/task.ts';
import { homeOf, type Unfinished } from '../../plan/rescue/task.ts';
import type { Refusal } from '../../safety/authorize.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { ObjectIndex } from '../../snapshot/object-index.ts';
import { noAnswers, type ObjectRef } from '../../snapshot/question.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Writable } from '../cluster.ts';
import type { Passed } from '../gate.ts';
import type { Recorder } from '../recorder.ts';
import { pathOf, recall } from './memory.ts';

/** All that a run of `rescue` asks of one cluster. */
export interface Site extends Writable {
  journals: string;
  scope: Scope;
  /**
   * Reads only what it takes to keep the disks of a namespace, since seconds count. The kernel lets nothing go on such
   * a reading. Undefined if there is no disk to keep.
   */
  glance(): Promise<Sight | undefined>;
  look(progress?: (text: string) => void): Promise<Sight>;
}

export interface Workplace {
  site: Site;
  recorder: Recorder;
  signal: AbortSignal;
  timeout: number;
  progress(text: string): void;
  /** With `again`, on a reading that begins now. `followUps` are judged in place of the step's actions. */
  passGate(again: boolean, followUps?: Action[]): Promise<Passed | Refusal>;
}

export function siteAt(
  connection: Connection,
  writable: Writable,
  scope: Scope,
  catalog: Catalog,
  journals: string,
  controllerStopped?: boolean,
): Site {
  const options = { scope, catalog, probe: false, progress: (): void => undefined };
  const refsIn = (types: View['snapshot']['types']): ObjectRef[] =>
    resolveTargets(scope, types).map(({ type, namespace, name = '' }) => ({ type, namespace, name }));
  const rules = (view: View): Sight => {
    const unfinished = (ref: ObjectRef): Unfinished | undefined => {
      const memo = recall(journals, homeOf(view, ref), ref);
      return (
        memo && {
          ...memo,
          file: pathOf(journals, memo.home, ref),
          was: distil(ref.type, memo.object, catalog),
        }
      );
    };
    return { view, ...rescuePlan({ view, unfinished, controllerStopped }, refsIn(view.snapshot.types)) };
  };
  return {
    ...writable,
    journals,
    scope,
    async glance() {
      const { reader } = writable;
      const all = scannedTypes(await discover(reader));
      const types = all.map(objectTypeOf);
      const needed = all.filter((type) =>
        [Types.namespace, Types.volume].some((key) => key === typeKey(type)),
      );
      // A discovery that failed is left for the full look to explain.
      const refs = needed.length > 0 ? refsIn(types) : [];
      if (!refs.some(({ type }) => type === Types.namespace)) return undefined;
      const results = await Promise.all(needed.map((type) => censusOf(reader, type, [], catalog)));
      const { context, server } = connection;
      const snapshot = {
        source: {
          type: 'cluster',
          context,
          server,
          observedAt: new Date(connection.now()).toISOString(),
        } as const,
        types,
        discovered: true,
        reads: results.flatMap(({ reads }) => reads),
        gaps: results.flatMap(({ gaps }) => gaps),
        answers: noAnswers(),
        failures: {},
      };
      const objects = new ObjectIndex(results.flatMap((result) => result.objects));
      const collection = { reader, catalog, snapshot, objects, mayImpersonate: false, signal: undefined };
      const sight = await inquire(collection, options, (view) => ({
        view,
        premises: { covers: () => true },
        tasks: urgentTasks(view, refs),
        verdicts: [],
      }));
      return sight.tasks.length > 0 ? sight : undefined;
    },
    look: async (progress = options.progress) =>
      inquire(await takeCensus(connection, { ...options, progress }), { ...options, progress }, rules),
  };
}
