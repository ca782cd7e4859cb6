import type { CatalogEntry } from '../catalog/entry.ts';
import { background, decisive, detail, type Evidence, type ObjectName } from '../model/report.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf, qualifiedName } from '../text/phrases.ts';
import { hintFor } from './candidate-search.ts';
import type { Candidate } from './candidates.ts';
import { isPlausible } from './choice.ts';
import { allDeletedWorkloads, type DeletedWorkload, newestTimeOf } from './deleted-workloads.ts';
import { crdOf, installerOf } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { orphanedWebhookOf } from './installs.ts';
import { isPodOf } from './lease-holders.ts';
import { describePrincipal, type Principal } from './principals.ts';
import { driverOfPrincipal, leasesMatchDriver } from './sidecars.ts';
import { deletedWorkloadsWithSameManager, likelyDeletedController } from './traces.ts';
import type { Verdict, VerdictInput } from './verdict.ts';

const MAX_RULED_OUT = 3;

/** Returns the ServiceAccount that the deleted controller used, or the only plausible one. */
function controllerAccountOf({ view, inquiry, traces, candidates }: VerdictInput): Candidate | undefined {
  if (traces.length > 0) return traces[0]?.account;
  const idle = candidates.filter(
    (each) =>
      each.health.state === 'gone' &&
      each.permissions.update === 'specific' &&
      (each.permissions.reconcile || each.ties.size > 0) &&
      isPlausible(inquiry, each) &&
      (!inquiry.driver || mayBeOfDriver(view, inquiry, each.principal)),
  );
  return idle.length === 1 ? idle[0] : undefined;
}

/** A Lease of this CSI driver would have produced a trace, so a Lease in the same namespace is another driver's. */
function mayBeOfDriver(view: View, inquiry: Inquiry, principal: Principal): boolean {
  return (
    !!driverOfPrincipal(view, inquiry, principal)?.own &&
    !allDeletedWorkloads(view).some(
      ({ namespace, leases }) => namespace === principal.account.namespace && leases.length > 0,
    )
  );
}

/** Returns the name to report for a deleted controller. */
export function deletedControllerName(view: View, known: VerdictInput): ObjectName | undefined {
  const unusedAccount = controllerAccountOf(known);
  if (unusedAccount?.health.state === 'gone') {
    const { workload, account } = unusedAccount.principal;
    return view.nameOf(workload ?? { type: Types.serviceAccount, ...account });
  }
  const [trace] = known.traces;
  const {
    kind = 'Deployment',
    namespace,
    name,
  } = trace ?? likelyDeletedController(view, known.inquiry) ?? {};
  return name && (!trace || trace.firm || trace.added) ? { kind, namespace, name } : undefined;
}

/** Returns the evidence for a verdict, in the order that the report shows it. */
export function evidenceForVerdict(
  known: VerdictInput,
  verdict: Verdict,
): { evidence: Evidence[]; ruledOut: string[] } {
  if (verdict.state === 'present') return { evidence: verdict.controller.evidence, ruledOut: [] };
  const { view, inquiry, ruledOutCandidates, watches, traces } = known;
  const ruledOut = [...ruledOutCandidates]
    .filter(
      ([{ permissions, ties }]) =>
        ties.size > 0 || (!inquiry.builtIn && (permissions.watch || permissions.update === 'specific')),
    )
    .slice(0, MAX_RULED_OUT)
    .map(
      ([{ principal, health }, { reason }]) =>
        `${describePrincipal(view, principal)} ${health.state === 'running' ? 'is running' : 'exists'}, but ${reason}.`,
    );
  // Omit an inconclusive watch count when a trace has already decided the verdict.
  const isNoise = watches.inconclusive && verdict.state === 'missing' && verdict.confidence !== 'possible';
  const counts = (isNoise ? [] : watches.evidence).filter(
    ({ text }) => !verdict.because.some((each) => each.text.includes(text)),
  );
  const explanation = {
    text: 'Running workloads with RBAC to watch the type explain those watches.',
    source: 'RBAC',
  };
  // Without its explanation, the count would read as a sign of life, so a short report shows neither.
  const watchEvidence =
    verdict.state === 'missing' && watches.extra > 0 ? [...counts, explanation].map(detail) : counts;
  const because = verdict.because.map(decisive);
  // Put a refused /metrics first, because it tells the user which permission to ask for.
  const refusal = watches.evidence.filter(({ text }) => text === watches.unread);
  const evidence =
    verdict.state === 'unseen'
      ? [...because, ...(traces[0]?.evidence ?? []), ...watchEvidence]
      : [
          ...refusal,
          ...missingControllerEvidence(known),
          ...because.slice(0, known.unlikely.size),
          ...watchEvidence,
          ...because,
        ];
  const distinct = new Map([...evidence, ...refusal.map(decisive)].map((each) => [each.text, each]));
  return { evidence: [...distinct.values()], ruledOut };
}

/** Describes an entry's controller as a noun phrase. Names the project only if the description does not. */
export function describeCatalogController({ project, controller }: CatalogEntry): string {
  const { description, workloads } = controller;
  const namesProject = description.toLowerCase().includes(project.toLowerCase());
  const usual = workloads?.find((name) => !name.includes('*'));
  const isUsualNamed = !usual || description.includes(usual);
  return `${description}${namesProject ? '' : ` of ${project}`}${isUsualNamed ? '' : `, usually named ${usual}`}`;
}

function missingControllerEvidence(known: VerdictInput): Evidence[] {
  const { view, inquiry, traces, candidates } = known;
  const { entry, manager, type, builtIn } = inquiry;
  const unusedAccount = controllerAccountOf(known);
  const [trace] = traces;
  const installer = installerOf(crdOf(view, inquiry));
  const noneHasRbac =
    !builtIn &&
    !candidates.some(
      ({ permissions, otherNamespacesOnly }) => permissions.update === 'specific' && !otherNamespacesOnly,
    );
  return [
    ...(unusedAccount?.health.state === 'gone'
      ? [
          ...unusedAccount.evidence.slice(0, trace ? 1 : undefined),
          noPodEvidence(view, unusedAccount.principal),
        ]
      : []),
    noneHasRbac &&
      background({
        text: `No ServiceAccount has specific RBAC to update ${type.kind} objects.`,
        source: 'RBAC',
      }),
    ...(trace ? [background(trace.tie), ...trace.evidence.slice(0, 2)] : hintEvidence(known)),
    !trace && orphanedWebhookOf(view, inquiry)?.evidence,
    !trace &&
      entry &&
      entry.controller.runs !== 'unknown' && {
        text: `The finalizer's controller was not found: ${describeCatalogController(entry)}.`,
        source: 'catalog',
      },
    !trace &&
      manager &&
      background({ text: `The finalizer was added by "${manager}".`, source: 'managedFields' }),
    !trace &&
      installer &&
      background({ text: `The CRD was installed by ${installer}.`, source: 'labels and annotations' }),
  ].filter((each) => !!each);
}

const isHintedFor = ({ inquiry }: VerdictInput, { namespace = '', name, leases }: DeletedWorkload): boolean =>
  !!name &&
  (leases.length === 0 || leasesMatchDriver(inquiry, leases)) &&
  !!hintFor(inquiry, { account: { namespace, name } });

/** Returns a deleted workload with a similar name. It does not affect the verdict, but is worth reporting. */
export function similarlyNamedDeletedWorkload(known: VerdictInput): DeletedWorkload | undefined {
  const { view, inquiry } = known;
  return view.memo(`hinted departure|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.driver}`, () =>
    allDeletedWorkloads(view).find((each) => isHintedFor(known, each)),
  );
}

function hintEvidence(known: VerdictInput): Evidence[] {
  const { view, inquiry, unlikely } = known;
  const namesakes =
    unlikely.size > 0 && !inquiry.entry?.controller.workloads
      ? deletedWorkloadsWithSameManager(view, inquiry)
      : [];
  const likely = likelyDeletedController(view, inquiry);
  const alike = likely ? [likely] : namesakes.filter((each) => isHintedFor(known, each));
  const names = (alike.length > 0 ? alike : namesakes).map(({ namespace, name = '' }) =>
    qualifiedName({ namespace, name }),
  );
  if (names.length > 0)
    return [
      {
        text: `${listOf(names)} also wrote as "${inquiry.manager}", and no longer ${names.length > 1 ? 'run' : 'runs'}.`,
        source: 'leases',
      },
    ];
  return similarlyNamedDeletedWorkload(known)?.evidence.slice(0, 1) ?? [];
}

function noPodEvidence(view: View, principal: Principal): Evidence {
  const { account, workload } = principal;
  const gone =
    !view.objects.get({ type: Types.serviceAccount, ...account }) &&
    view.coverage(Types.serviceAccount, account.namespace) !== 'none';
  const text = workload
    ? `${describePrincipal(view, principal)} is being deleted and has no pods left.`
    : `No workload or pod runs as ${qualifiedName(account)}${gone ? ', and the ServiceAccount no longer exists' : ''}.`;
  return { text, source: 'workloads and pods' };
}

/** Returns when the controller was last known to exist. It may have been deleted long after it stopped. */
export function controllerLastSeenAt({ view, traces, acts }: VerdictInput): string | undefined {
  const stopped = newestTimeOf(traces.map(({ until }) => until));
  const later = traces.flatMap(({ namespace, name = '', account }) => [
    account?.principal.workload?.deletionTimestamp,
    ...view.objects.select(Types.event, namespace).map((event) => {
      const about = event.body?.event?.about.name ?? '';
      return about === name || isPodOf(about, name)
        ? (lastWriteOf(event) ?? event.body?.event?.time)
        : undefined;
    }),
  ]);
  return stopped && newestTimeOf([stopped, acts[0]?.time, ...later]);
}
