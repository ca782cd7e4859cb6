import { type Action, targetOf } from '../actions/action.ts';
import { kubectl } from '../actions/command.ts';
import { asAdvice, type Fix } from '../actions/fix.ts';
import { revertWarning, wakeNamespace } from '../actions/workload.ts';
import { backendOf } from '../admission/backend.ts';
import { podRefusalOf } from '../admission/pods.ts';
import type { Refusal } from '../admission/refusals.ts';
import { leastOf } from '../model/confidence.ts';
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
import type { Hold } from './subjects.ts';

export const webhookUnavailable = defineCause({
  code: 'webhook-unavailable',
  title: 'Webhook is unavailable',
  traits: { refusesWrites: 'all' },
  rules: {
    ...refusalRules(unreachable),
    podRefused: { examines: 'operator', role: 'decides', find: (hold) => podRefused(hold, false) },
    podRefusedToo: { examines: 'operator', role: 'beside', find: (hold) => podRefused(hold, true) },
  },
  article: {
    title: 'A fail-closed admission webhook is unreachable',
    meaning:
      "Removing a finalizer is an update, so it passes through admission, as do the deletes of a namespace's content. A webhook with failurePolicy Fail rejects them all while its backend is down. Uninstalled operators often leave one behind.",
    confirm: [
      {
        text: 'A dry run of the update, or of the delete of a blocker, fails with "failed calling webhook".',
        commands: [dryRunRemoval, dryRunDelete],
      },
      {
        text: 'The error names the webhook but not its configuration. Find that, then check its backend.',
        commands: [listWebhooks, ...showBackend],
      },
    ],
    fixes: [
      { risk: 'repair', text: 'Restore the backend: its pods, its Service or its certificate.' },
      {
        risk: 'skip-cleanup',
        text: 'If the backend no longer exists, set that one webhook to Ignore, and back to Fail once the objects are gone. Meanwhile nothing that it covers is checked. For a mutating webhook, patch its mutatingwebhookconfiguration.',
        commands: [
          `kubectl patch validatingwebhookconfiguration CONFIGURATION -p '{"webhooks":[{"name":"WEBHOOK","failurePolicy":"Ignore"}]}'`,
        ],
      },
      {
        risk: 'skip-cleanup',
        text: 'If its operator is gone for good, delete the configuration.',
        commands: ['kubectl delete validatingwebhookconfiguration CONFIGURATION'],
      },
    ],
  },
});

function unreachable(view: View, refusal: Refusal): Draft | undefined {
  if (refusal.by !== 'unreachable') return undefined;
  const { name, hook, elsewhere, attempt, confidence, evidence } = refusal;
  if (hook) return deadWebhook(view, hook, elsewhere ? undefined : attempt.object, confidence, evidence);
  const summary = `Webhook ${name} cannot be reached.`;
  const fixes: Fix[] = [{ summary: 'Bring the backend of the webhook back.', risk: 'repair' }];
  return {
    key: summary,
    confidence,
    summary,
    subject: { kind: 'Webhook', name },
    evidence: [evidence],
    fixes,
  };
}

/** A controller that has no pod because a dead webhook refuses it is held by that webhook, and by any failure of its own. */
function podRefused({ view, controller, attribution }: Hold, failsOtherwise: boolean): Draft | undefined {
  const workload = controller?.principal.workload;
  const isPodless = controller?.health.state === 'down' && controller.health.outage === 'no-pods';
  const refusal = workload && isPodless && attribution.state === 'present' && podRefusalOf(view, workload);
  if (!refusal || refusal.failsOtherwise !== failsOtherwise || attribution.confidence === 'possible')
    return undefined;
  const { hook, confidence, evidence } = refusal;
  const found = deadWebhook(view, hook, undefined, leastOf(confidence, attribution.confidence), evidence, [
    workload,
  ]);
  const failOpen = asAdvice(view, {
    summary: `Let webhook ${hook.webhook.name} fail open, and set it back to Fail once the pod is Ready.`,
    risk: 'data-loss',
    loses: 'Meanwhile no request is checked by it.',
    actions: [bypassOf(view, hook, 'all')],
  });
  // Nothing else gets a pod past a webhook that this very pod would serve.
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

/** `object` is what the webhook holds, when that is known. */
function deadWebhook(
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
      ? 'Exempt just these objects from the webhook until they are gone.'
      : 'Let the webhook fail open until these objects are gone.',
    // A webhook that still has a backend is someone's policy, merely out of order.
    risk: gone ? 'skip-cleanup' : 'data-loss',
    loses: narrow
      ? 'Whatever the webhook would have checked on them.'
      : 'Meanwhile no request is checked by it: this server has no match conditions.',
    actions: object && [bypassOf(view, hook, narrow ? [object.uid] : 'all'), ...wakeNamespace(view, object)],
    warning: revertWarning(view, configuration),
  };
  const remove: Fix = {
    summary: 'If it is left over from an uninstall, delete its configuration.',
    risk: 'skip-cleanup',
    loses: 'Every webhook in that configuration, for good.',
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
