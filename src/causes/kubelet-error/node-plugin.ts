// A kubelet unmounts a CSI volume through the driver's node plugin. Without one it retries forever, with no event.
import { kubectl } from '../../actions/command.ts';
import type { Fix } from '../../actions/fix.ts';
import { forceDeleteFix } from '../../actions/force-delete.ts';
import type { Evidence } from '../../model/report.ts';
import { hasExited } from '../../snapshot/facts.ts';
import { isKubeletAlive, isMounted, lacksPlugin } from '../../snapshot/nodes.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { driverOf } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Draft } from '../finding.ts';
import { deleteUserFix, mountEvidence, mounterOf } from '../in-use/blocker.ts';
import { isLate, type LiveBlocker, type Subject } from '../subjects.ts';

export function csiDriversOf(view: View, { namespace, body }: KubeObject): string[] {
  const names = [...(body?.pod?.claims ?? []), ...(body?.pod?.ephemeralClaims ?? [])];
  if (names.length > 0) view.bodies(Types.claim, namespace);
  const ofClaims = names.flatMap(
    (name) => driverOf(view, view.objects.get({ type: Types.claim, namespace, name })) ?? [],
  );
  return [...new Set([...ofClaims, ...(body?.drivers ?? [])])];
}

export function pluginMissingForPod(subject: Subject): Draft[] {
  const { view, object: pod } = subject;
  const { node, phase } = pod.body?.pod ?? {};
  // A Pending pod may have mounted nothing, and a restarting plugin may come back in time.
  if (!node || !isLate(subject) || (phase === 'Pending' && !hasExited(pod))) return [];
  return csiDriversOf(view, pod)
    .filter((driver) => lacksPlugin(view, node, driver) && isKubeletAlive(view, node))
    .map((driver) => ({
      ...pluginMissing(
        node,
        driver,
        {
          text: `${view.label(pod)} has a volume of ${driver}${hasExited(pod) ? ', and its containers have exited' : ''}.`,
          source: view.label(pod),
        },
        forceDeleteFix(view, pod, 'Force-delete the pod. Its volume stays mounted and attached.'),
      ),
      confidence: hasExited(pod) ? 'confirmed' : 'likely',
    }));
}

/** Finds a volume that is still mounted after its pod was deleted, for example by force. */
export function pluginMissingForAttachment({ view, object }: LiveBlocker): Draft | undefined {
  const { node, driver = '' } = object.body?.attachment ?? {};
  if (!node || !isMounted(view, object) || mounterOf(view, object) || !lacksPlugin(view, node, driver))
    return undefined;
  return pluginMissing(node, driver, mountEvidence(object), deleteUserFix(view, object));
}

function pluginMissing(name: string, driver: string, detail: Evidence, lastResort: Fix): Draft {
  return {
    key: `${name}|plugin|${driver}`,
    confidence: 'confirmed',
    summary: `The node plugin of CSI driver ${driver} is missing on Node ${name}, so the kubelet cannot unmount its volumes.`,
    subject: { kind: 'Node', name },
    evidence: [{ text: `CSINode ${name} does not list ${driver}.`, source: `CSINode ${name}` }],
    details: [detail],
    fixes: [
      {
        summary: `Restore the ${driver} node plugin and its registrar on ${name} (usually a DaemonSet). The kubelet then retries within about 2 minutes.`,
        risk: 'repair',
        command: kubectl('get', { type: Types.csiNode, name }, '-o', 'yaml'),
      },
      lastResort,
    ],
  };
}
