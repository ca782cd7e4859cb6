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
  title: 'Admission refuses',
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
      'A webhook or ValidatingAdmissionPolicy denies the finalizer update or the delete, or the object no longer passes the schema of its CRD. A mutating webhook can also make the update invalid, or put the finalizer back so that the update seems to succeed.',
    confirm: [
      {
        text: "Send dry runs. Read the error, or check whether the returned object still has the finalizer. A rule can depend on who asks, so repeat them with `--as` and the controller's identity.",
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
        text: 'Make the object pass: correct the field, or add the label, that the message asks for.',
        commands: ['kubectl edit TYPE NAME -n NAMESPACE'],
      },
      {
        risk: 'repair',
        text: 'If the rule was not meant to stop deletions, have its owner exempt objects that have a deletionTimestamp.',
      },
      {
        risk: 'data-loss',
        text: 'Exempt the object from a rule that was meant to protect it, and restore the rule afterwards.',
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

/** The server names no webhook when one makes the object invalid, or puts the finalizer back. */
function altered(view: View, refusal: Refusal): Draft {
  const { object } = refusal.attempt;
  // One that fails open, and has no backend, changes nothing.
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
      'Correct the fields that the message names, or relax the schema.',
    );
  }
  const deed =
    refusal.by === 'schema'
      ? 'changes the object in a way that makes the update invalid'
      : 'puts the finalizer back';
  const advice = 'Have its owner make it leave alone objects that are being deleted.';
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
        summary: `Find out which, in their logs or the mutation annotations of the audit log. ${advice}`,
        risk: 'repair',
        command: script(suspects.map((each) => kubectl('get', each, '-o', 'yaml'))) ?? webhooksCommand,
      },
    ],
  };
}

/** With no dry run, all that can be said is that something which may refuse is in the way. */
function suspect({ view, attempt }: Subject, webhooksToo: boolean): Draft | undefined {
  if (!attempt || dryRunOf(view, attempt)) return undefined;
  const request = requestOf(attempt);
  const gate =
    policiesFor(view, request)[0]?.policy ??
    (webhooksToo ? webhooksFor(view, request)[0]?.configuration : undefined);
  if (!gate) return undefined;
  const evidence = {
    text: `Its rules and selectors match the ${deedOf(attempt)} of ${view.label(attempt.object)}. No dry run was made to see what it decides.`,
    source: view.label(gate),
  };
  return denied(view, gate, `${view.label(gate)} may be rejecting the ${deedOf(attempt)}.`, {
    confidence: 'possible',
    evidence,
  });
}

/** A live webhook or policy is someone's decision, so stepping around it is left to a person. */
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
        summary: advice ?? 'Meet its demand, or have its owner exempt objects that are being deleted.',
        risk: 'repair',
        command: 'type' in gate ? kubectl('get', gate, '-o', 'yaml') : undefined,
      },
    ],
  };
}
