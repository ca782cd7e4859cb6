import { failuresIn, refusalIn } from '../messages/kubernetes.ts';
import { asEvidence, type Statement, statementOf } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { Confidence, Evidence } from '../model/report.ts';
import type { ConfiguredWebhook, Request } from '../snapshot/admission.ts';
import { allWebhooks, coversType, webhooksFor } from '../snapshot/admission.ts';
import { conditionOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { DryRun } from '../snapshot/schema/snapshot.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { backendOf, isBackendUnavailable } from './backend.ts';
import { type Attempt, dryRunOf, requestOf } from './dry-run.ts';
import { hasWebhookRecovered } from './pods.ts';

type Gate =
  | { by: 'conversion'; type: string }
  /** `elsewhere`: the webhook blocks another request of the cleanup, not the request for this object. */
  | { by: 'unreachable'; name: string; hook: ConfiguredWebhook | undefined; elsewhere?: boolean }
  | { by: 'webhook'; name: string; hook: ConfiguredWebhook | undefined }
  | { by: 'policy'; name: string; binding: string | undefined }
  | { by: 'schema' }
  /** The update is accepted, and a webhook puts the finalizer back. */
  | { by: 'mutation' };

/** A webhook, policy or schema that rejects an attempt. */
export type Refusal = Gate & { attempt: Attempt; confidence: Confidence; evidence: Evidence };

export function operationName({ finalizer, ownerUid }: Attempt): string {
  if (ownerUid) return 'owner reference update';
  return finalizer === undefined ? 'delete' : 'finalizer update';
}

const known = new WeakMap<Attempt, Refusal[]>();

/** Returns what rejects an attempt, from a dry run or else from the rules of unreachable webhooks. */
export function refusalsOf(view: View, attempt: Attempt | undefined): Refusal[] {
  if (!attempt) return [];
  const refusals = known.get(attempt) ?? findRefusals(view, attempt);
  known.set(attempt, refusals);
  return refusals;
}

function findRefusals(view: View, attempt: Attempt): Refusal[] {
  const answer = dryRunOf(view, attempt);
  if (answer?.outcome === 'accepted') return [];
  const probed = answer && probedRefusal(view, attempt, answer);
  // A dry run stops at the first rejection. Unreachable webhooks later in the chain would reject the request too.
  const dead = webhooksFor(view, requestOf(attempt))
    .filter(
      (hook) =>
        hook.webhook.failsClosed &&
        isBackendUnavailable(backendOf(view, hook.webhook.service)) &&
        !(answer && hook.webhook.match.conditional) &&
        !(probed?.by === 'unreachable' && probed.hook === hook),
    )
    .map(
      (hook): Refusal => ({
        by: 'unreachable',
        name: hook.webhook.name,
        hook,
        attempt,
        confidence: hook.webhook.match.conditional ? 'possible' : 'likely',
        evidence: {
          text: `The webhook's rules and selectors match the ${operationName(attempt)} of ${view.label(attempt.object)}.`,
          source: view.label(hook.configuration),
        },
      }),
    );
  return probed ? [probed, ...dead] : dead;
}

function probedRefusal(
  view: View,
  attempt: Attempt,
  { outcome, message = '', as }: DryRun,
): Refusal | undefined {
  const source = `a dry run of the ${operationName(attempt)}${as ? ` as ${as}` : ''}`;
  const undone = outcome === 'undone';
  const gate = undone ? { by: 'mutation' as const } : gateIn(view, attempt, message);
  const text = undone
    ? `The update was accepted, but the returned object still has ${attempt.finalizer}.`
    : `"${message}"`;
  return gate && { ...gate, attempt, confidence: 'confirmed', evidence: { text, source } };
}

/** Returns the rejection that a controller's error quotes. It may concern any cleanup request, or be out of date. */
export function quotedRefusalsOf(view: View, attempt: Attempt, error: Statement | undefined): Refusal[] {
  const gate = error && gateIn(view, attempt, error.text);
  if (!gate || isRefusalResolved(view, attempt, error)) return [];
  const refusal: Refusal = { ...gate, attempt, confidence: 'likely', evidence: asEvidence(view, error) };
  const probed = dryRunOf(view, attempt) !== undefined;
  if (probed && gate.by === 'schema') return [];
  if (!('hook' in refusal)) return [refusal];
  const { hook } = refusal;
  if (!hook) return view.coverage(Types.validatingWebhooks) === 'whole' ? [] : [refusal];
  if (refusal.by === 'webhook') return [refusal];
  const elsewhere = !webhooksFor(view, requestOf(attempt)).includes(hook);
  return hook.webhook.failsClosed && (elsewhere || !probed) ? [{ ...refusal, elsewhere }] : [];
}

/** Returns true if the webhook or policy that rejected this same update now accepts it. */
export function isRefusalResolved(view: View, attempt: Attempt, { kind, text }: Statement): boolean {
  if (kind !== 'refusal' || dryRunOf(view, attempt)?.outcome !== 'accepted') return false;
  const gate = gateIn(view, attempt, text);
  const request = requestOf(attempt);
  // A recovered webhook rejects nothing any more. A denial, however, may have been for another request.
  const [before = ''] = failuresIn(` ${text}`);
  if (
    gate?.by !== 'unreachable' &&
    gate?.by !== 'conversion' &&
    gate?.by !== 'schema' &&
    matchesTopic('otherRequest', before)
  )
    return false;
  // A webhook or policy for another type blocks another cleanup step, which no dry run has tried.
  switch (gate?.by) {
    case 'conversion':
      return gate.type === attempt.object.type;
    case 'unreachable':
    case 'webhook':
      return gate.hook
        ? coversType(gate.hook.webhook.match, request) && !coversOthers(view, gate, request)
        : view.coverage(Types.validatingWebhooks) === 'whole';
    case 'policy': {
      const match = view.objects.get({ type: Types.policy, name: gate.name })?.body?.policy?.match;
      return match ? coversType(match, request) : view.coverage(Types.policy) === 'whole';
    }
    default:
      return !!gate && text.includes(`"${attempt.object.name}" is invalid`);
  }
}

/** Returns true if the dry run passed only thanks to the webhook's selectors, and its backend is still down. */
function coversOthers(view: View, { hook }: { hook?: ConfiguredWebhook }, request: Request): boolean {
  return (
    !!hook?.webhook.failsClosed &&
    !webhooksFor(view, request).includes(hook) &&
    isBackendUnavailable(backendOf(view, hook.webhook.service))
  );
}

/**
 * Returns the rejections quoted in a namespace's or CRD's conditions. A condition outlasts the fault, so these count
 * only if the content cannot be tested with a dry run.
 */
export function reportedRefusalsOf(view: View, object: KubeObject): Refusal[] {
  const { source, gaps } = view.snapshot;
  const condition = conditionOf(
    object,
    object.type === Types.crd ? 'Terminating' : 'NamespaceDeletionContentFailure',
  );
  if (condition?.status !== 'True' || (source.type === 'cluster' && gaps.length === 0)) return [];
  const attempt = { object };
  const statement = statementOf({
    ...condition,
    text: condition.message ?? '',
    time: condition.time,
    source: `condition ${condition.type}`,
    medium: 'condition',
    flagged: true,
  });
  return failuresIn(statement.text).flatMap((text): Refusal[] => {
    const gate = gateIn(view, attempt, text);
    if (!gate || gate.by === 'schema') return [];
    const refusal = {
      ...gate,
      attempt,
      confidence: 'likely' as const,
      evidence: asEvidence(view, statement),
    };
    if (refusal.by !== 'unreachable') return [refusal];
    return hasWebhookRecovered(view, refusal.name, condition.time) ? [] : [{ ...refusal, elsewhere: true }];
  });
}

function gateIn(view: View, attempt: Attempt, message: string): Gate | undefined {
  const quoted = refusalIn(message);
  if (quoted?.by === 'conversion') {
    const [type] = view.typesNamed(quoted.kind, quoted.group);
    return type && { by: 'conversion', type: typeKey(type) };
  }
  if (!quoted || quoted.by === 'policy' || quoted.by === 'schema') return quoted;
  // Messages give the webhook's name, which is not unique, and never the name of its configuration.
  const named = ({ webhook }: ConfiguredWebhook): boolean => webhook.name === quoted.name;
  return {
    ...quoted,
    hook: webhooksFor(view, requestOf(attempt)).find(named) ?? allWebhooks(view).find(named),
  };
}
