import { describeLease, electionLeases, isRenewing, mayBeListedEarly } from '../../attribution/leases.ts';
import { invoke } from '../../model/command.ts';
import type { Confidence, Evidence } from '../../model/report.ts';
import { refOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { age } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';

const NAME = 'kube-controller-manager';

export function controllerManagerLease(view: View): KubeObject | undefined {
  return view.memo(NAME, () =>
    electionLeases(view).items.find(({ namespace, name }) => namespace === 'kube-system' && name === NAME),
  );
}

/** The rule for whatever waits on one of its controllers. */
export function controllerManagerFault(view: View, waiter: KubeObject): Draft | undefined {
  return controllerManagerDown(view) ?? namespaceUntouched(view, waiter);
}

/** It sets a namespace's conditions within seconds, so their absence tells where there is no Lease to ask. */
function namespaceUntouched(view: View, namespace: KubeObject): Draft | undefined {
  const waited = view.since(namespace.deletionTimestamp);
  if (
    namespace.type !== Types.namespace ||
    // A paste that was cut off before its spec has lost its conditions too.
    !namespace.body?.namespace ||
    namespace.body.conditions ||
    !(waited >= 30_000) ||
    controllerManagerLease(view)
  )
    return undefined;
  return managerDown('possible', 'does not seem to be running', {
    text: `${view.label(namespace)} has no conditions, ${age(waited)} after its deletion.`,
    source: view.label(namespace),
  });
}

/** Managed control planes hide its pod, so its Lease is the one sign that every cluster has. */
function controllerManagerDown(view: View): Draft | undefined {
  const lease = controllerManagerLease(view);
  if (!lease || mayBeListedEarly(view, lease)) return undefined;
  // With its default settings it renews every two seconds, so a missed round is worth a second look.
  const late = view.since(lease.body?.lease?.renewedAt) > 3500 && lease.body?.lease?.seconds === 15;
  const renewing = isRenewing(view, lease);
  if (renewing && !(late && view.ask({ ask: 'secondLook', ...refOf(lease) })?.changed === false))
    return undefined;
  // A list may come from a stale cache, in which every Lease stands still. A GET reaches etcd.
  view.ask({ ask: 'object', ...refOf(lease) });
  return managerDown(renewing ? 'likely' : 'confirmed', 'has no live leader', {
    text: describeLease(view, lease),
    source: view.label(lease),
  });
}

function managerDown(confidence: Confidence, how: string, evidence: Evidence): Draft {
  return {
    key: NAME,
    confidence,
    summary: `${NAME} ${how}, so no built-in controller is at work.`,
    subject: { kind: 'Lease', namespace: 'kube-system', name: NAME },
    evidence: [evidence],
    fixes: [
      {
        summary: `Start ${NAME} on the control plane, or ask your provider to.`,
        risk: 'repair',
        command: invoke('kubectl', 'get', 'pods', '-n', 'kube-system', '-l', `component=${NAME}`),
      },
    ],
  };
}
