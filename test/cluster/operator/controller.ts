import { groupOf } from '../api/ref.ts';
import { workLoop } from '../api/work-loop.ts';

/**
 * One finalizer's reconciler.
 *
 *   type, finalizer
 *   namespace                 watch only this one
 *   covers(object)            false leaves the object alone, in silence
 *   cleanup(object, context)  returns false to wait, throws to fail; the default is `drain`
 *   sync(object, context)     the same for an object that is not being deleted
 *   step(object, context)     the whole reconcile, in place of the finalizer's
 *   retries                   false gives up after a failure, until the object changes
 *   reports                   where a failure shows: any of 'log' (the default), 'event', 'condition'
 */
export function runController(controller, context) {
  const { type, finalizer, namespace, covers = () => true, cleanup = drain, sync } = controller;
  const { api, log, signal } = context;

  async function step(object) {
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    const setFinalizers = (list) =>
      api.update({ ...object, metadata: { ...object.metadata, finalizers: list } });
    if (!deletionTimestamp) {
      if (finalizer && !finalizers.includes(finalizer)) return setFinalizers([...finalizers, finalizer]);
      return sync?.(object, context);
    }
    if (!finalizers.includes(finalizer)) return true;
    if ((await cleanup(object, context)) === false) return false;
    const updated = await setFinalizers(finalizers.filter((name) => name !== finalizer));
    // A mutating webhook may have put it back.
    return !updated.metadata.finalizers?.includes(finalizer);
  }

  async function reconcile(object) {
    if (!covers(object, context)) return true;
    try {
      return await (controller.step ?? step)(object, context);
    } catch (error) {
      if (error.reason !== 'Conflict' && !signal.aborted)
        await reportFailure(controller, object, error, context);
      return controller.retries === false && error.reason !== 'Conflict';
    }
  }

  const onWatchError = (error) =>
    log({
      message: 'Failed to watch',
      error: `failed to list *${type.apiVersion.split('/').at(-1)}.${type.kind}: ${error.message}`,
    });
  log({ message: `Starting workers for ${type.kind}.${groupOf(type) || 'core'}` });
  return workLoop({ api, type, namespace, signal, reconcile, onWatchError });
}

/** Cleanup that works, and takes as long as the object's `spec.drainSeconds`. */
export function drain(object, { log }) {
  const seconds = object.spec?.drainSeconds ?? 0;
  if (Date.now() >= Date.parse(object.metadata.deletionTimestamp) + seconds * 1000) return true;
  log({ object, message: 'Draining connections before cleanup' });
  return false;
}

async function reportFailure({ reports = ['log'] }, object, error, { api, log, record }) {
  const reason =
    error.eventReason ?? (object.metadata.deletionTimestamp ? 'CleanupFailed' : 'ReconcileFailed');
  if (reports.includes('log')) log({ object, message: 'Reconciler error', error: error.message });
  if (reports.includes('event')) await record(object, reason, error.message);
  if (reports.includes('condition'))
    await setCondition(api, object, { type: 'Ready', status: 'False', reason, message: error.message });
}

/** Writes only on a change, since every write triggers another reconcile. */
export async function setCondition(api, object, condition) {
  const conditions = object.status?.conditions ?? [];
  if (conditions.some(({ type, message }) => type === condition.type && message === condition.message))
    return;
  const others = conditions.filter(({ type }) => type !== condition.type);
  const stamped = { ...condition, lastTransitionTime: new Date().toISOString().replace(/\.\d+/, '') };
  await api.patch(object, { status: { conditions: [...others, stamped] } }, 'status');
}
