import { type Action, targetOf } from '../../actions/action.ts';
import { diskRecord, isDiskGone, retainAction, volumesOf } from '../../actions/disks.ts';
import { effectsOf } from '../../actions/effects.ts';
import { describeLosses } from '../../actions/losses.ts';
import { isNamespaceOrCrd, isWebhookOrApiService } from '../../preflight/layers.ts';
import { costOf } from '../../preflight/safe-order.ts';
import { approvalOf, whyNotApproved } from '../../safety/authorize.ts';
import { disksLost, footprint } from '../../safety/footprint.ts';
import { refOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { count, listOf, qualifiedName, sentences } from '../../text/phrases.ts';
import { type Policy, whyHeldBack } from '../policy.ts';
import { retentionOf, whyDiskNotRetained } from '../retention.ts';
import { plainStep, type Step } from '../step.ts';
import { footprintEntriesOf } from '../step-of.ts';
import type { PendingStage } from './progress.ts';
import type { DeleteScan } from './scan.ts';
import type { DeleteTarget } from './state.ts';
import { helmWarnings, warningsOf } from './warnings.ts';

/** Returns the --retain-volumes step, then a step for each remaining stage that has objects to delete. */
export function stageSteps(
  seen: DeleteScan,
  target: DeleteTarget,
  policy: Policy,
  stages = seen.progress.stages,
): Step[] {
  const deleted = new Set<KubeObject>();
  const steps = stages.flatMap((stage) => {
    const due = stage.due.filter((each) => deleted.size < deleted.add(each).size);
    return due.length > 0 || stage.byHelm ? stageStep(seen, target, policy, { ...stage, due }) : [];
  });
  return withRetention(seen, policy, steps);
}

/** Returns the next stage's step. If any stage is held back, returns only the held-back steps, so nothing starts. */
export function stepsAhead(seen: DeleteScan, target: DeleteTarget, policy: Policy): Step[] {
  const { progress, earlyDelete, graph } = seen;
  if (earlyDelete) {
    const { objects, reason } = earlyDelete;
    return stageSteps(seen, target, policy, [
      { objects, due: objects, propagation: target.propagation, reason },
    ]);
  }
  const [stage, ...later] = progress.stages;
  // Retry a rejected delete only once the diagnosis shows nothing that rejects it.
  const refused = new Set(graph.blockages.map(({ chainEnd }) => chainEnd));
  const due = stage?.due.filter((each) => !refused.has(each)) ?? [];
  if (!stage || (due.length === 0 && !stage.byHelm)) return [];
  const steps = stageSteps(seen, target, policy, [{ ...stage, due }, ...later]);
  const heldBack = steps.filter((step) => step.heldBack);
  return heldBack.length > 0
    ? heldBack
    : steps.slice(0, steps.findIndex(({ origin }) => origin === 'delete') + 1);
}

function withRetention({ view }: DeleteScan, { saved }: Policy, steps: Step[]): Step[] {
  const volumes = [...new Set(steps.flatMap(({ retains }) => retains))];
  if (volumes.length === 0) return steps;
  const retention = retentionOf(view, volumes);
  const isUnsaved = saved && volumes.some((volume) => !saved.stepWith(retainAction(view, volume)));
  return [
    { ...retention, heldBack: isUnsaved ? { reason: UNSAVED } : undefined },
    ...steps.map((step) => ({ ...step, after: [retention.key] })),
  ];
}

const UNSAVED = 'The step is not in the saved plan. Save a new plan and have it reviewed.';

function stageStep(seen: DeleteScan, { release }: DeleteTarget, policy: Policy, stage: PendingStage): Step {
  const { view, premises, progress } = seen;
  const { request } = progress;
  const { due, propagation } = stage;
  const { retainVolumes, saved } = policy;
  const helm = stage.byHelm ? release : undefined;
  const objects = helm ? request.own.objects.filter((each) => progress.inTarget.has(each)) : due;
  const actions: Action[] = helm
    ? [
        {
          do: 'uninstall',
          release: { name: helm.name, namespace: helm.namespace },
          objects: objects.map((each) => ({ ...refOf(each), uid: each.uid })),
          propagation,
        },
      ]
    : due.map((each) => ({ do: 'delete', target: targetOf(view, each), force: false, propagation }));
  const print = footprint(
    view,
    actions.flatMap((action) => effectsOf(view, action)),
    premises,
  );
  const lost = new Set(disksLost(print, retainVolumes));
  const retains = volumesOf(print.disks.filter((disk) => !lost.has(disk)));
  const cost = costOf(request, [{ objects, propagation }]);
  const outside = actions.filter((action) => 'target' in action && !premises.covers(action.target));
  const beyond = saved && whyNotApproved(view, print, saved.whole, retainVolumes);
  const refusal =
    print.handsOff ??
    (saved && !actions.every((action) => saved.stepWith(action)) ? UNSAVED : undefined) ??
    (beyond &&
      `The step has grown since the plan was saved. ${beyond} Save a new plan and have it reviewed.`);
  const destroys = [...lost].some((disk) => !isDiskGone(view, disk));
  return plainStep({
    origin: 'delete',
    key: `delete|${objects[0]?.uid}`,
    summary: helm
      ? `Run helm uninstall for release ${qualifiedName(helm)}.`
      : `Delete ${listOf(due.map((each) => view.label(each)))}.`,
    reason: stage.reason ?? reasonFor(seen, stage, outside.length),
    actions,
    risk: destroys ? 'data-loss' : cost.risk,
    approval: saved?.whole ?? approvalOf(view, print, 'data-loss', retainVolumes),
    writesOutside: outside.length > 0 ? new Set(outside) : undefined,
    // `goes` lists the other deleted objects.
    loses: sentences(describeLosses(view, { ...print, collected: [], unread: [] }, retainVolumes), 14),
    warning: sentences([
      outside.length > 0 ? `Deletes ${count(outside.length, 'object')} outside the target.` : undefined,
      ...warningsOf(seen, objects, print),
      ...(release ? helmWarnings(seen, release, helm && objects) : []),
      !retainVolumes && print.disks.some((disk) => disk.retainable && !isDiskGone(view, disk))
        ? 'To keep the data, add --retain-volumes.'
        : undefined,
    ]),
    briefing: {
      targets: helm
        ? [{ kind: 'Helm release', name: helm.name, namespace: helm.namespace }]
        : due.map((each) => view.nameOf(each)),
    },
    chainEnds: objects,
    goes: footprintEntriesOf(view, print, new Set(retains), seen.stakes.covers),
    disks: print.disks.map((disk) => ({ ...diskRecord(view, disk), retained: !lost.has(disk) })),
    unread: print.unread,
    destroys: volumesOf([...lost]),
    retains,
    heldBack: refusal
      ? { reason: refusal }
      : (whyDiskNotRetained(view, policy, print) ??
        whyHeldBack(seen, policy, { actions, risk: cost.risk, origin: 'delete' })),
  });
}

function reasonFor({ progress }: DeleteScan, { due, objects }: PendingStage, outside: number): string {
  if (outside > 0)
    return 'Objects outside the target are deleted first, while their controller or backend still runs.';
  const isEarly = progress.order?.early.some((stage) => stage.objects.some((each) => each === objects[0]));
  if (!isEarly) return 'This is the last stage.';
  if (due.every(isNamespaceOrCrd))
    return 'Namespaces and CRDs are deleted while the controllers and webhooks that they need still run.';
  return due.every(isWebhookOrApiService)
    ? 'Webhook configurations and APIServices are deleted before their backends.'
    : "Objects with an operator's finalizer, and objects that manage or use them, are deleted before their Secrets, RBAC and controller.";
}
