// Handles objects that a controller recreates. stuckctl does not keep deleting them.
import { isClientOrComponent } from '../../attribution/names.ts';
import { principalsNamed } from '../../attribution/principals.ts';
import { objectsContainingName } from '../../graph/links.ts';
import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { isWebhookOrApiService } from '../../preflight/layers.ts';
import { recreatorsOf } from '../../preflight/managers.ts';
import { rolesAllow } from '../../rbac/grants.ts';
import { readBodies } from '../../snapshot/bodies.ts';
import { isCustomType } from '../../snapshot/names.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { deletableEarly, type EarlyDelete } from './early-deletes.ts';
import type { Progress } from './progress.ts';
import type { DeleteHistory } from './state.ts';

/** Returns the field managers that may have created the object. One that added a finalizer usually came later. */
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

/** Returns the workload that created the object, if RBAC leaves only one. Field manager names are often shared. */
function creatorWorkloadOf(view: View, object: KubeObject): KubeObject[] {
  const access = { verb: 'create', ...splitTypeKey(object.type), namespace: object.namespace };
  const workloads = new Set(
    authorsOf(object)
      .flatMap((name) => principalsNamed(view, name))
      .flatMap(({ user, workload }) => (workload && rolesAllow(view, { ...access, user }) ? workload : [])),
  );
  return workloads.size === 1 ? [...workloads] : [];
}

/** Returns an early delete of the recreated objects' creator if it is in the target, or else the reason to stop. */
export function handleRecreation(
  progress: Progress,
  history: DeleteHistory,
): EarlyDelete | string | undefined {
  const { request, inTarget, stages, recreated } = progress;
  const { view } = request;
  const isDone = stages.length === 0;
  // An object outside the stages blocks nothing, and its creator may be among the last objects to be deleted.
  const again = recreated.filter(
    (each) => isDone || (!isWebhookOrApiService(each) && (inTarget.has(each) || hasOperatorFinalizer(each))),
  );
  if (again.length === 0) return undefined;
  readBodies(view, again);
  const managers = again.flatMap((each) => recreatorsOf(view, each));
  const outside = managers.filter((each) => !request.asked.has(each));
  const authors = [...new Set(again.flatMap(authorsOf))];
  const workloads = again.flatMap((each) => creatorWorkloadOf(view, each));
  // A matching name is weak evidence. Accept it for objects that the target deletes anyway, not for a recreated root.
  const content = again.filter((each) => inTarget.has(each));
  const custom =
    content.length === again.length ? [...inTarget].filter(({ type }) => isCustomType(type)) : [];
  readBodies(view, custom);
  const linked = custom.filter(
    (other) =>
      !again.includes(other) &&
      content.some(
        (each) =>
          Object.values(each.labels ?? {}).includes(other.name) ||
          objectsContainingName(view, each).includes(other),
      ),
  );
  const names = view.labels(again);
  const tried = new Set(history.deletedAgain.map(idOf));
  // An object that a person or pipeline created with kubectl or Helm may be the next deployment.
  const isIntentional = managers.length === 0 && authors.some(isClientOrComponent);
  if (outside.length === 0 && !isIntentional && !again.some((each) => tried.has(idOf(each)))) {
    const objects = [managers, linked, workloads]
      .map((some) => deletableEarly(progress, some))
      .find(({ length }) => length > 0);
    // A webhook configuration or APIService is usually restored by its own backend, which is deleted by now.
    const hasLostCreator = isDone && workloads.length === 0 && again.every(isWebhookOrApiService);
    if (objects || hasLostCreator)
      return {
        objects: objects ?? [],
        again,
        reason: `${names} ${again.length > 1 ? 'were' : 'was'} recreated, possibly by an object that this step deletes.`,
      };
  }
  const culprits = [outside, managers, workloads].find(({ length }) => length > 0);
  const creator = culprits
    ? `${culprits === workloads ? 'The field manager matches' : 'Managed by'} ${view.labels(culprits)}.`
    : authors.length > 0 && `The field manager is ${listOf(authors.map((name) => `"${name}"`))}.`;
  const advice =
    outside.length > 0
      ? `Add ${view.labels(outside)} to the delete, or stop the recreation.`
      : 'Stop the controller or tool that recreates the object.';
  return [
    `${names} ${again.length > 1 ? 'were' : 'was'} deleted, then recreated.`,
    creator,
    advice,
    'Then rerun this command.',
    content.some((each) => request.asked.get(each)?.as === 'content') &&
      'Or run kubectl delete on the namespace: the deletion is unordered, but a Terminating namespace rejects new objects.',
  ]
    .filter(Boolean)
    .join(' ');
}
