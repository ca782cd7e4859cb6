import type { Catalog } from '../../catalog/catalog.ts';
import { scanMetadata } from '../../collect/collect.ts';
import type { Collection } from '../../collect/collection.ts';
import { isConfirmedDeleted } from '../../collect/live.ts';
import { findInstalled, readHelmAnnotations } from '../../collect/release.ts';
import { runRules } from '../../collect/run-rules.ts';
import { findSelected } from '../../collect/selected.ts';
import type { Query } from '../../diagnosis/diagnose.ts';
import type { Connection } from '../../kube/connection.ts';
import { stepsToConfirm } from '../../plan/agenda.ts';
import { leftoversOf } from '../../plan/delete/outcome.ts';
import { type DeleteScan, deleteScanOf } from '../../plan/delete/scan.ts';
import { type DeleteHistory, type DeleteTarget, startHistory } from '../../plan/delete/state.ts';
import { stepsAhead } from '../../plan/delete/steps.ts';
import { manifestsTarget, namedTarget, releaseTarget } from '../../plan/delete/target.ts';
import { type LeftoverEvidence, leftoverEvidenceOf } from '../../plan/leftovers/leftovers.ts';
import type { Policy } from '../../plan/policy.ts';
import type { Manifest } from '../../preflight/target.ts';
import { releaseContentOf } from '../../preflight/uninstall.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { WritableCluster } from '../cluster.ts';
import { observe } from '../journal.ts';
import type { Helm } from './helm.ts';

type Options = Pick<DeleteTarget, 'propagation' | 'includeStranded' | 'failOnLeftovers'>;

/** The objects that the user asked to delete, and the options for the delete. */
export interface DeleteOrder extends Options {
  query: Query;
  manifests?: Manifest[];
  selector?: string;
  helm?: Helm;
}

export interface DeleteStart {
  target: DeleteTarget;
  first: DeleteScan;
  traces: LeftoverEvidence;
}

/** The cluster operations that `delete` needs. */
export interface DeleteCluster extends WritableCluster {
  helm?: Helm;
  begin(progress: (text: string) => void): Promise<DeleteStart>;
  scan(course: DeleteHistory, last: boolean, traces: LeftoverEvidence): Promise<DeleteScan>;
  /** Returns true if the object no longer exists. Uses one GET, which is far cheaper than a scan. */
  isGone(object: KubeObject): Promise<boolean>;
}

export function deleteClusterAt(
  connection: Connection,
  writable: WritableCluster,
  order: DeleteOrder,
  { catalog, policy, journals }: { catalog: Catalog; policy: Policy; journals: string },
): DeleteCluster {
  const { query, helm, propagation, includeStranded, failOnLeftovers } = order;
  let latest: Collection | undefined;
  const read = (view: View, course: DeleteHistory, last: boolean): DeleteScan => {
    const reading = deleteScanOf(view, course, query, last);
    const seen = { ...reading, ...observe(reading, journals) };
    // Planning requests data too, such as the reclaim policy of a PV that a step would release.
    stepsToConfirm(seen, policy);
    stepsAhead(seen, course.target, policy);
    return seen;
  };
  return {
    ...writable,
    helm,
    async begin(progress) {
      const options = { scope: query.scope, catalog, probe: true, progress };
      latest = await scanMetadata(connection, options);
      const find = await finderFor(latest, order);
      return runRules(latest, options, (view) => {
        const target = { ...find(view), propagation, includeStranded, failOnLeftovers };
        const first = read(view, startHistory(target), false);
        const { inTarget, stranded } = first.progress;
        const going = new Set([...inTarget, ...stranded.map(({ object }) => object)]);
        const traces = leftoverEvidenceOf({ ...target, view, deletions: going, kept: target.kept ?? [] });
        leftoversOf(first, traces);
        return { target, first, traces };
      });
    },
    async scan(course, last, traces) {
      // A target's type may be deleted with its CRD, and the permission to read it with its namespace.
      const options = {
        scope: { ...query.scope, targets: [] },
        catalog,
        probe: true,
        progress: () => undefined,
      };
      latest = await scanMetadata(connection, options);
      // Another release may adopt an object while the run waits for a stage.
      await readHelmAnnotations(latest, course.target.release?.manifests ?? []);
      return runRules(latest, options, (view) => {
        const seen = read(view, course, last);
        if (seen.progress.stages.length === 0) leftoversOf(seen, traces);
        return seen;
      });
    },
    isGone: async (object) => !!latest && isConfirmedDeleted(latest, object),
  };
}

async function finderFor(
  collection: Collection,
  { query: { scope }, manifests, selector, helm, propagation }: DeleteOrder,
): Promise<(view: View) => Omit<DeleteTarget, keyof Options>> {
  const namespace = scope.namespace ?? scope.defaultNamespace ?? 'default';
  if (scope.release && helm) {
    const release = { name: scope.release, namespace };
    const [marked, stored] = await Promise.all([findInstalled(collection, release), helm.find(release)]);
    await readHelmAnnotations(collection, stored?.manifests ?? []);
    return (view) => releaseTarget(view, releaseContentOf(view, release, marked, propagation), stored);
  }
  if (manifests) {
    await readHelmAnnotations(collection, manifests);
    return (view) => manifestsTarget(view, manifests, namespace, !!scope.namespace);
  }
  if (selector === undefined) return (view) => namedTarget(view, scope, namespace);
  const named = await findSelected(collection, { ...scope, mayBeGone: false }, selector);
  return (view) => ({ roots: named.flatMap((ref) => view.objects.get(ref) ?? []), named, absent: [] });
}
