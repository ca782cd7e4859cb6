import { attribute } from '../attribution/attribution.ts';
import { readEventsOfWorkloads } from '../attribution/deleted-workloads.ts';
import { groupsWrittenBy } from '../attribution/permissions.ts';
import { allPrincipals, podsOf } from '../attribution/principals.ts';
import type { Finding } from '../causes/finding.ts';
import { pendingBuiltInFinalizerOf } from '../diagnosis/built-in.ts';
import { groupBy } from '../model/group-by.ts';
import type { Gap } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { conditionOf } from '../snapshot/facts.ts';
import {
  Finalizers,
  finalizersOf,
  isBuiltInFinalizer,
  operatorFinalizersOf,
} from '../snapshot/finalizers.ts';
import { blocks, ownerReferenceProblem, ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef, Question } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { awaitsKubelet, forOperator, predictFindings } from './latent-causes.ts';
import { peersByController, peersByWebhooks } from './peers.ts';

/** Similar objects that may get stuck, and the function that examines one of them. */
export interface SuspectGroup {
  objects: KubeObject[];
  examine(view: View, object: KubeObject): Finding[];
}

export interface Screening {
  suspectGroups: SuspectGroup[];
  /** The number of live objects that were screened. */
  live: number;
  missed: Gap[];
}

export function isInAuditScope(namespace: string | undefined, object: ObjectRef): boolean {
  return !namespace || (object.type === Types.namespace ? object.name : object.namespace) === namespace;
}

const canHaveFinalizers = (object: KubeObject): boolean =>
  !!object.finalizers || object.type === Types.namespace;

/** Requests the data that `screen` will read, so that `screen` usually has to run only once. */
export function prefetchForScreening(view: View, namespace: string | undefined): void {
  const withFinalizers = view.objects.select(
    undefined,
    undefined,
    (object) => canHaveFinalizers(object) && !object.deletionTimestamp && isInAuditScope(namespace, object),
  );
  // A namespace has a second list of finalizers in its body.
  const needBodies = withFinalizers.filter(
    (each) => each.type === Types.namespace || operatorFinalizersOf(each).length > 0,
  );
  readBodies(view, needBodies);
  allWebhooks(view);
  view.bodies(Types.node);
  const types = new Set(
    needBodies.flatMap((object) => (operatorFinalizersOf(object).length > 0 ? object.type : [])),
  );
  const groups = new Set([...types].map((type) => splitTypeKey(type).group));
  const operators = (groups.size > 0 ? allPrincipals(view) : []).filter(({ user }) =>
    groupsWrittenBy(grantsOf(view, user)).some((group) => groups.has(group)),
  );
  for (const principal of operators) {
    podsOf(view, principal);
    // Only an event shows that the controller was deleted, and that the workload still running is a sibling.
    readEventsOfWorkloads(view, principal.account.namespace);
  }
}

/** Returns true for a question that costs a request per controller or object, and can only add negative evidence. */
function isExpensive(question: Question): boolean {
  if (question.ask === 'bodies') return question.type === Types.event;
  return question.ask !== 'object' && question.ask !== 'secondLook';
}

/**
 * Filters out the live objects that are clearly fine, using only list requests. A healthy cluster therefore needs no
 * logs or access reviews, and dry runs only where a webhook applies.
 */
export function screen(view: View, namespace: string | undefined): Screening {
  const isLive = (object: KubeObject): boolean =>
    !object.deletionTimestamp && isInAuditScope(namespace, object);
  const byType = view.snapshot.types.map(typeKey).map((type) => ({
    type,
    objects: view.objects.select(type, undefined, isLive),
  }));
  const suspectGroups = [
    ...byType.flatMap(({ type, objects }) => [
      ...onFinalizers(view, objects),
      // Events never block a namespace.
      ...(type === Types.event ? [] : onAdmission(view, objects)),
      ...onConversion(view, type, objects),
    ]),
    ...onOwners(view, isLive),
    ...onNodes(view, isLive),
  ];
  for (const [key, question] of view.wanted) if (isExpensive(question)) view.wanted.delete(key);
  return {
    suspectGroups,
    live: byType.reduce((sum, { objects }) => sum + objects.length, 0),
    missed: [...view.missed],
  };
}

function onFinalizers(view: View, objects: KubeObject[]): SuspectGroup[] {
  const pairs = objects
    .filter(canHaveFinalizers)
    .flatMap((object) => finalizersOf(object).map((finalizer) => ({ object, finalizer })));
  return [...groupBy(pairs, ({ finalizer }) => finalizer)].flatMap(([finalizer, alike]) => {
    const withFinalizer = alike.map(({ object }) => object);
    return [
      ...onAdmission(view, withFinalizer, finalizer),
      ...(isBuiltInFinalizer(finalizer)
        ? [
            {
              objects: withFinalizer,
              examine: (later: View, object: KubeObject) => forBuiltIn(later, object, finalizer),
            },
          ]
        : onOperator(view, withFinalizer, finalizer)),
    ];
  });
}

/** Applies the rules for a built-in finalizer, except admission, which is screened separately. */
function forBuiltIn(view: View, object: KubeObject, finalizer: string): Finding[] {
  const pending = pendingBuiltInFinalizerOf({ view, object, finalizer, sampled: false }, []);
  return predictFindings('builtIn', { ...pending, attempt: undefined });
}

function onOperator(view: View, withFinalizer: KubeObject[], finalizer: string): SuspectGroup[] {
  const isFine = (object: KubeObject): boolean => {
    const attribution = attribute(view, object, finalizer);
    return (
      attribution.state === 'present' &&
      attribution.controller.health.state === 'running' &&
      forOperator({ view, object, finalizer, sampled: false }).length === 0
    );
  };
  return peersByController(view, withFinalizer, finalizer)
    .filter(([first]) => first && !isFine(first))
    .map((objects) => ({
      objects,
      examine: (later, object) => forOperator({ view: later, object, finalizer, sampled: true }),
    }));
}

function onAdmission(view: View, objects: KubeObject[], finalizer?: string): SuspectGroup[] {
  return peersByWebhooks(view, objects, finalizer).map((peers) => ({
    objects: peers,
    examine: (later, object) =>
      predictFindings('request', { view: later, object, sampled: true, attempt: { object, finalizer } }),
  }));
}

/** Screens a type's conversion webhook. If conversion prevents listing the instances, the CRD represents them. */
function onConversion(view: View, type: string, instances: KubeObject[]): SuspectGroup[] {
  const crd = view.objects.get({ type: Types.crd, name: type });
  const { versions = [], conversionFailure } = view.type(type) ?? {};
  if (!crd || crd.deletionTimestamp || !(conversionFailure || versions.length > 1)) return [];
  const objects = conversionFailure && view.coverage(type) === 'none' ? [crd, ...instances] : instances;
  return [{ objects, examine: (later) => forBuiltIn(later, crd, Finalizers.crd) }];
}

function onOwners(view: View, isLive: (object: KubeObject) => boolean): SuspectGroup[] {
  const dependents = view.objects.select(undefined, undefined, ({ owners }) => !!owners);
  return dependents.flatMap((dependent) =>
    ownersOf(view, dependent)
      .filter(
        (owner) => isLive(owner) && blocks(dependent, owner) && ownerReferenceProblem(view, dependent, owner),
      )
      .map(
        (owner): SuspectGroup => ({
          objects: [owner],
          examine: (later) => forOwner(later, owner, dependent),
        }),
      ),
  );
}

/** Keys the findings by type, because an operator makes the same mistake for each of its objects. */
function forOwner(view: View, waiter: KubeObject, object: KubeObject): Finding[] {
  const when = {
    text: 'Only a delete with --cascade=foreground waits for the dependent.',
    source: 'the delete',
  };
  return predictFindings('blocker', { view, object, sampled: false, waiter, edge: 'owns' }).map(
    (finding) => ({
      ...finding,
      key: `${waiter.type}|${object.type}`,
      evidence: [...finding.evidence, when],
    }),
  );
}

function onNodes(view: View, isLive: (object: KubeObject) => boolean): SuspectGroup[] {
  return view
    .bodies(Types.node)
    .items.filter((node) => conditionOf(node, 'Ready')?.status !== 'True')
    .map(({ name }) => ({
      objects: view
        .bodies(Types.pod, undefined, `spec.nodeName=${name}`)
        .items.filter((pod) => pod.body?.pod?.node === name && awaitsKubelet(pod) && isLive(pod)),
      examine: (later, object) => predictFindings('pod', { view: later, object, sampled: false }),
    }));
}
