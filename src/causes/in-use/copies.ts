// Decides whether a clone, restore or VolumeSnapshot can still finish and release its source.
import { kubectl, objectArgs } from '../../actions/command.ts';
import { attribute } from '../../attribution/attribution.ts';
import { describePrincipal } from '../../attribution/principals.ts';
import { describeSidecar } from '../../attribution/sidecars.ts';
import { statementsOn } from '../../messages/statements.ts';
import { invoke } from '../../model/command.ts';
import { readEventsAbout } from '../../snapshot/events.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { boundContentOf } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type BlockerAdvice, blockerFailureOf, waitOrFix } from './blocker.ts';

/** The API server's default --event-ttl. */
const EVENT_TTL = 3_600_000;

export function copyAdvice(view: View, copy: KubeObject, source: KubeObject): BlockerAdvice {
  const label = view.label(copy);
  const isClaim = copy.type === Types.claim;
  const failure = blockerFailureOf(view, copy);
  // A copy that was not checked has advice, but no evidence.
  if (failure?.evidence.length === 0) return failure;
  const stopped = stoppedSidecar(view, isClaim ? source : boundContentOf(view, copy));
  const statements = statementsOn(view, copy);
  const attempts = statements.filter(({ heading }) => heading === 'Provisioning');
  const hasStarted = !isClaim || attempts.length > 0;
  // Events expire, so their absence proves nothing about an old clone.
  const isKnown =
    readEventsAbout(view, copy) === 'whole' &&
    (view.since(copy.createdAt) < EVENT_TTL ||
      statements.some(({ heading }) => heading === 'Wait For First Consumer'));
  const idle = isKnown && !hasStarted && `No provisioner has reported any work on ${label}.`;
  const isClone = isClaim && source.type === Types.claim && !!source.deletionTimestamp;
  const refused =
    isClone &&
    attempts.some(
      ({ storedAt, time }) => view.since(storedAt ?? time) < view.since(source.deletionTimestamp),
    ) &&
    `The last attempt to provision ${label} began after its source was deleted.`;
  const halted = idle || refused;
  const evidence = [
    ...(failure?.evidence ?? []),
    ...(stopped ? [{ text: stopped, source: 'workloads' }] : []),
    ...(halted && !failure ? [{ text: halted, source: 'events' }] : []),
  ];
  const advise = (summary: string, command = kubectl('describe', copy)): BlockerAdvice => ({
    evidence,
    fix: { summary, risk: 'repair', command },
  });
  // Only a driver call already in progress can finish the clone. csi-provisioner refuses to start a new one.
  if (isClone && (failure || halted)) {
    const { fix } = advise(
      `Rescue the source PVC to keep its data. A CSI provisioner does not clone a terminating PVC, so ${label} cannot ${failure || refused ? 'be retried' : 'start'} until then.${failure ? " Also fix the clone's first error." : ''}`,
      invoke('stuckctl', 'rescue', ...objectArgs(source), '--dry-run'),
    );
    return { evidence, fix: { ...fix, prepares: true } };
  }
  if (failure) return { evidence, fix: failure.fix };
  if (stopped)
    return advise(`Check that the CSI driver's controller is running. ${label} cannot finish without it.`);
  if (hasStarted) return waitOrFix(view, copy);
  if (isClone)
    return advise(
      `Check at the storage provider whether ${label} is being cloned; no event shows it. A clone in progress can finish, but none can start from a terminating PVC.`,
    );
  return advise(
    `Check whether ${label} is being provisioned. With WaitForFirstConsumer, provisioning starts only when a pod uses the PVC.`,
  );
}

/** Finds the sidecar that makes the copy through its finalizer on `object`, and describes it if missing or down. */
function stoppedSidecar(view: View, object: KubeObject | undefined): string | undefined {
  const finalizer = object?.finalizers?.find(
    (name) => view.catalogEntry(object, name)?.controller.perCsiDriver,
  );
  if (!object || !finalizer) return undefined;
  const found = attribute(view, object, finalizer);
  if (found.state === 'missing') return `No ${describeSidecar(found.inquiry)} was found in the cluster.`;
  const { health, principal } = found.state === 'present' ? found.controller : {};
  return principal && health?.state === 'down'
    ? `${describePrincipal(view, principal)} ${health.phrase}.`
    : undefined;
}
