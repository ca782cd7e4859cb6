import type { Fix } from '../../actions/fix.ts';
import { isPodOf } from '../../attribution/holders.ts';
import { crdOf } from '../../attribution/identity.ts';
import type { Case } from '../../attribution/verdict.ts';
import { pulledImageIn } from '../../messages/images.ts';
import { invoke } from '../../model/command.ts';
import type { ManagedBy, ObjectName } from '../../model/report.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { describeManager, managedBy, revisionOf, uninstalledRelease } from '../../snapshot/managed-by.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';

type Way = Pick<Fix, 'summary' | 'loses' | 'command'>;

/** Only Helm's way is a command: the others act on what their source holds, which the cluster does not show. */
const WAYS: Record<ManagedBy['tool'], string> = {
  helm: 'install that again, under the same name',
  argocd: 'restore it in the source, and sync',
  flux: 'restore it in the source, and reconcile',
  olm: 'subscribe to that operator again',
};

/** How to run a departed controller again, as far as what it left behind shows. It asks the cluster nothing. */
export function wayBack(known: Case, departed: ObjectName | undefined, homeIsOpen: boolean): Way {
  const { view, inquiry, traces, candidates } = known;
  const leftover =
    traces[0]?.account ??
    candidates.find(
      ({ principal: { account } }) =>
        account.namespace === departed?.namespace && account.name === departed.name,
    );
  // A ServiceAccount that another workload has taken over says nothing of the one that left.
  const { principal, permissions } = (leftover?.health.state === 'gone' && leftover) || {};
  const own = [principal?.workload, ...(permissions?.through ?? []).map(({ binding }) => binding)];
  const witness =
    [...own, crdOf(view, inquiry)].find((object) => managedBy(view, object)) ??
    inquiry.objects.slice(0, 1).find((object) => uninstalledRelease(view, object, departed?.namespace));
  const installed = witness && installation(view, witness, own.includes(witness), homeIsOpen);
  const programs = programsOf(view, principal?.workload, traces[0]?.name ? traces[0] : departed);
  return {
    ...installed,
    summary: [installed?.summary, programs.length > 0 && `It ran ${listOf(programs)}.`]
      .filter(Boolean)
      .join(' '),
  };
}

function installation(view: View, witness: KubeObject, isOwn: boolean, homeIsOpen: boolean): Way | undefined {
  const manager = managedBy(view, witness);
  if (!manager) return undefined;
  const chart = witness.labels?.['helm.sh/chart'];
  const origin = `${isOwn ? 'It' : witness.type === Types.crd ? 'Its CRD' : 'The object'} came from ${describeManager(manager)}${chart ? ` (chart ${chart})` : ''}`;
  const revision = revisionOf(view, manager);
  // CRDs often have a release to themselves, which would bring no controller back.
  if (!homeIsOpen || (!isOwn && revision)) return { summary: `${origin}.` };
  if (!revision) return { summary: `${origin}: ${WAYS[manager.tool]}.` };
  return {
    summary: `${origin}: if revision ${revision} has it, a rollback to that creates it again.`,
    loses: 'The rollback restores all else in the release too, and undoes manual changes to it.',
    command: invoke('helm', 'rollback', manager.name, String(revision), '-n', manager.namespace),
  };
}

function programsOf(view: View, workload: KubeObject | undefined, trace?: Partial<ObjectName>): string[] {
  const containers = templateOf(workload)?.containers;
  if (containers)
    return containers.map(
      ({ image, program }) => `${program ? `the command ${program} of ` : ''}image ${image}`,
    );
  const { namespace, name } = trace ?? {};
  if (!namespace || !name) return [];
  const images = view.objects
    .select(Types.event, namespace)
    .flatMap(({ body }) =>
      body?.event && isPodOf(body.event.about.name, name) ? (pulledImageIn(body.event.message) ?? []) : [],
    );
  return [...new Set(images)].sort().map((image) => `image ${image}`);
}
