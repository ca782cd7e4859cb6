import { kubectl } from '../actions/command.ts';
import { backendOf } from '../admission/backend.ts';
import { dryRunOf, requestOf } from '../admission/dry-run.ts';
import { deedOf, type Refusal } from '../admission/refusals.ts';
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
import { lookAgain, type Subject } from './subjects.ts';

export const admissionDenied = defineCause({
  code: 'admission-denied',
  title: 'Rejected by admission',
  possibleTitle: 'May be rejected by admission',
  traits: { refusesWrites: 'some', mayLiftOnDeletion: true },
  rules: {
    ...refusalRules(rejected),
    suspected: {
      examines: 'object',
      role: 'otherwise',
      find: (subject) => {
        const draft = suspect(subject, true);
        if (draft) lookAgain(subject);
        return draft;
      },
    },
    suspectedPolicy: { examines: 'operator', role: 'guess', find: (hold) => suspect(hold, false) },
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

function rejected(view: View, refusal: Refusal): Draft | undefined {
  const rejects = `rejects the ${deedOf(refusal.attempt)}.`;
  switch (refusal.by) {
    case 'webhook': {
      const { name, hook } = refusal;
      const where = hook ? ` of ${view.label(hook.configuration)}` : '';
      return denied(
        view,
        hook?.configuration ?? { kind: 'Webhook', name },
        `Webhook ${name}${where} ${rejects}`,
        refusal,
      );
    }
    case 'policy': {
      const { name, binding } = refusal;
      const summary = `ValidatingAdmissionPolicy ${name}${binding ? `, bound by ${binding},` : ''} ${rejects}`;
      return denied(view, { type: Types.policy, name }, summary, refusal);
    }
    case 'schema':
    case 'mutation':
      return altered(view, refusal);
    default:
      return undefined;
  }
}

/** The API server does not name the mutating webhook that invalidates the object or puts the finalizer back. */
function altered(view: View, refusal: Refusal): Draft {
  const { object } = refusal.attempt;
  // A fail-open webhook with no backend changes nothing.
  const mutators = webhooksFor(view, requestOf(refusal.attempt)).filter(
    ({ configuration, webhook }) =>
      configuration.type === Types.mutatingWebhooks && backendOf(view, webhook.service).state !== 'gone',
  );
  const who = listOf(
    mutators.map(({ webhook, configuration }) => `${webhook.name} of ${view.label(configuration)}`),
    6,
  );
  const crd = refusal.by === 'schema' && view.objects.get({ type: Types.crd, name: object.type });
  if (crd) {
    const summary = `The schema of ${crd.name} rejects the object, and so any update of it${who && `, perhaps as changed by webhook ${who}`}.`;
    return denied(
      view,
      crd,
      summary,
      refusal,
      'Correct the fields that the error names, or relax the CRD schema.',
    );
  }
  const deed =
    refusal.by === 'schema'
      ? 'changes the object in a way that makes the update invalid'
      : 'puts the finalizer back';
  const advice = "Ask the webhook's owner to exempt terminating objects.";
  const [first] = mutators;
  if (first && mutators.length === 1)
    return denied(view, first.configuration, `Webhook ${who} ${deed}.`, refusal, advice);
  const suspects = [...new Set(mutators.map(({ configuration }) => configuration))];
  const summary = first
    ? `One of ${count(mutators.length, 'mutating webhook')} ${deed}, and the server does not say which. The suspects are ${who}.`
    : `A mutating webhook or policy ${deed}.`;
  return {
    ...denied(view, object, summary, { ...refusal, confidence: 'likely' }),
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
function suspect({ view, attempt }: Subject, webhooksToo: boolean): Draft | undefined {
  if (!attempt || dryRunOf(view, attempt)) return undefined;
  const request = requestOf(attempt);
  const gate =
    policiesFor(view, request)[0]?.policy ??
    (webhooksToo ? webhooksFor(view, request)[0]?.configuration : undefined);
  if (!gate) return undefined;
  const evidence = {
    text: `${view.label(gate)} matches the ${deedOf(attempt)} of ${view.label(attempt.object)}. No dry run was sent to check the result.`,
    source: view.label(gate),
  };
  return denied(view, gate, `${view.label(gate)} may be rejecting the ${deedOf(attempt)}.`, {
    confidence: 'possible',
    evidence,
  });
}

/**
 * A working webhook or policy is deliberate, so stuckctl never bypasses it automatically.
 * `summary` is hashed into the cause's key, so rewording it changes the key.
 */
function denied(
  view: View,
  gate: KubeObject | ObjectRef | ObjectName,
  summary: string,
  { confidence, evidence }: Pick<Refusal, 'confidence' | 'evidence'>,
  advice?: string,
): Draft {
  return {
    key: summary,
    confidence,
    summary,
    subject: 'type' in gate ? view.nameOf(gate) : gate,
    evidence: [evidence],
    fixes: [
      {
        summary: advice ?? 'Satisfy the policy, or exempt terminating objects from it.',
        risk: 'repair',
        command: 'type' in gate ? kubectl('get', gate, '-o', 'yaml') : undefined,
      },
    ],
  };
}
