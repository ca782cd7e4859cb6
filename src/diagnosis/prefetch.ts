import { honoursDryRun } from '../admission/dry-run.ts';
import { electionLeases } from '../attribution/leases.ts';
import { allPrincipals } from '../attribution/principals.ts';
import { LONG_GRACE } from '../causes/grace-period.ts';
import { groupBy } from '../model/group-by.ts';
import { preferring } from '../model/preferring.ts';
import { operatorWaiters } from '../safety/ties.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { readEventsOfAll } from '../snapshot/events.ts';
import { finalizersOf, isBuiltInFinalizer, similarityKeyOf } from '../snapshot/finalizers.ts';
import { compareRefs, compareText } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';

/** Objects of these types cannot be sampled, because each has its own node, volume or finalizer list. */
const ALWAYS_READ: string[] = [Types.pod, Types.claim, Types.volume, Types.attachment, Types.namespace];
/** No rule reads the bodies of these types. */
const NEVER_LISTED = ['secrets', 'configmaps'];
const MAX_LISTED = 500;
const MAX_STOPPING = 50;

/**
 * Keeps only the first few pods that are within their grace period, preferring those with a FailedKillPod event.
 * A drain or rollout leaves thousands of healthy ones, and each would cost a read of its body and its events.
 */
export function limitStoppingPods(view: View, roots: KubeObject[]): KubeObject[] {
  const stopping = roots.filter(
    (each) => each.type === Types.pod && view.waited(each) < 0 && -view.waited(each) <= LONG_GRACE,
  );
  if (stopping.length <= MAX_STOPPING) return roots;
  const failing = new Set(
    view
      .bodies(Types.event, undefined, 'reason=FailedKillPod')
      .items.flatMap(({ body }) =>
        body?.event?.reason === 'FailedKillPod' ? (body.event.about.uid ?? []) : [],
      ),
  );
  const skipped = new Set(
    stopping.sort(preferring<KubeObject>(({ uid }) => failing.has(uid))).slice(MAX_STOPPING),
  );
  return roots.filter((each) => !skipped.has(each));
}

/** Requests, in one round, the data that nearly every rule needs. */
export function prefetchForRules(view: View, roots: KubeObject[]): void {
  const terminating = view.terminating();
  for (const [type, objects] of groupBy(terminating, (object) => object.type)) {
    readTerminating(view, type, objects);
    honoursDryRun(view, type);
  }
  // Every footprint reads these objects' fields. With thousands of objects, computing that twice takes seconds.
  operatorWaiters(view);
  readEventsOfAll(view, roots);
  electionLeases(view);
  allWebhooks(view);
  view.bodies(Types.policy);
  view.bodies(Types.policyBinding);
  if (terminating.some((object) => finalizersOf(object).some((name) => !isBuiltInFinalizer(name))))
    allPrincipals(view);
}

function readTerminating(view: View, type: string, objects: KubeObject[]): void {
  const listable =
    !NEVER_LISTED.includes(type) && (objects.length <= MAX_LISTED || ALWAYS_READ.includes(type));
  if (objects.length > SAMPLE_SIZE && listable) {
    readBodies(view, objects);
  } else if (type !== 'secrets') {
    const samples = [...groupBy(oldestFirst(objects), similarityKeyOf).values()].flatMap((like) =>
      like.slice(0, SAMPLE_SIZE),
    );
    for (const object of samples.slice(0, 5 * SAMPLE_SIZE)) view.fetch(object);
  }
}

/** Sorts by deletion time, so that the same objects are sampled for any `--stuck-after`. */
export function oldestFirst(objects: KubeObject[]): KubeObject[] {
  return objects.toSorted(
    (a, b) => compareText(a.deletionTimestamp ?? '', b.deletionTimestamp ?? '') || compareRefs(a, b),
  );
}
