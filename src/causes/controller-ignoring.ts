import { kubectl } from '../actions/command.ts';
import { forceFix } from '../actions/strip.ts';
import { restartFixes } from '../actions/workload.ts';
import type { Candidate } from '../attribution/candidates.ts';
import { isMismatch } from '../attribution/identity.ts';
import { awaitsLog } from '../attribution/logs.ts';
import { hasHadTime } from '../attribution/timeline.ts';
import { watchesOn } from '../attribution/watches.ts';
import { speaksOf } from '../messages/topics.ts';
import type { Evidence } from '../model/report.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { Finalizers, specFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import { forceFinalizer, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { lastResorts, logCommand, nameOfController, subjectOf } from './controller.ts';
import { type Exclusion, outOfScope, retired } from './controller-ignoring/exclusions.ts';
import type { Draft } from './finding.ts';
import type { FinalizerSubject, Hold } from './subjects.ts';

export const controllerIgnoring = defineCause({
  code: 'controller-ignoring',
  title: 'Controller ignores it',
  rules: {
    proven: {
      examines: 'operator',
      role: 'decides',
      find: (hold) => {
        const draft = uncovered(hold, outOfScope);
        return draft?.confidence !== 'possible' && draft;
      },
    },
    suspected: { examines: 'operator', role: 'guess', find: (hold) => uncovered(hold, outOfScope) },
    retired: { examines: 'operator', role: 'guess', find: (hold) => uncovered(hold, retired) },
    deaf: { examines: 'operator', role: 'guess', find: notListening },
    misplaced: { examines: 'finalizer', role: 'decides', find: misplaced },
  },
  traits: { stopsController: true },
  article: {
    title: 'Its controller runs but does not cover it',
    meaning:
      'The controller is healthy but never looks at this object. It watches other namespaces, another class or other labels, it has no watch on the type at all, or an upgrade retired the finalizer. Some controllers also drop a type whose CRD is terminating.',
    confirm: [
      {
        text: "Compare the controller's arguments and environment, such as WATCH_NAMESPACE, with the object's namespace, class and labels. Compare the finalizer with that of a newer object of the same kind.",
        commands: ['kubectl get deployment CONTROLLER -n CONTROLLER_NAMESPACE -o yaml', showObject],
      },
      { text: 'Check that its log mentions other objects, but not this one.', commands: [showLogs] },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Bring the object back into its scope: widen what the controller watches, or restore the class or label. For a retired finalizer, follow the upgrade notes of the project.',
      },
      forceFinalizer,
    ],
  },
});

/** A controller that talks about the object covers it, whatever its settings seem to say. */
function isSilent({ statements }: Hold): boolean {
  return statements.every(
    ({ medium, error, text }) => (medium !== 'log' && !error) || speaksOf('skipping', text),
  );
}

function uncovered(
  hold: Hold,
  excluded: (hold: Hold, controller: Candidate) => Exclusion | undefined,
): Draft | undefined {
  const { controller } = hold;
  if (controller?.health.state !== 'running') return undefined;
  const exclusion = isSilent(hold) ? excluded(hold, controller) : undefined;
  if (!exclusion) return undefined;
  const { workload } = controller.principal;
  return {
    key: `${nameOfController(hold)}|${exclusion.what}`,
    confidence: exclusion.confidence,
    summary: `${nameOfController(hold)} runs, but does not cover ${exclusion.what}.`,
    subject: subjectOf(hold),
    evidence: [exclusion.evidence, ...controller.evidence],
    fixes: [
      { summary: exclusion.advice, risk: 'repair', command: workload && kubectl('edit', workload) },
      ...lastResorts(hold),
    ],
  };
}

/** As when its CRD was installed after it started, or was deleted and created again. */
function notListening(hold: Hold): Draft | undefined {
  const { view, controller, attribution, statements } = hold;
  // One that polls, or runs now and then, never holds a watch.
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
  if (statements.length > 0 || awaitsLog(view, principal) || !hasHadTime(attribution.known, controller))
    return undefined;
  const watches = watchesOn(view, attribution.inquiry);
  if (!watches.only || watches.byName > 0) return undefined;
  const crd = view.objects.get({ type: Types.crd, name: attribution.inquiry.typeKey });
  if (crd?.deletionTimestamp && !isMismatch(attribution.inquiry, controller))
    return skipsTerminatingType(hold, controller, crd, watches.evidence);
  // A dashboard or a webhook that outlived the controller watches nothing either.
  if (
    controller.ties.size === 0 &&
    (!controller.permissions.reconcile || isMismatch(attribution.inquiry, controller))
  )
    return undefined;
  const sure =
    attribution.state === 'present' && attribution.confidence !== 'possible' && controller.ties.size > 0;
  return {
    key: `${nameOfController(hold)}|not listening`,
    confidence: sure ? 'likely' : 'possible',
    summary: `${nameOfController(hold)} is Ready, but is not listening: it has no watch on ${type.kind} objects.`,
    subject: subjectOf(hold),
    evidence: [...watches.evidence, ...controller.evidence],
    fixes: [
      ...restartFixes(view, sure ? principal.workload : undefined, 'so that it opens its watches again'),
      {
        summary:
          'If that does not help, see in its log whether this version, as it is configured, still handles the type.',
        risk: 'repair',
        command: logCommand(hold),
      },
      ...lastResorts(hold),
    ],
  };
}

/** A controller that picks its types by their verbs in discovery drops this one, and no restart changes that. */
function skipsTerminatingType(
  hold: Hold,
  controller: Candidate,
  crd: KubeObject,
  unwatched: Evidence[],
): Draft {
  const {
    view,
    attribution: { inquiry },
  } = hold;
  const { kind, group } = inquiry.type;
  const watchesOthers = view.snapshot.types.some(
    (type) => type.group === group && watchesOn(view, { ...inquiry, type, typeKey: typeKey(type) }).extra > 0,
  );
  return {
    key: `${nameOfController(hold)}|${crd.name}`,
    confidence: watchesOthers || controller.ties.size > 0 ? 'likely' : 'possible',
    summary: `${nameOfController(hold)} runs, but does not watch ${kind} objects while their CRD is terminating.`,
    subject: subjectOf(hold),
    evidence: [
      ...unwatched,
      {
        text: `${view.label(crd)} is terminating, so API discovery no longer lists create, update or patch for it. Some controllers skip such a type.`,
        source: view.label(crd),
      },
      ...controller.evidence,
    ],
    fixes: [
      {
        summary: `Clean up by hand what each ${kind} manages, then remove its finalizer. The deletion of a CRD cannot be undone, so a restart or reinstall is unlikely to help.`,
        risk: 'skip-cleanup',
      },
      ...lastResorts(hold),
    ],
  };
}

/** Kubernetes looks for `kubernetes` in a namespace's spec, and for its other finalizers in the metadata. */
function misplaced({ view, object, finalizer }: FinalizerSubject): Draft | undefined {
  const inSpec = finalizer !== Finalizers.namespace;
  if (!(inSpec ? specFinalizersOf(object) : (object.finalizers ?? [])).includes(finalizer)) return undefined;
  // While a namespace is being emptied, that is what it waits for.
  if (specFinalizersOf(object).includes(Finalizers.namespace) && !inSpec) return undefined;
  const [here, home] = inSpec
    ? ['spec', 'metadata.finalizers']
    : ['metadata', "a namespace's spec.finalizers"];
  return {
    key: `${finalizer}|${here}`,
    confidence: 'confirmed',
    summary: `The entry ${finalizer} in ${here}.finalizers stays, as Kubernetes removes it only from ${home}.`,
    subject: { kind: 'Finalizer', name: finalizer },
    evidence: [
      {
        text: `${view.label(object)} has it in ${here}.finalizers, probably from its manifest.`,
        source: view.label(object),
      },
    ],
    fixes: [forceFix(view, object, finalizer)],
  };
}
