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

/** The rule for any object that waits for a controller in kube-controller-manager. */
export function controllerManagerFault(view: View, waiter: KubeObject): Draft | undefined {
  return controllerManagerDown(view) ?? namespaceWithoutConditions(view, waiter);
}

/** The namespace controller sets conditions within seconds. Without a Lease, their absence is the only sign. */
function namespaceWithoutConditions(view: View, namespace: KubeObject): Draft | undefined {
  const waited = view.since(namespace.deletionTimestamp);
  if (
    namespace.type !== Types.namespace ||
    // A pasted dump that was cut off before the spec has lost the conditions too.
    !namespace.body?.namespace ||
    namespace.body.conditions ||
    !(waited >= 30_000) ||
    controllerManagerLease(view)
  )
    return undefined;
  return controllerManagerFinding('possible', 'does not seem to be running', {
    text: `${view.label(namespace)} has no conditions ${age(waited)} after it was deleted.`,
    source: view.label(namespace),
  });
}

/** Managed control planes hide the pod, so the Lease is the only sign of life that every cluster has. */
function controllerManagerDown(view: View): Draft | undefined {
  const lease = controllerManagerLease(view);
  if (!lease || mayBeListedEarly(view, lease)) return undefined;
  // By default the Lease is renewed every two seconds, so check again after one missed renewal.
  const late = view.since(lease.body?.lease?.renewedAt) > 3500 && lease.body?.lease?.seconds === 15;
  const renewing = isRenewing(view, lease);
  if (renewing && !(late && view.ask({ ask: 'secondLook', ...refOf(lease) })?.changed === false))
    return undefined;
  // A list may come from a stale cache, where no Lease advances. A GET reads etcd.
  view.ask({ ask: 'object', ...refOf(lease) });
  return controllerManagerFinding(renewing ? 'likely' : 'confirmed', 'has no active leader', {
    text: describeLease(view, lease),
    source: view.label(lease),
  });
}

function controllerManagerFinding(confidence: Confidence, how: string, evidence: Evidence): Draft {
  return {
    key: NAME,
    confidence,
    summary: `${NAME} ${how}${confidence === 'possible' ? '' : ', so built-in controllers are not running'}.`,
    subject: { kind: 'Lease', namespace: 'kube-system', name: NAME },
    evidence: [evidence],
    fixes: [
      {
        summary: `Start ${NAME}, or ask your provider to. If it has just started, run stuckctl again in a minute.`,
        risk: 'repair',
        command: invoke('kubectl', 'get', 'pods', '-n', 'kube-system', '-l', `component=${NAME}`),
      },
    ],
  };
}
