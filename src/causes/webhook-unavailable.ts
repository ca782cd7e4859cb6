import { type Action, targetOf } from '../actions/action.ts';
import { kubectl } from '../actions/command.ts';
import { asManualFix, type Fix } from '../actions/fix.ts';
import { revertWarning, wakeNamespace } from '../actions/workload.ts';
import { backendOf } from '../admission/backend.ts';
import { podRefusalOf } from '../admission/pods.ts';
import type { Refusal } from '../admission/refusals.ts';
import { lowestConfidence } from '../model/confidence.ts';
import type { Confidence, Evidence } from '../model/report.ts';
import type { ConfiguredWebhook } from '../snapshot/admission.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { dryRunDelete, dryRunRemoval, listWebhooks, showBackend } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { controllerDown } from './controller-down.ts';
import type { Draft } from './finding.ts';
import { outageOf } from './outage.ts';
import { refusalRules } from './refused.ts';
import type { PendingFinalizer } from './subjects.ts';

export const webhookUnavailable = defineCause({
  code: 'webhook-unavailable',
  title: 'Webhook is unavailable',
  possibleTitle: 'Webhook may be unavailable',
  traits: { refusesWrites: 'all' },
  rules: {
    ...refusalRules(unreachable),
    podRefused: { examines: 'operator', role: 'decides', find: (pending) => podRefused(pending, false) },
    podRefusedToo: { examines: 'operator', role: 'beside', find: (pending) => podRefused(pending, true) },
  },
  article: {
    title: 'A fail-closed admission webhook is unreachable',
    meaning:
      'Deletes and finalizer updates pass through admission. A webhook with failurePolicy Fail rejects them while its backend is down. Uninstalled operators often leave such a webhook behind.',
    confirm: [
      {
        text: 'A dry run of the update, or of the delete of a blocker, fails with "failed calling webhook".',
        commands: [dryRunRemoval, dryRunDelete],
      },
      {
        text: 'The error names the webhook. Find the kind and name of its configuration, then check its Service.',
        commands: [listWebhooks, 'kubectl get KIND CONFIGURATION -o yaml', ...showBackend],
      },
    ],
    fixes: [
      { risk: 'repair', text: "Restore the webhook's pods, Service or certificate." },
      {
        risk: 'skip-cleanup',
        text: 'If the backend no longer exists, set failurePolicy to Ignore until the objects are deleted. Meanwhile the webhook checks nothing.',
        commands: [
          `kubectl patch KIND CONFIGURATION -p '{"webhooks":[{"name":"WEBHOOK","failurePolicy":"Ignore"}]}'`,
        ],
      },
      {
        risk: 'skip-cleanup',
        text: 'If the operator was uninstalled, delete the webhook configuration.',
        commands: ['kubectl delete KIND CONFIGURATION'],
      },
    ],
  },
});

function unreachable(view: View, refusal: Refusal): Draft | undefined {
  if (refusal.by !== 'unreachable') return undefined;
  const { name, hook, elsewhere, attempt, confidence, evidence } = refusal;
  if (hook)
    return unavailableWebhookFinding(
      view,
      hook,
      elsewhere ? undefined : attempt.object,
      confidence,
      evidence,
    );
  const summary = `Webhook ${name} cannot be reached.`;
  const fixes: Fix[] = [{ summary: 'Restore the backend of the webhook.', risk: 'repair' }];
  return {
    key: summary,
    confidence,
    summary,
    subject: { kind: 'Webhook', name },
    evidence: [evidence],
    fixes,
  };
}

/** Finds an unreachable webhook that rejects the controller's pod. The controller may also have its own failure. */
function podRefused(
  { view, controller, attribution }: PendingFinalizer,
  failsOtherwise: boolean,
): Draft | undefined {
  const workload = controller?.principal.workload;
  const isPodless = controller?.health.state === 'down' && controller.health.outage === 'no-pods';
  const refusal = workload && isPodless && attribution.state === 'present' && podRefusalOf(view, workload);
  if (!refusal || refusal.failsOtherwise !== failsOtherwise || attribution.confidence === 'possible')
    return undefined;
  const { hook, confidence, evidence } = refusal;
  const found = unavailableWebhookFinding(
    view,
    hook,
    undefined,
    lowestConfidence(confidence, attribution.confidence),
    evidence,
    [workload],
  );
  const failOpen = asManualFix(view, {
    summary: `Set webhook ${hook.webhook.name} to failurePolicy Ignore, and back to Fail once the pod is Ready.`,
    risk: 'data-loss',
    loses: 'Meanwhile, the webhook checks no requests.',
    actions: [bypassOf(view, hook, 'all')],
  });
  // If this pod serves the webhook itself, only failing open lets it start.
  const servesItself = backendOf(view, hook.webhook.service).workloads.includes(workload);
  return {
    ...found,
    actsAs: controllerDown.code,
    summary: `${view.label(workload)} cannot create its pod. ${found.summary}`,
    details: [evidence],
    part: `the pods of ${view.label(workload)}`,
    evidence: [...found.evidence, ...attribution.evidence],
    fixes: servesItself ? [failOpen] : [...found.fixes, failOpen],
  };
}

function bypassOf(
  view: View,
  { configuration, webhook, index }: ConfiguredWebhook,
  uids: string[] | 'all',
): Action {
  return { do: 'bypass-webhook', target: targetOf(view, configuration), webhook: webhook.name, index, uids };
}

/** `object` is the object that the webhook blocks, if known. */
function unavailableWebhookFinding(
  view: View,
  hook: ConfiguredWebhook,
  object: KubeObject | undefined,
  confidence: Confidence,
  evidence: Evidence,
  refused?: KubeObject[],
): Draft {
  const { configuration, webhook } = hook;
  const outage = outageOf(view, webhook.service, 'the webhook', refused);
  const { gone, partOf, restore } = outage;
  const narrow = view.isAtLeast(28);
  const bypass: Fix = {
    summary: narrow
      ? 'Exempt only the stuck objects from the webhook until they are deleted.'
      : 'Set the webhook to failurePolicy Ignore until the stuck objects are deleted.',
    // A webhook that still has a backend is a deliberate policy that is only temporarily down.
    risk: gone ? 'skip-cleanup' : 'data-loss',
    loses: narrow
      ? "Skips the webhook's checks on these objects."
      : 'Meanwhile, the webhook checks no requests. This API server does not support matchConditions.',
    actions: object && [bypassOf(view, hook, narrow ? [object.uid] : 'all'), ...wakeNamespace(view, object)],
    warning: revertWarning(view, configuration),
  };
  const remove: Fix = {
    summary: 'Delete the webhook configuration if it is left over from an uninstall.',
    risk: 'skip-cleanup',
    loses: 'Permanently removes every webhook in the configuration.',
    command: kubectl('delete', configuration),
    effects: (configuration.body?.webhooks ?? []).map((each) => ({ unblocks: each })),
  };
  return {
    key: outage.key ?? `${configuration.uid}|${webhook.name}`,
    partOf,
    confidence,
    summary: `Webhook ${webhook.name} of ${view.label(configuration)} fails closed, and cannot be reached${outage.because}.`,
    subject: view.nameOf(configuration),
    part: `webhook ${webhook.name}`,
    evidence: [evidence, ...outage.evidence],
    fixes: [
      { ...restore, effects: [...(restore.effects ?? []), { unblocks: webhook }] },
      ...(object && confidence !== 'possible' ? [bypass] : []),
      ...(gone ? [remove] : []),
    ],
  };
}
