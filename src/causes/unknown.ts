import { commandFor, targetOf } from '../actions/action.ts';
import { kubectl } from '../actions/command.ts';
import { everythingCommand, fetchCommand, findPodCommand, ownerCommand } from '../actions/fetching.ts';
import type { Fix } from '../actions/fix.ts';
import { asAdvice } from '../actions/fix.ts';
import { forceFix, releaseFixes } from '../actions/strip.ts';
import { restartFixes, wake } from '../actions/workload.ts';
import { dryRunOf } from '../admission/dry-run.ts';
import { denialsIn } from '../messages/denial.ts';
import { asEvidence, isSinceDeletion, statementsOn } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { script } from '../model/command.ts';
import type { Evidence } from '../model/report.ts';
import { describeAccess } from '../rbac/review.ts';
import { conditionOf, nodeNamed } from '../snapshot/facts.ts';
import { Finalizers, finalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import {
  dryRunRemoval,
  forceFinalizer,
  restartController,
  showEvents,
  showLogs,
  showObject,
} from './article-steps.ts';
import { defineCause } from './cause.ts';
import { lastResorts, logCommand, nameOfController, reputeOf, subjectOf } from './controller.ts';
import type { Draft } from './finding.ts';
import { unsought } from './in-use/user-search.ts';
import { areRecent, isRecent } from './patience.ts';
import { type BuiltInHold, type Hold, type LiveBlocker, lookAgain, type Subject } from './subjects.ts';
import { unseenContent } from './unknown/unseen-content.ts';

export const unknown = defineCause({
  code: 'unknown',
  title: 'Cause is unknown',
  traits: { unexplained: true, yieldsToOtherFinalizers: true },
  rules: {
    operator: { examines: 'operator', role: 'guess', find: slowOperator },
    unseenContent: {
      examines: 'builtIn',
      role: 'beside',
      find: (hold, earlier) => earlier.length === 0 && unseenContent(hold),
    },
    builtIn: { examines: 'builtIn', role: 'otherwise', find: idleController },
    blocker: { examines: 'blocker', role: 'otherwise', find: neglectedBlocker },
    kubelet: {
      examines: 'object',
      role: 'otherwise',
      find: unfinishedPod,
    },
    bare: {
      examines: 'object',
      role: 'otherwise',
      find: (subject) =>
        subject.object.type !== Types.pod &&
        finalizersOf(subject.object).length === 0 &&
        idle(subject, 'API server', 'removed an object that has no finalizer'),
    },
  },
  article: {
    title: 'No cause could be shown',
    meaning:
      'The object is stuck, and the evidence supports none of the other causes. The report names the controller if it is known, what was ruled out, and what could not be read. A slow cleanup looks the same.',
    confirm: [
      {
        text: 'Diagnose again with an identity that may read logs, RBAC and every type, and send dry runs.',
        commands: ['stuckctl diagnose TYPE/NAME -n NAMESPACE --verbose'],
      },
      { text: 'Read the object, its events and the log.', commands: [showObject, showEvents, showLogs] },
      { text: 'Check that the finalizer can be removed at all, with a dry run.', commands: [dryRunRemoval] },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Restart the controller, which makes it look at every object again, and watch its log.',
        commands: [restartController],
      },
      forceFinalizer,
    ],
  },
});

const RETRIED_WITHIN = 60_000;

function slowOperator(hold: Hold): Draft {
  const { view, object, finalizer, controller, attribution, statements, standing } = hold;
  const sure = attribution.state === 'present' && attribution.confidence === 'confirmed';
  // A condition that tells of neither an error, a wait nor the deletion is no reason.
  const latest = hold.current.find(
    ({ medium, kind, bearing }) => medium !== 'condition' || kind !== 'routine' || bearing === 'status',
  );
  const fixed = statements.flatMap(({ text }) => denialsIn(text))[0];
  const ruledOut = [
    controller && `It is not missing or down: it has ${count(controller.health.pods.length, 'ready pod')}.`,
    controller && controller.permissions.update !== 'none' && 'It has RBAC to update the object.',
    fixed && `It was once denied to ${describeAccess(fixed)}, but may do that now.`,
    dryRunOf(view, { object, finalizer })?.outcome === 'accepted' &&
      'A dry run of the finalizer update passes admission.',
    ...attribution.ruledOut,
  ].filter((reason) => typeof reason === 'string');
  const silence: Evidence = {
    text: 'No error about the deletion was found.',
    source: 'conditions, events and logs',
  };
  const repute = attribution.known.standing.length === 0 && reputeOf(attribution.inquiry);
  const silent = statements.length === 0;
  const slow = areRecent(hold) ? ' It may just be slow.' : '';
  const quotes = [latest, standing].flatMap((said) => (said ? asEvidence(view, said) : []));
  return {
    key: `${controller ? nameOfController(hold) : `${object.type}|${attribution.rule}`}|${finalizer}`,
    confidence: 'possible',
    summary: controller
      ? `${nameOfController(hold)} ${sure ? 'handles' : 'probably handles'} ${finalizer} and is running.${silent ? ' It has said nothing about the object since the deletion.' : slow || ' Nothing that was read shows what it waits for.'}`
      : repute
        ? `${finalizer} stays. Its controller (${repute}) is out of sight.`
        : `${finalizer} stays, and no workload can be named as its controller.`,
    subject: subjectOf(hold),
    evidence: [...(quotes.length > 0 ? quotes : [silence]), ...attribution.evidence],
    details: unsought(hold),
    ruledOut,
    fixes: [
      ...(controller ? inquiriesOf(hold) : searchesFor(hold)),
      // Force is no answer to what may merely be slow.
      ...(controller && slow ? releaseFixes(view, object, finalizer) : lastResorts(hold)),
    ],
  };
}

/** Whether it still works on the object shows in its log, and all the more after a write. */
function inquiriesOf(hold: Hold): Fix[] {
  const { view, object, statements, controller } = hold;
  const [latest] = statements;
  const read: Fix = { summary: 'Give it time, or read its log.', risk: 'repair', command: logCommand(hold) };
  if (latest?.kind === 'denial' && view.since(latest.time) > RETRIED_WITHIN)
    return [
      {
        summary: 'Trigger a reconcile, as it has not tried again since it was denied.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
    ];
  if (latest && areRecent(hold)) return [read];
  const reconcile: Fix = {
    ...read,
    summary: 'Trigger a reconcile, and read what it logs about the object then.',
    command: script([commandFor(wake(view, object)), logCommand(hold)]),
  };
  // It may have missed the deletion, or filter out the changes that would tell it. Nothing shows that, so a person decides.
  const restarts = latest
    ? []
    : restartFixes(
        view,
        controller?.principal.workload,
        'if it still says nothing. That makes it look at every object again',
      );
  return [reconcile, ...restarts.map((fix) => asAdvice(view, fix))];
}

function searchesFor({ view, object, attribution }: Hold): Fix[] {
  const pod = findPodCommand(attribution.inquiry);
  const rest = fetchCommand(view, object);
  const fixes: (Fix | false)[] = [
    !!pod && { summary: 'Find its pod, and read its log.', risk: 'repair', command: pod },
    !!rest && {
      summary: 'Fetch what would name its controller, and diagnose that together with the object.',
      risk: 'repair',
      command: rest,
    },
    !pod &&
      !rest && {
        summary: 'Find out what added this finalizer, and read its log.',
        risk: 'repair',
        command: kubectl('get', object, '-o', 'yaml', '--show-managed-fields'),
      },
  ];
  return fixes.filter((fix) => !!fix);
}

function idleController(hold: BuiltInHold): Draft {
  const { view, object, finalizer, actor } = hold;
  const isNamespace = object.type === Types.namespace;
  const said = statementsOn(view, object)
    .filter(
      (statement) =>
        isSinceDeletion(statement, object) && (statement.error || speaksOf('remainder', statement.text)),
    )
    .filter(
      ({ source }) =>
        !isNamespace || conditionOf(object, source.replace('condition ', ''))?.status === 'True',
    );
  const evidence = said.slice(0, 3).map((each) => asEvidence(view, each));
  const partial = view.snapshot.gaps.length > 0;
  if (partial)
    evidence.push({ text: 'It may wait on something of a type that could not be read.', source: 'coverage' });
  const mayHoldContent =
    (finalizer === Finalizers.namespace || finalizer === Finalizers.crd) && evidence.length > 0;
  const awaitsOthers = isNamespace || finalizer === Finalizers.foreground || finalizer === Finalizers.orphan;
  const fetch: Fix = {
    summary: 'Fetch what it may wait for, and diagnose that together with it.',
    risk: 'repair',
    command: everythingCommand(isNamespace ? object.name : object.namespace),
  };
  const dump = view.snapshot.source.type === 'dump';
  const finding = idle(hold, actor, `removed ${finalizer}`, evidence, [
    ...(partial && awaitsOthers ? [fetch] : []),
    // A dump cannot show that nothing is left, and a write frees no namespace that has content.
    ...(isNamespace && !dump ? wakeFixes(view, object) : []),
    ...(mayHoldContent ? [] : [forceFix(view, object, finalizer)]),
  ]);
  if (!said.some(({ error }) => error)) return finding;
  const summary = `The ${actor} has not removed ${finalizer}, and has reported an error.`;
  return { ...finding, key: `${finding.key}|error`, summary };
}

function neglectedBlocker(blocker: LiveBlocker): Draft {
  const { view, object, waiter, edge, attempt } = blocker;
  if (edge === 'contains')
    return idle(blocker, 'namespace controller', 'deleted what is left', [], wakeFixes(view, waiter));
  if (edge !== 'owns') return idle(blocker, 'API server', 'deleted what is left');
  const deed = waiter.finalizers?.includes(Finalizers.orphan)
    ? 'released the dependents'
    : 'deleted what is left';
  // The collector backs off for many minutes, and no write to either object wakes it.
  const remove: Fix = {
    summary: 'Delete the dependent in its place.',
    risk: 'data-loss',
    loses: 'A live object, which its owner was to take with it.',
    actions: [{ do: 'delete', target: targetOf(view, object), force: false }],
  };
  return idle(blocker, 'garbage collector', deed, [], attempt?.ownerUid ? [] : [remove]);
}

function unfinishedPod(subject: Subject): Draft {
  const { view, object } = subject;
  const name = object.body?.pod?.node;
  if (!name || nodeNamed(view, name)) return idle(subject, 'kubelet', 'finished the pod');
  const unread = {
    text: `The pod is on Node ${name}, which was not read. A pod stays for as long as its node is unreachable.`,
    source: view.label(object),
  };
  const look: Fix = {
    summary: `See whether Node ${name} is Ready, and diagnose it together with the pod.`,
    risk: 'repair',
    command: kubectl('get', { type: Types.node, name }, '-o', 'yaml'),
  };
  return idle(subject, `kubelet of Node ${name}`, 'finished the pod', [unread], [look]);
}

function wakeFixes(view: View, namespace: KubeObject): Fix[] {
  return [
    { summary: 'Trigger a reconcile of the namespace.', risk: 'repair', actions: [wake(view, namespace)] },
  ];
}

/** A part of Kubernetes itself should have acted on the object by now. */
function idle(
  subject: Subject,
  actor: string,
  deed: string,
  evidence: Evidence[] = [],
  fixes: Fix[] = [],
): Draft {
  const { view, object } = subject;
  lookAgain(subject);
  return {
    key: `${actor}|${deed}`,
    confidence: 'possible',
    summary: `The ${actor} has not yet ${deed}, and nothing that was read shows why.`,
    subject: view.nameOf(object),
    evidence:
      evidence.length > 0
        ? evidence
        : [
            {
              text:
                view.snapshot.source.type === 'dump'
                  ? `The dump shows no error for ${view.label(object)}.`
                  : `No admission, ownership or cache fault was found for ${view.label(object)}.`,
              source: view.snapshot.source.type === 'dump' ? 'the dump' : 'probes',
            },
          ],
    fixes: [
      ...fixes.filter(({ risk }) => risk === 'repair'),
      ...(fixes.some(({ command, risk }) => command && risk === 'repair') ? [] : [nextLook(subject, actor)]),
      ...fixes.filter(({ risk }) => risk !== 'repair'),
    ],
  };
}

/** What Kubernetes does for an object often hangs on its owner, as a finished pod's finalizer does on its Job. */
function nextLook(subject: Subject | LiveBlocker, actor: string): Fix {
  const { view, object } = subject;
  const [owner] = 'waiter' in subject ? [] : (object.owners ?? []);
  const command = owner && ownerCommand(object, owner);
  if (command && view.snapshot.source.type === 'dump')
    return {
      summary: `See whether its ${owner.kind} still exists, and in what state.`,
      risk: 'repair',
      command,
    };
  const recent = isRecent(view, 'waiter' in subject ? subject.waiter : object);
  return {
    summary: recent
      ? `Give it time, as it backs off after errors, or read the log of the ${actor}.`
      : `Read its events, and search the log of the ${actor} for its name.`,
    risk: 'repair',
    command: script([...(command && !recent ? [command] : []), kubectl('describe', object)]),
  };
}
