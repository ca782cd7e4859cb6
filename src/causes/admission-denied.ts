import { kubectl } from '../actions/command.ts';
import { backendOf } from '../admission/backend.ts';
import { dryRunOf, requestOf } from '../admission/dry-run.ts';
import { operationName, type Refusal } from '../admission/refusals.ts';
import { script } from '../model/command.ts';
import type { ObjectName } from '../model/report.ts';
import { policiesFor, webhooksFor } from '../snapshot/admission.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf } from '../text/phrases.ts';
import { dryRunDelete, dryRunRemoval, listWebhooks, webhooksCommand } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { refusalRules } from './refused.ts';
import { requestSecondRead, type Subject } from './subjects.ts';

export const admissionDenied = defineCause({
  code: 'admission-denied',
  title: 'Rejected by admission',
  possibleTitle: 'May be rejected by admission',
  traits: { refusesWrites: 'some', mayLiftOnDeletion: true },
  rules: {
    ...refusalRules(rejectionFinding),
    suspected: {
      examines: 'object',
      role: 'otherwise',
      find: (subject) => {
        const draft = suspectedRejection(subject, true);
        if (draft) requestSecondRead(subject);
        return draft;
      },
    },
    suspectedPolicy: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => suspectedRejection(pending, false),
    },
  },
  article: {
    title: 'A webhook, policy or schema rejects the change',
    meaning:
      'A webhook, ValidatingAdmissionPolicy or CRD schema rejects the delete or the finalizer update. A mutating webhook can also invalidate the update, or silently put the finalizer back.',
    confirm: [
      {
        text: "Send dry runs. Read the error, or check whether the returned object still has the finalizer. Rules can depend on the user, so repeat with `--as` and the controller's ServiceAccount.",
        commands: [dryRunRemoval, dryRunDelete],
      },
      {
        text: 'Find the webhook or policy that the error names.',
        commands: [listWebhooks, 'kubectl get validatingadmissionpolicybindings'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Correct the field, or add the label, that the error names.',
        commands: ['kubectl edit TYPE NAME -n NAMESPACE'],
      },
      {
        risk: 'repair',
        text: 'If the rule should not block deletions, ask its owner to exempt terminating objects.',
      },
      {
        risk: 'data-loss',
        text: 'Temporarily exempt the object from a rule meant to protect it.',
      },
    ],
  },
});

function rejectionFinding(view: View, refusal: Refusal): Draft | undefined {
  const rejects = `rejects the ${operationName(refusal.attempt)}.`;
  switch (refusal.by) {
    case 'webhook': {
      const { name, hook } = refusal;
      const where = hook ? ` of ${view.label(hook.configuration)}` : '';
      return admissionFinding(
        view,
        hook?.configuration ?? { kind: 'Webhook', name },
        `Webhook ${name}${where} ${rejects}`,
        refusal,
      );
    }
    case 'policy': {
      const { name, binding } = refusal;
      const summary = `ValidatingAdmissionPolicy ${name}${binding ? `, bound by ${binding},` : ''} ${rejects}`;
      return admissionFinding(view, { type: Types.policy, name }, summary, refusal);
    }
    case 'schema':
    case 'mutation':
      return schemaOrMutationFinding(view, refusal);
    default:
      return undefined;
  }
}

/** The API server does not name the mutating webhook that invalidates the object or puts the finalizer back. */
function schemaOrMutationFinding(view: View, refusal: Refusal): Draft {
  const { object } = refusal.attempt;
  // A fail-open webhook with no backend changes nothing.
  const mutators = webhooksFor(view, requestOf(refusal.attempt)).filter(
    ({ configuration, webhook }) =>
      configuration.type === Types.mutatingWebhooks && backendOf(view, webhook.service).state !== 'gone',
  );
  const webhookNames = listOf(
    mutators.map(({ webhook, configuration }) => `${webhook.name} of ${view.label(configuration)}`),
    6,
  );
  const crd = refusal.by === 'schema' && view.objects.get({ type: Types.crd, name: object.type });
  if (crd) {
    const summary = `The schema of ${crd.name} rejects the object, and so any update of it${webhookNames && `, perhaps as changed by webhook ${webhookNames}`}.`;
    return admissionFinding(
      view,
      crd,
      summary,
      refusal,
      'Correct the fields that the error names, or relax the CRD schema.',
    );
  }
  const effect =
    refusal.by === 'schema'
      ? 'changes the object in a way that makes the update invalid'
      : 'puts the finalizer back';
  const advice = "Ask the webhook's owner to exempt terminating objects.";
  const [first] = mutators;
  if (first && mutators.length === 1)
    return admissionFinding(view, first.configuration, `Webhook ${webhookNames} ${effect}.`, refusal, advice);
  const suspects = [...new Set(mutators.map(({ configuration }) => configuration))];
  const summary = first
    ? `One of ${count(mutators.length, 'mutating webhook')} ${effect}, and the server does not say which. The suspects are ${webhookNames}.`
    : `A mutating webhook or policy ${effect}.`;
  return {
    ...admissionFinding(view, object, summary, { ...refusal, confidence: 'likely' }),
    fixes: [
      {
        summary: `Identify the webhook from its log or the audit log's mutation annotations. ${advice}`,
        risk: 'repair',
        command: script(suspects.map((each) => kubectl('get', each, '-o', 'yaml'))) ?? webhooksCommand,
      },
    ],
  };
}

/** Without a dry run, a matching policy or webhook is only a possible cause. */
function suspectedRejection({ view, attempt }: Subject, includeWebhooks: boolean): Draft | undefined {
  if (!attempt || dryRunOf(view, attempt)) return undefined;
  const request = requestOf(attempt);
  const rejecter =
    policiesFor(view, request)[0]?.policy ??
    (includeWebhooks ? webhooksFor(view, request)[0]?.configuration : undefined);
  if (!rejecter) return undefined;
  const evidence = {
    text: `${view.label(rejecter)} matches the ${operationName(attempt)} of ${view.label(attempt.object)}. No dry run was sent to check the result.`,
    source: view.label(rejecter),
  };
  return admissionFinding(
    view,
    rejecter,
    `${view.label(rejecter)} may be rejecting the ${operationName(attempt)}.`,
    {
      confidence: 'possible',
      evidence,
    },
  );
}

/**
 * A working webhook or policy is deliberate, so stuckctl never bypasses it automatically.
 * `summary` is hashed into the cause's key, so rewording it changes the key.
 */
function admissionFinding(
  view: View,
  rejecter: KubeObject | ObjectRef | ObjectName,
  summary: string,
  { confidence, evidence }: Pick<Refusal, 'confidence' | 'evidence'>,
  advice?: string,
): Draft {
  return {
    key: summary,
    confidence,
    summary,
    subject: 'type' in rejecter ? view.nameOf(rejecter) : rejecter,
    evidence: [evidence],
    fixes: [
      {
        summary: advice ?? 'Satisfy the policy, or exempt terminating objects from it.',
        risk: 'repair',
        command: 'type' in rejecter ? kubectl('get', rejecter, '-o', 'yaml') : undefined,
      },
    ],
  };
}
