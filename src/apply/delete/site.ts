import type { Catalog } from '../../catalog/catalog.ts';
import { takeCensus } from '../../collect/collect.ts';
import type { Collection } from '../../collect/collection.ts';
import { inquire } from '../../collect/inquire.ts';
import { isGone } from '../../collect/live.ts';
import { findInstalled, readHelmMarks } from '../../collect/release.ts';
import { findSelected } from '../../collect/selected.ts';
import type { Query } from '../../diagnosis/diagnose.ts';
import type { Connection } from '../../kube/connection.ts';
import { agendaFor } from '../../plan/agenda.ts';
import { leftoversOf } from '../../plan/delete/outcome.ts';
import { type DeleteReading, readingOf } from '../../plan/delete/reading.ts';
import { type Course, startCourse, type Target } from '../../plan/delete/state.ts';
import { stepsAhead } from '../../plan/delete/steps.ts';
import { manifestsTarget, namedTarget, releaseTarget } from '../../plan/delete/target.ts';
import { type Traces, tracesOf } from '../../plan/leftovers/leftovers.ts';
import type { Policy } from '../../plan/policy.ts';
import type { Manifest } from '../../preflight/target.ts';
import { releaseContentOf } from '../../preflight/uninstall.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Writable } from '../cluster.ts';
import { observe } from '../journal.ts';
import type { Helm } from './helm.ts';

type Options = Pick<Target, 'propagation' | 'includeStranded' | 'failOnLeftovers'>;

/** The objects that the user asked to delete, and the options for the delete. */
export interface Order extends Options {
  query: Query;
  manifests?: Manifest[];
  selector?: string;
  helm?: Helm;
}

export interface Start {
  target: Target;
  first: DeleteReading;
  traces: Traces;
}

/** The cluster operations that `delete` needs. */
export interface Site extends Writable {
  helm?: Helm;
  begin(progress: (text: string) => void): Promise<Start>;
  look(course: Course, last: boolean, traces: Traces): Promise<DeleteReading>;
  /** Returns true if the object no longer exists. Uses one GET, which is far cheaper than a scan. */
  isGone(object: KubeObject): Promise<boolean>;
}

export function siteAt(
  connection: Connection,
  writable: Writable,
  order: Order,
  { catalog, policy, journals }: { catalog: Catalog; policy: Policy; journals: string },
): Site {
  const { query, helm, propagation, includeStranded, failOnLeftovers } = order;
  let latest: Collection | undefined;
  const read = (view: View, course: Course, last: boolean): DeleteReading => {
    const reading = readingOf(view, course, query, last);
    const seen = { ...reading, ...observe(reading, journals) };
    // Planning requests data too, such as the reclaim policy of a PV that a step would release.
    agendaFor(seen, policy);
    stepsAhead(seen, course.target, policy);
    return seen;
  };
  return {
    ...writable,
    helm,
    async begin(progress) {
      const options = { scope: query.scope, catalog, probe: true, progress };
      latest = await takeCensus(connection, options);
      const find = await finderFor(latest, order);
      return inquire(latest, options, (view) => {
        const target = { ...find(view), propagation, includeStranded, failOnLeftovers };
        const first = read(view, startCourse(target), false);
        const { inTarget, stranded } = first.progress;
        const going = new Set([...inTarget, ...stranded.map(({ object }) => object)]);
        const traces = tracesOf({ ...target, view, going, kept: target.kept ?? [] });
        leftoversOf(first, traces);
        return { target, first, traces };
      });
    },
    async look(course, last, traces) {
      // A target's type may be deleted with its CRD, and the permission to read it with its namespace.
      const options = {
        scope: { ...query.scope, targets: [] },
        catalog,
        probe: true,
        progress: () => undefined,
      };
      latest = await takeCensus(connection, options);
      // Another release may adopt an object while the run waits for a stage.
      await readHelmMarks(latest, course.target.release?.manifests ?? []);
      return inquire(latest, options, (view) => {
        const seen = read(view, course, last);
        if (seen.progress.stages.length === 0) leftoversOf(seen, traces);
        return seen;
      });
    },
    isGone: async (object) => !!latest && isGone(latest, object),
  };
}

async function finderFor(
  collection: Collection,
  { query: { scope }, manifests, selector, helm, propagation }: Order,
): Promise<(view: View) => Omit<Target, keyof Options>> {
  const namespace = scope.namespace ?? scope.defaultNamespace ?? 'default';
  if (scope.release && helm) {
    const release = { name: scope.release, namespace };
    const [marked, stored] = await Promise.all([findInstalled(collection, release), helm.find(release)]);
    await readHelmMarks(collection, stored?.manifests ?? []);
    return (view) => releaseTarget(view, releaseContentOf(view, release, marked, propagation), stored);
  }
  if (manifests) {
    await readHelmMarks(collection, manifests);
    return (view) => manifestsTarget(view, manifests, namespace, !!scope.namespace);
  }
  if (selector === undefined) return (view) => namedTarget(view, scope, namespace);
  const named = await findSelected(collection, { ...scope, mayBeGone: false }, selector);
  return (view) => ({ roots: named.flatMap((ref) => view.objects.get(ref) ?? []), named, absent: [] });
}
