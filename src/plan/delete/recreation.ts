// A controller that creates an object again is not fought.
import { isNoOperator } from '../../attribution/names.ts';
import { principalsNamed } from '../../attribution/principals.ts';
import { namersOf } from '../../graph/links.ts';
import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { isFront } from '../../preflight/layers.ts';
import { managersOf } from '../../preflight/managers.ts';
import { rolesAllow } from '../../rbac/grants.ts';
import { readBodies } from '../../snapshot/bodies.ts';
import { isCustomType } from '../../snapshot/names.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { type Detour, sparable } from './detours.ts';
import type { Progress } from './progress.ts';
import type { Course } from './state.ts';

/** The field managers that may have created it. The one that added a finalizer has most often come later. */
function authorsOf({ managers = [] }: KubeObject): string[] {
  const isController = ({ name }: { name: string }): boolean =>
    managers.some((each) => each.name === name && each.finalizers);
  const likeliest = [
    managers.filter(({ author }) => author),
    managers.filter((each) => !isController(each)),
    managers,
  ];
  return (likeliest.find(({ length }) => length > 0) ?? []).map(({ name }) => name);
}

/** A field manager's name is self-declared and often shared, so it counts only where RBAC leaves one workload. */
function workloadBehind(view: View, object: KubeObject): KubeObject[] {
  const access = { verb: 'create', ...splitTypeKey(object.type), namespace: object.namespace };
  const workloads = new Set(
    authorsOf(object)
      .flatMap((name) => principalsNamed(view, name))
      .flatMap(({ user, workload }) => (workload && rolesAllow(view, { ...access, user }) ? workload : [])),
  );
  return workloads.size === 1 ? [...workloads] : [];
}

/** Deletes their creator if the target has it. Otherwise it gives the reason to stop. */
export function againstRecreation(progress: Progress, course: Course): Detour | string | undefined {
  const { request, inTarget, stages, recreated } = progress;
  const { view } = request;
  const isDone = stages.length === 0;
  // One that is no part of a stage is in nobody's way, and its creator may be among the last to go.
  const again = recreated.filter(
    (each) => isDone || (!isFront(each) && (inTarget.has(each) || hasOperatorFinalizer(each))),
  );
  if (again.length === 0) return undefined;
  readBodies(view, again);
  const managers = again.flatMap((each) => managersOf(view, each));
  const outside = managers.filter((each) => !request.asked.has(each));
  const authors = [...new Set(again.flatMap(authorsOf))];
  const workloads = again.flatMap((each) => workloadBehind(view, each));
  // A name is weak evidence. It will do for what goes with the target anyway, and not for a namesake of a root.
  const content = again.filter((each) => inTarget.has(each));
  const custom =
    content.length === again.length ? [...inTarget].filter(({ type }) => isCustomType(type)) : [];
  readBodies(view, custom);
  const linked = custom.filter(
    (other) =>
      !again.includes(other) &&
      content.some(
        (each) =>
          Object.values(each.labels ?? {}).includes(other.name) || namersOf(view, each).includes(other),
      ),
  );
  const names = view.labels(again);
  const tried = new Set(course.secondTries.map(idOf));
  // What a person or a pipeline has created, with kubectl or Helm, may be the next deployment.
  const isMeant = managers.length === 0 && authors.some(isNoOperator);
  if (outside.length === 0 && !isMeant && !again.some((each) => tried.has(idOf(each)))) {
    const objects = [managers, linked, workloads]
      .map((some) => sparable(progress, some))
      .find(({ length }) => length > 0);
    // A webhook configuration or APIService is most often restored by its own backend, which has gone by now.
    const hasLostCreator = isDone && workloads.length === 0 && again.every(isFront);
    if (objects || hasLostCreator)
      return {
        objects: objects ?? [],
        again,
        reason: `${names} came back, and may have been created by what this step deletes.`,
      };
  }
  const culprits = [outside, managers, workloads].find(({ length }) => length > 0);
  const creator = culprits
    ? `${culprits === workloads ? 'The field manager is that of' : 'The manager is'} ${view.labels(culprits)}.`
    : authors.length > 0 && `The field manager is ${listOf(authors.map((name) => `"${name}"`))}.`;
  const advice =
    outside.length > 0
      ? 'Add that to the delete, or stop it from creating the object.'
      : 'Stop what creates the object.';
  return [
    `${names} ${again.length > 1 ? 'were' : 'was'} deleted, and created again.`,
    creator,
    advice,
    'Then run the same command again.',
    content.some((each) => request.asked.get(each)?.as === 'content') &&
      'Or delete the namespace with kubectl, in no order: a terminating namespace takes no new object.',
  ]
    .filter(Boolean)
    .join(' ');
}
