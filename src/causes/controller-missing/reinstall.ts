import type { Fix } from '../../actions/fix.ts';
import { rollbackOf } from '../../actions/workload.ts';
import { hintedDeparture } from '../../attribution/grounds.ts';
import { isPodOf } from '../../attribution/holders.ts';
import { crdOf } from '../../attribution/identity.ts';
import type { Case } from '../../attribution/verdict.ts';
import { pulledImageIn } from '../../messages/images.ts';
import { invoke } from '../../model/command.ts';
import type { ManagedBy, ObjectName } from '../../model/report.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { departedRelease, describeManager, managedBy } from '../../snapshot/managed-by.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { label, listOf, qualifiedName } from '../../text/phrases.ts';

type Way = Pick<Fix, 'summary' | 'loses' | 'command'>;

/** Argo CD, Flux and OLM deploy from a source that stuckctl cannot see, so their fixes have no command. */
const WAYS: Record<Exclude<ManagedBy['tool'], 'helm'>, string> = {
  argocd: 'restore it in the source and sync',
  flux: 'restore it in the source and reconcile',
  olm: 'recreate the Subscription',
};

const isTerminating = (view: View, name = ''): boolean =>
  !!view.objects.get({ type: Types.namespace, name })?.deletionTimestamp;

/** Returns the fix that reinstalls a deleted controller, based on its traces. Sends no requests. */
export function reinstallFix(known: Case, departed: ObjectName | undefined, sure: boolean): Fix {
  const { view, inquiry, traces, candidates } = known;
  const [trace] = traces;
  // If a sibling survives, a shared word may point to another component of the project.
  const {
    kind = 'Deployment',
    namespace,
    name: last,
  } = trace ?? (departed || known.passedOver.size > 0 ? undefined : hintedDeparture(known)) ?? {};
  const traced = last ? { kind, namespace, name: last } : undefined;
  const ran = traced ?? departed;
  // Mention a hint, but do not build a command from it.
  const seen = trace ? ran : departed;
  const leftover =
    trace?.account ??
    candidates.find(
      ({ principal: { account } }) =>
        account.namespace === departed?.namespace && account.name === departed.name,
    );
  // A ServiceAccount that another workload now uses says nothing about the deleted controller.
  const { principal, permissions } = (leftover?.health.state === 'gone' && leftover) || {};
  const own = [
    principal?.workload,
    ...(permissions?.through ?? []).flatMap(({ binding, role }) => [binding, role]),
  ];
  const witness =
    [...own, crdOf(view, inquiry)].find((object) => managedBy(view, object)) ??
    inquiry.objects.slice(0, 1).find((object) => departedRelease(view, object, seen?.namespace));
  const home = (departed ?? seen)?.namespace;
  const isClosed = isTerminating(view, home);
  const way = witness && installation(view, witness, own.includes(witness), isClosed);
  const programs = programsOf(view, principal?.workload, ran);
  const [usual] = inquiry.entry?.controller.workloads?.filter((each) => !each.includes('*')) ?? [];
  const name = departed
    ? qualifiedName(departed)
    : inquiry.driver
      ? `the controller of CSI driver ${inquiry.driver}`
      : `the controller${usual && !traced ? ` (usually ${usual})` : ''}`;
  return {
    ...way,
    risk: 'repair',
    summary: [
      `${sure ? `Reinstall ${name}` : `Check whether ${name} runs elsewhere. If not, reinstall it`}${isClosed ? ` outside the terminating namespace ${home}` : ''} so that it can clean up.`,
      traced && !departed && `It may have been ${label(traced)}.`,
      way?.summary ?? (sure && 'Use its original manifest or chart.'),
      programs.length > 0 && `It ran ${listOf(programs)}.`,
    ]
      .filter(Boolean)
      .join(' '),
  };
}

function installation(view: View, witness: KubeObject, isOwn: boolean, isClosed: boolean): Way | undefined {
  const manager = managedBy(view, witness);
  if (!manager) return undefined;
  const chart = witness.labels?.['helm.sh/chart'];
  const source = isOwn ? 'It' : witness.type === Types.crd ? 'The CRD' : 'The object';
  const origin = `${source} came from ${describeManager(manager)}${chart ? ` (chart ${chart})` : ''}`;
  if (manager.tool !== 'helm') return { summary: `${origin}${isClosed ? '' : `: ${WAYS[manager.tool]}`}.` };
  // CRDs often have their own release, which would not bring the controller back.
  if (!manager.namespace || (!isOwn && !departedRelease(view, witness, manager.namespace)))
    return { summary: `${origin}.` };
  const mustMove = isClosed || isTerminating(view, manager.namespace);
  const rollback = !mustMove && rollbackOf(view, manager);
  if (rollback) return { ...rollback, summary: `${origin}: ${rollback.summary}` };

  // Helm adopts only objects that are marked with the same release name and namespace.
  const leftovers = listOf(leftoversOf(view, manager).map((object) => view.label(object)));
  const version = /-(v?\d+\.\d+\.\d+[\w.-]*)$/.exec(chart ?? '')?.[1];
  const conflict = mustMove
    ? `Helm needs --take-ownership (Helm 3.17+) to adopt the leftovers (${leftovers}).`
    : `Keep the release name and namespace, or Helm rejects the leftovers (${leftovers}).`;
  return {
    summary: `${origin}: install it with your CHART and values.${leftovers ? ` ${conflict}` : ''}${mustMove ? '' : ' If helm list still shows the release, use helm rollback instead.'}`,
    command: invoke(
      'helm',
      'install',
      manager.name,
      'CHART',
      version && `--version=${version.replace('_', '+')}`,
      ...[
        '-n',
        mustMove ? `${manager.namespace.slice(0, 54)}-restored` : manager.namespace,
        '--create-namespace',
      ],
      mustMove && leftovers ? '--take-ownership' : undefined,
    ),
  };
}

/** Returns the cluster-scoped objects of a release, which outlive its namespace. */
function leftoversOf(view: View, release: ManagedBy): KubeObject[] {
  const types = [
    Types.clusterRole,
    Types.clusterRoleBinding,
    Types.mutatingWebhooks,
    Types.validatingWebhooks,
    Types.crd,
  ];
  return types.flatMap((type) =>
    view.objects.select(type, undefined, (object) => {
      const manager = managedBy(view, object);
      return !!manager && describeManager(manager) === describeManager(release);
    }),
  );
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
