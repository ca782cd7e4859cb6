import type { Fix } from '../../actions/fix.ts';
import { rollbackOf } from '../../actions/workload.ts';
import { crdOf } from '../../attribution/identity.ts';
import { isPodOf } from '../../attribution/lease-holders.ts';
import type { VerdictInput } from '../../attribution/verdict.ts';
import { similarlyNamedDeletedWorkload } from '../../attribution/verdict-evidence.ts';
import { pulledImageIn } from '../../messages/images.ts';
import { invoke } from '../../model/command.ts';
import type { ManagedBy, ObjectName } from '../../model/report.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { describeManager, managedBy, uninstalledReleaseOf } from '../../snapshot/managed-by.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { label, listOf, qualifiedName } from '../../text/phrases.ts';

type InstallMethod = Pick<Fix, 'summary' | 'loses' | 'command'>;

/** Argo CD, Flux and OLM deploy from a source that stuckctl cannot see, so their fixes have no command. */
const REINSTALL_ADVICE: Record<Exclude<ManagedBy['tool'], 'helm'>, string> = {
  argocd: 'restore it in the source and sync',
  flux: 'restore it in the source and reconcile',
  olm: 'recreate the Subscription',
};

const isTerminating = (view: View, name = ''): boolean =>
  !!view.objects.get({ type: Types.namespace, name })?.deletionTimestamp;

/** Returns the fix that reinstalls a deleted controller, based on its traces. Sends no requests. */
export function reinstallFix(
  known: VerdictInput,
  deletedController: ObjectName | undefined,
  sure: boolean,
): Fix {
  const { view, inquiry, traces, candidates } = known;
  const [trace] = traces;
  // If a sibling survives, a shared word may point to another component of the project.
  const {
    kind = 'Deployment',
    namespace,
    name: last,
  } = trace ??
  (deletedController || known.unlikely.size > 0 ? undefined : similarlyNamedDeletedWorkload(known)) ??
  {};
  const traced = last ? { kind, namespace, name: last } : undefined;
  const ran = traced ?? deletedController;
  // Mention a hint, but do not build a command from it.
  const seen = trace ? ran : deletedController;
  const leftover =
    trace?.account ??
    candidates.find(
      ({ principal: { account } }) =>
        account.namespace === deletedController?.namespace && account.name === deletedController.name,
    );
  // A ServiceAccount that another workload now uses says nothing about the deleted controller.
  const { principal, permissions } = (leftover?.health.state === 'gone' && leftover) || {};
  const own = [
    principal?.workload,
    ...(permissions?.through ?? []).flatMap(({ binding, role }) => [binding, role]),
  ];
  const managedObject =
    [...own, crdOf(view, inquiry)].find((object) => managedBy(view, object)) ??
    inquiry.objects.slice(0, 1).find((object) => uninstalledReleaseOf(view, object, seen?.namespace));
  const controllerNamespace = (deletedController ?? seen)?.namespace;
  const isNamespaceTerminating = isTerminating(view, controllerNamespace);
  const method =
    managedObject &&
    installMethodOf(view, managedObject, own.includes(managedObject), isNamespaceTerminating);
  const programs = programsOf(view, principal?.workload, ran);
  const [usual] = inquiry.entry?.controller.workloads?.filter((each) => !each.includes('*')) ?? [];
  const name = deletedController
    ? qualifiedName(deletedController)
    : inquiry.driver
      ? `the controller of CSI driver ${inquiry.driver}`
      : `the controller${usual && !traced ? ` (usually ${usual})` : ''}`;
  return {
    ...method,
    risk: 'repair',
    summary: [
      `${sure ? `Reinstall ${name}` : `Check whether ${name} runs elsewhere. If not, reinstall it`}${isNamespaceTerminating ? ` outside the terminating namespace ${controllerNamespace}` : ''} so that it can clean up.`,
      traced && !deletedController && `It may have been ${label(traced)}.`,
      method?.summary ?? (sure && 'Use its original manifest or chart.'),
      programs.length > 0 && `It ran ${listOf(programs)}.`,
    ]
      .filter(Boolean)
      .join(' '),
  };
}

function installMethodOf(
  view: View,
  managedObject: KubeObject,
  isOwn: boolean,
  isNamespaceTerminating: boolean,
): InstallMethod | undefined {
  const manager = managedBy(view, managedObject);
  if (!manager) return undefined;
  const chart = managedObject.labels?.['helm.sh/chart'];
  const source = isOwn ? 'It' : managedObject.type === Types.crd ? 'The CRD' : 'The object';
  const origin = `${source} came from ${describeManager(manager)}${chart ? ` (chart ${chart})` : ''}`;
  if (manager.tool !== 'helm')
    return { summary: `${origin}${isNamespaceTerminating ? '' : `: ${REINSTALL_ADVICE[manager.tool]}`}.` };
  // CRDs often have their own release, which would not bring the controller back.
  if (!manager.namespace || (!isOwn && !uninstalledReleaseOf(view, managedObject, manager.namespace)))
    return { summary: `${origin}.` };
  const mustMove = isNamespaceTerminating || isTerminating(view, manager.namespace);
  const rollback = !mustMove && rollbackOf(view, manager);
  if (rollback) return { ...rollback, summary: `${origin}: ${rollback.summary}` };

  // Helm adopts only objects that are marked with the same release name and namespace.
  const leftovers = listOf(releaseLeftovers(view, manager).map((object) => view.label(object)));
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
function releaseLeftovers(view: View, release: ManagedBy): KubeObject[] {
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
