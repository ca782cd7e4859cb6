import { kubectl } from '../actions/command.ts';
import { forceFix } from '../actions/finalizer-fixes.ts';
import { restartFixes } from '../actions/workload.ts';
import type { Candidate } from '../attribution/candidates.ts';
import { isFieldManagerMismatch } from '../attribution/identity.ts';
import { isLogPending } from '../attribution/logs.ts';
import { hasHadTimeToWatch } from '../attribution/timeline.ts';
import { watchesOn } from '../attribution/watches.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { Finalizers, specFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import { forceFinalizer, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import {
  controllerKey,
  controllerSubject,
  lastResortFixes,
  logCommand,
  nameOfController,
} from './controller.ts';
import { type Exclusion, outOfScope, retiredFinalizer } from './controller-ignoring/exclusions.ts';
import type { Draft } from './finding.ts';
import type { FinalizerSubject, PendingFinalizer } from './subjects.ts';

export const controllerIgnoring = defineCause({
  code: 'controller-ignoring',
  title: 'Controller ignores the object',
  possibleTitle: 'Controller may be ignoring the object',
  rules: {
    proven: {
      examines: 'operator',
      role: 'decides',
      find: (pending) => {
        const draft = exclusionFinding(pending, outOfScope);
        return draft?.confidence !== 'possible' && draft;
      },
    },
    suspected: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => exclusionFinding(pending, outOfScope),
    },
    retired: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => exclusionFinding(pending, retiredFinalizer),
    },
    deaf: { examines: 'operator', role: 'guess', find: missingWatch },
    misplaced: { examines: 'finalizer', role: 'decides', find: misplaced },
  },
  traits: { stopsController: true },
  article: {
    title: 'The controller is running but ignores the object',
    meaning:
      'The controller watches other namespaces, classes or labels, or does not watch this type. An upgrade may have retired the finalizer. Some controllers ignore types whose CRD is terminating.',
    confirm: [
      {
        text: "Compare the controller's arguments and environment, such as WATCH_NAMESPACE, with the object's namespace, class and labels. Compare the finalizer with that of a newer object of the same kind.",
        commands: ['kubectl get deployment CONTROLLER -n CONTROLLER_NAMESPACE -o yaml', showObject],
      },
      {
        text: "Check that the controller's log mentions other objects, but not this one.",
        commands: [showLogs],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: "Widen the controller's scope, or restore the object's class or label. For a retired finalizer, follow the upgrade notes.",
      },
      forceFinalizer,
    ],
  },
});

/** A controller that reports on the object handles it, whatever its settings suggest. */
function isSilent({ statements }: PendingFinalizer): boolean {
  return statements.every(
    ({ medium, error, text }) => (medium !== 'log' && !error) || matchesTopic('skipping', text),
  );
}

function exclusionFinding(
  pending: PendingFinalizer,
  excluded: (pending: PendingFinalizer, controller: Candidate) => Exclusion | undefined,
): Draft | undefined {
  const { controller } = pending;
  if (controller?.health.state !== 'running') return undefined;
  const exclusion = isSilent(pending) ? excluded(pending, controller) : undefined;
  if (!exclusion) return undefined;
  const { workload } = controller.principal;
  return {
    key: `${controllerKey(pending)}|${exclusion.what}`,
    confidence: exclusion.confidence,
    summary: `${nameOfController(pending)} is running, but ${exclusion.confidence === 'possible' ? 'might' : 'does'} not handle ${exclusion.what}.`,
    subject: controllerSubject(pending),
    evidence: [exclusion.evidence, ...controller.evidence],
    fixes: [
      { summary: exclusion.advice, risk: 'repair', command: workload && kubectl('edit', workload) },
      ...lastResortFixes(pending),
    ],
  };
}

/** Finds a controller with no watch on the type, as when the CRD was installed or recreated after it started. */
function missingWatch(pending: PendingFinalizer): Draft | undefined {
  const { view, controller, attribution, statements } = pending;
  // A controller that runs on a schedule never opens a watch.
  if (controller?.health.state !== 'running' || controller.principal.workload?.type === Types.cronJob)
    return undefined;
  const { principal } = controller;
  const { type, namespace } = attribution.inquiry;
  if (
    !rolesAllow(view, {
      user: principal.user,
      verb: 'watch',
      group: type.group,
      resource: type.resource,
      namespace,
    })
  )
    return undefined;
  if (
    statements.length > 0 ||
    isLogPending(view, principal) ||
    !hasHadTimeToWatch(attribution.known, controller)
  )
    return undefined;
  const watches = watchesOn(view, attribution.inquiry);
  if (!watches.only || watches.byName > 0) return undefined;
  const crd = view.objects.get({ type: Types.crd, name: attribution.inquiry.typeKey });
  if (crd?.deletionTimestamp && !isFieldManagerMismatch(attribution.inquiry, controller))
    return skipsTerminatingType(pending, controller, crd, watches.evidence);
  // A dashboard or webhook left behind by the controller has no watch either.
  if (
    controller.ties.size === 0 &&
    (!controller.permissions.reconcile || isFieldManagerMismatch(attribution.inquiry, controller))
  )
    return undefined;
  const sure =
    attribution.state === 'present' && attribution.confidence !== 'possible' && controller.ties.size > 0;
  return {
    key: `${controllerKey(pending)}|not listening`,
    confidence: sure ? 'likely' : 'possible',
    summary: `${nameOfController(pending)} is Ready, but ${sure ? 'does not' : 'does not seem to'} watch ${type.kind} objects.`,
    subject: controllerSubject(pending),
    evidence: [...watches.evidence, ...controller.evidence],
    fixes: [
      ...restartFixes(view, sure ? principal.workload : undefined, 'so that it reopens its watches'),
      {
        summary:
          "Check the controller's log to see whether this version and configuration still handle the type.",
        risk: 'repair',
        followsPrevious: true,
        command: logCommand(pending),
      },
      ...lastResortFixes(pending),
    ],
  };
}

/** A controller that selects types by their verbs in API discovery skips this type, even after a restart. */
function skipsTerminatingType(
  pending: PendingFinalizer,
  controller: Candidate,
  crd: KubeObject,
  unwatched: Evidence[],
): Draft {
  const {
    view,
    attribution: { inquiry },
  } = pending;
  const { kind, group } = inquiry.type;
  const watchesOthers = view.snapshot.types.some(
    (type) => type.group === group && watchesOn(view, { ...inquiry, type, typeKey: typeKey(type) }).extra > 0,
  );
  return {
    key: `${controllerKey(pending)}|${crd.name}`,
    confidence: watchesOthers || controller.ties.size > 0 ? 'likely' : 'possible',
    summary: `${nameOfController(pending)} is running, but does not watch ${kind} objects while their CRD is terminating.`,
    subject: controllerSubject(pending),
    evidence: [
      ...unwatched,
      {
        text: `${view.label(crd)} is terminating, so API discovery no longer lists create, update or patch. Some controllers skip such types.`,
        source: view.label(crd),
      },
      ...controller.evidence,
    ],
    fixes: [
      {
        summary: `Clean up each ${kind}'s resources by hand, then remove its finalizer. The CRD's deletion cannot be undone, so a restart or reinstall is unlikely to help.`,
        risk: 'skip-cleanup',
      },
      ...lastResortFixes(pending),
    ],
  };
}

/** Kubernetes removes `kubernetes` only from a namespace's spec, and its other finalizers only from metadata. */
function misplaced({ view, object, finalizer }: FinalizerSubject): Draft | undefined {
  const inSpec = finalizer !== Finalizers.namespace;
  if (!(inSpec ? specFinalizersOf(object) : (object.finalizers ?? [])).includes(finalizer)) return undefined;
  // While the namespace is still being emptied, its content is the blocker.
  if (specFinalizersOf(object).includes(Finalizers.namespace) && !inSpec) return undefined;
  const [actualField, expectedField] = inSpec
    ? ['spec', 'metadata.finalizers']
    : ['metadata', "a namespace's spec.finalizers"];
  return {
    key: `${finalizer}|${actualField}`,
    confidence: 'confirmed',
    summary: `Finalizer ${finalizer} is in ${actualField}.finalizers, but Kubernetes removes it only from ${expectedField}.`,
    subject: { kind: 'Finalizer', name: finalizer },
    evidence: [
      {
        text: `${view.label(object)} has the finalizer in ${actualField}.finalizers, probably from its manifest.`,
        source: view.label(object),
      },
    ],
    fixes: [forceFix(view, object, finalizer)],
  };
}
