// Whether a clone, a restore or a snapshot can still finish, and so release its source.
import { kubectl, objectWords } from '../../actions/command.ts';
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
import { type Advice, failureOf, waitOrFix } from './blocker.ts';

/** The API server's default. */
const EVENT_TTL = 3_600_000;

export function copyAdvice(view: View, copy: KubeObject, source: KubeObject): Advice {
  const label = view.label(copy);
  const isClaim = copy.type === Types.claim;
  const failure = failureOf(view, copy);
  // An unchecked copy has advice, but no evidence.
  if (failure?.evidence.length === 0) return failure;
  const stopped = stoppedSidecar(view, isClaim ? source : boundContentOf(view, copy));
  const said = statementsOn(view, copy);
  const attempts = said.filter(({ heading }) => heading === 'Provisioning');
  const hasStarted = !isClaim || attempts.length > 0;
  // Events expire, so their absence says nothing of an old clone.
  const isKnown =
    readEventsAbout(view, copy) === 'whole' &&
    (view.since(copy.createdAt) < EVENT_TTL ||
      said.some(({ heading }) => heading === 'Wait For First Consumer'));
  const idle = isKnown && !hasStarted && `No provisioner has reported that it works on ${label}.`;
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
  const advise = (summary: string, command = kubectl('describe', copy)): Advice => ({
    evidence,
    fix: { summary, risk: 'repair', command },
  });
  // Only a call to the driver that is already running can finish such a clone: csi-provisioner refuses every new one.
  if (isClone && (failure || halted)) {
    const { fix } = advise(
      `A CSI provisioner refuses to clone a PVC that is being deleted, so ${label} cannot ${failure || refused ? 'be retried' : 'start now'}. To keep the data, rescue the source. The clone can then go on${failure ? ', once its first error is fixed' : ''}.`,
      invoke('stuckctl', 'rescue', ...objectWords(source), '--dry-run'),
    );
    return { evidence, fix: { ...fix, prepares: true } };
  }
  if (failure) return { evidence, fix: failure.fix };
  if (stopped)
    return advise(`Check that the controller of the CSI driver runs. ${label} cannot finish without it.`);
  if (hasStarted) return waitOrFix(view, copy);
  if (isClone)
    return advise(
      `See at the storage provider whether ${label} is being cloned, since no event tells. A clone that is under way can finish, but a CSI provisioner starts none from a PVC that is being deleted.`,
    );
  return advise(
    `See whether ${label} is being provisioned. Under WaitForFirstConsumer, that starts only once a pod uses it.`,
  );
}

/** The sidecar that makes a copy keeps a finalizer on `object`, and so is found as the controller of that. */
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
