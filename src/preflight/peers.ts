import { requestOf } from '../admission/dry-run.ts';
import { buildInquiry, finalizerManagerOf } from '../attribution/inquiry.ts';
import { subjectsWithRules } from '../attribution/permissions.ts';
import { allPrincipals } from '../attribution/principals.ts';
import { groupBy } from '../model/group-by.ts';
import { grantsBySubject } from '../rbac/grants.ts';
import { allWebhooks, coversType, webhooksFor } from '../snapshot/admission.ts';
import { blockingSettingsOn } from '../snapshot/blocking-settings.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { templateOf } from '../snapshot/facts.ts';
import { similarityKeyOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

// Peers are objects of one type that the rules cannot tell apart, so checking one of them is enough.

/** Returns the names, namespaces and classes that appear in a role or in a workload's settings. */
function referencedValues(view: View): Set<unknown> {
  return view.memo('singled out', () => {
    const rules = [...grantsBySubject(view).values()].flat().flatMap((grant) => grant.rules);
    const limits = allPrincipals(view).flatMap(({ workload }) => templateOf(workload)?.limits ?? []);
    return new Set([...rules.flatMap(({ names }) => names), ...limits.flatMap(({ values }) => values)]);
  });
}

/** Groups the objects that one controller handles in the same way. */
export function peersByController(view: View, objects: KubeObject[], finalizer: string): KubeObject[][] {
  const [first] = objects;
  if (!first) return [];
  const bound = subjectsWithRules(view, buildInquiry(view, first, finalizer, objects));
  const special = referencedValues(view);
  const keyOf = (object: KubeObject): string => {
    const { name, namespace, labels, annotations, body } = object;
    const settings = { ...labels, ...annotations, ...body?.switches };
    return [
      similarityKeyOf(object),
      finalizerManagerOf(object, finalizer),
      finalizerManagerOf(object, finalizer, true),
      body?.volume?.driver ?? body?.attachment?.driver,
      // A node's drain depends on the pods that it runs.
      object.type === Types.node && name,
      bound.has(namespace) && namespace,
      Object.keys(settings),
      [name, namespace, ...Object.values(settings)].filter((value) => special.has(value)),
      blockingSettingsOn(view, object, finalizer).map(({ description }) => description),
    ].join('|');
  };
  return [...groupBy(objects, keyOf).values()];
}

/**
 * Groups the objects by the fail-closed webhooks that would check their finalizer update or, without `finalizer`,
 * their delete. Objects that no such webhook would check are left out.
 */
export function peersByWebhooks(view: View, objects: KubeObject[], finalizer?: string): KubeObject[][] {
  const [first] = objects;
  const hooks = allWebhooks(view).filter(
    ({ webhook }) =>
      first && webhook.failsClosed && coversType(webhook.match, requestOf({ object: first, finalizer })),
  );
  if (hooks.length === 0) return [];
  const byLabel = hooks.some(({ webhook: { match } }) => {
    const { matchLabels = {}, matchExpressions = [] } = match.objectSelector ?? {};
    return Object.keys(matchLabels).length + matchExpressions.length > 0;
  });
  if (byLabel) readBodies(view, objects);
  // Within a namespace, webhooks can only tell objects apart by their labels.
  const alike = groupBy(objects, (object) => (byLabel ? object : (object.namespace ?? object)));
  const gated = groupBy([...alike.values()], ([object]) =>
    (object ? webhooksFor(view, requestOf({ object, finalizer })) : [])
      .map((hook) => hooks.indexOf(hook))
      .filter((index) => index >= 0)
      .join(),
  );
  gated.delete('');
  return [...gated.values()].map((lists) => lists.flat());
}
