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
import { finalizersOf, isBuiltInFinalizer, likenessOf } from '../snapshot/finalizers.ts';
import { compareRefs, compareText } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';

/** Each of these has its own node, volume or finalizer list, so no sample can stand for another. */
const ALWAYS_READ: string[] = [Types.pod, Types.claim, Types.volume, Types.attachment, Types.namespace];
/** No rule reads their bodies. */
const NEVER_LISTED = ['secrets', 'configmaps'];
const MOST_LISTED = 500;
const MOST_STOPPING = 50;

/**
 * A drain or a rollout leaves thousands of healthy pods within their grace periods, and each costs a read of its body
 * and its events. Of those, only the first few are kept, and one list of events shows which should come first.
 */
export function withFewStopping(view: View, roots: KubeObject[]): KubeObject[] {
  const stopping = roots.filter(
    (each) => each.type === Types.pod && view.waited(each) < 0 && -view.waited(each) <= LONG_GRACE,
  );
  if (stopping.length <= MOST_STOPPING) return roots;
  const failing = new Set(
    view
      .bodies(Types.event, undefined, 'reason=FailedKillPod')
      .items.flatMap(({ body }) =>
        body?.event?.reason === 'FailedKillPod' ? (body.event.about.uid ?? []) : [],
      ),
  );
  const skipped = new Set(
    stopping.sort(preferring<KubeObject>(({ uid }) => failing.has(uid))).slice(MOST_STOPPING),
  );
  return roots.filter((each) => !skipped.has(each));
}

/** Asks, all in one round, for what nearly every rule goes on to read. */
export function focus(view: View, roots: KubeObject[]): void {
  const terminating = view.terminating();
  for (const [type, objects] of groupBy(terminating, (object) => object.type)) {
    readTerminating(view, type, objects);
    honoursDryRun(view, type);
  }
  // Every footprint reads their fields, and with thousands of them, working it out twice takes seconds.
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
    !NEVER_LISTED.includes(type) && (objects.length <= MOST_LISTED || ALWAYS_READ.includes(type));
  if (objects.length > SAMPLE_SIZE && listable) {
    readBodies(view, objects);
  } else if (type !== 'secrets') {
    const samples = [...groupBy(oldestFirst(objects), likenessOf).values()].flatMap((like) =>
      like.slice(0, SAMPLE_SIZE),
    );
    for (const object of samples.slice(0, 5 * SAMPLE_SIZE)) view.fetch(object);
  }
}

/** So that the same objects are the samples, whatever `--stuck-after` is. */
export function oldestFirst(objects: KubeObject[]): KubeObject[] {
  return objects.toSorted(
    (a, b) => compareText(a.deletionTimestamp ?? '', b.deletionTimestamp ?? '') || compareRefs(a, b),
  );
}
