import { targetOf } from '../actions/action.ts';
import { restoreBackendFix } from '../actions/backend.ts';
import { kubectl } from '../actions/command.ts';
import type { Fix } from '../actions/fix.ts';
import { revertWarning, wakeNamespace } from '../actions/workload.ts';
import { backendOf } from '../admission/backend.ts';
import type { Refusal } from '../admission/refusals.ts';
import type { Confidence, Evidence } from '../model/report.ts';
import type { ConfiguredWebhook } from '../snapshot/admission.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { dryRunDelete, dryRunRemoval, listWebhooks, showBackend } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { refusalRules } from './refused.ts';

export const webhookUnavailable = defineCause({
  code: 'webhook-unavailable',
  title: 'Webhook is unavailable',
  traits: { refusesWrites: 'all' },
  rules: {
    ...refusalRules(unreachable),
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

/** `object` is what the webhook holds, when that is known. */
function deadWebhook(
  view: View,
  { configuration, webhook, index }: ConfiguredWebhook,
  object: KubeObject | undefined,
  confidence: Confidence,
  evidence: Evidence,
): Draft {
  const backend = backendOf(view, webhook.service);
  const gone = backend.state === 'gone';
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
    actions: object && [
      {
        do: 'bypass-webhook',
        target: targetOf(view, configuration),
        webhook: webhook.name,
        index,
        uids: narrow ? [object.uid] : 'all',
      },
      ...wakeNamespace(view, object),
    ],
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
    key: `${configuration.uid}|${webhook.name}`,
    confidence,
    summary: `Webhook ${webhook.name} of ${view.label(configuration)} fails closed, and cannot be reached.`,
    subject: view.nameOf(configuration),
    evidence: [evidence, ...backend.evidence],
    fixes: [
      { ...restoreBackendFix(view, backend, 'the webhook'), effects: [{ unblocks: webhook }] },
      ...(object && confidence !== 'possible' ? [bypass] : []),
      ...(gone ? [remove] : []),
    ],
  };
}
