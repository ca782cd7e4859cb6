import { targetOf } from '../actions/action.ts';
import { kubectl } from '../actions/command.ts';
import type { Fix } from '../actions/fix.ts';
import { revertWarning, wakeNamespace } from '../actions/workload.ts';
import { backendOf, isBackendUnavailable } from '../admission/backend.ts';
import type { Refusal } from '../admission/refusals.ts';
import { failedConversionsIn } from '../messages/kubernetes.ts';
import type { Evidence } from '../model/report.ts';
import { conditionOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { showBackend } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { outageOf } from './outage.ts';
import { refusalRules } from './refused.ts';
import type { Subject } from './subjects.ts';

export const conversionUnavailable = defineCause({
  code: 'conversion-unavailable',
  title: 'Conversion webhook is unavailable',
  possibleTitle: 'Conversion webhook may be the blocker',
  rules: {
    ...refusalRules(conversionRefusal),
    blocker: { examines: 'blocker', role: 'decides', find: unreadableType },
    builtIn: {
      examines: 'builtIn',
      role: 'beside',
      find: (pending) => [
        pending.actor === 'garbage collector' && unreadableType(pending),
        ...unlistableContent(pending),
        predictedFailure(pending),
      ],
    },
  },
  article: {
    title: "The CRD's conversion webhook is unreachable",
    meaning:
      "Requests that convert between the CRD's versions fail, although the CRD looks healthy. Kubernetes deletes through the preferred version, so it cannot list or delete objects stored in another.",
    confirm: [
      {
        text: 'List each served version. Versions that need conversion fail with "conversion webhook for ... failed".',
        commands: ['kubectl get PLURAL.VERSION.GROUP -n NAMESPACE'],
      },
      {
        text: 'Read the stored versions and the webhook, then check its backend.',
        commands: [
          "kubectl get crd CRD -o jsonpath='{.status.storedVersions}'",
          "kubectl get crd CRD -o jsonpath='{.spec.conversion.webhook.clientConfig.service}'",
          ...showBackend,
        ],
      },
    ],
    fixes: [
      { risk: 'repair', text: "Restore the webhook's pods, Service or certificate." },
      {
        risk: 'repair',
        text: 'Use the stored version. If it is also the storage version, no conversion is needed.',
        commands: ['kubectl get PLURAL.STORED_VERSION.GROUP NAME -n NAMESPACE -o yaml'],
      },
      {
        risk: 'skip-cleanup',
        text: 'If the webhook is uninstalled and all objects use the storage version, stop serving the other version. This is reversible, but breaks its clients.',
        commands: [
          `kubectl patch crd CRD --type=json -p '[{"op":"test","path":"/spec/versions/INDEX/name","value":"VERSION"},{"op":"replace","path":"/spec/versions/INDEX/served","value":false}]'`,
        ],
      },
      {
        risk: 'data-loss',
        text: 'Only if all instances are being deleted, turn conversion off. Writes then permanently drop fields that the other version lacks.',
        commands: [
          `kubectl patch crd CRD --type=json -p '[{"op":"replace","path":"/spec/conversion","value":{"strategy":"None"}}]'`,
        ],
      },
    ],
  },
});

function conversionRefusal(view: View, refusal: Refusal): Draft | undefined {
  if (refusal.by !== 'conversion') return undefined;
  return {
    ...conversionFinding(view, refusal.type, refusal.attempt.object, refusal.evidence),
    confidence: refusal.confidence,
  };
}

/** The namespace controller and the garbage collector use only the preferred version. */
function unreadableType({ view, object }: Subject): Draft | undefined {
  const failure = view.type(object.type)?.conversionFailure;
  return failure && failedList(view, object.type, object, failure);
}

/** Reports the cause on the namespace or CRD when its content cannot even be listed. */
function unlistableContent({ view, object }: Subject): Draft[] {
  if (object.type !== Types.namespace && object.type !== Types.crd) return [];
  const condition = conditionOf(
    object,
    object.type === Types.crd ? 'Terminating' : 'NamespaceDeletionContentFailure',
  );
  if (condition?.status !== 'True') return [];
  const evidence = { text: `"${condition.message}"`, source: `condition ${condition.type}` };
  return failedConversionsIn(condition.message ?? '').flatMap(({ group, kind }) => {
    const [type] = view.typesNamed(kind, group);
    return type?.conversionFailure ? conversionFinding(view, typeKey(type), object, evidence) : [];
  });
}

/** Predicts the failure for a live CRD. A list may succeed from a cache that was filled while the webhook worked. */
function predictedFailure({ view, object }: Subject): Draft | undefined {
  if (object.type !== Types.crd || object.deletionTimestamp) return undefined;
  const failure = view.type(object.name)?.conversionFailure;
  if (failure) return failedList(view, object.name, object, failure);
  const facts = view.fetch(object)?.body?.crd;
  if (!isBackendUnavailable(backendOf(view, facts?.conversion?.service))) return undefined;
  const preferred = view.type(object.name)?.version;
  const converts = facts?.storage && preferred && facts.storage !== preferred;
  const text = converts
    ? `The objects are stored as ${facts.storage}, but Kubernetes deletes them through ${preferred}.`
    : 'The objects can be read, but a controller that uses another version cannot remove their finalizers.';
  return {
    ...conversionFinding(view, object.name, object, { text, source: object.name }),
    confidence: converts ? 'likely' : 'possible',
  };
}

function failedList(
  view: View,
  typeName: string,
  blocked: KubeObject,
  { message, version }: { message: string; version: string },
): Draft {
  return conversionFinding(view, typeName, blocked, {
    text: `"${message}"`,
    source: `a list through ${version}`,
  });
}

/** `blocked` is an instance of the type, or a namespace whose instances could not be read. */
function conversionFinding(view: View, typeName: string, blocked: KubeObject, evidence: Evidence): Draft {
  const ref = { type: Types.crd, name: typeName };
  const crd = view.fetch(ref);
  const facts = crd?.body?.crd;
  const outage = outageOf(view, facts?.conversion?.service, 'the conversion webhook');
  const broken = view.type(typeName)?.conversionFailure?.version;
  // If all objects are stored in one version, not serving the other makes every client use the working one.
  const avoidable =
    crd &&
    facts &&
    broken &&
    broken !== facts.storage &&
    facts.served.includes(facts.storage) &&
    facts.stored.every((version) => version === facts.storage);
  const unserve: Fix[] = avoidable
    ? [
        {
          summary: `Stop serving ${broken} until the objects are deleted, so that clients use ${facts.storage}.`,
          risk: outage.gone ? 'skip-cleanup' : 'data-loss',
          loses: `Meanwhile, clients of ${broken} get "not found" instead of an error. No object is rewritten.`,
          actions: [
            { do: 'unserve', target: targetOf(view, crd), version: broken },
            ...wakeNamespace(view, blocked),
          ],
          warning: revertWarning(view, crd),
        },
      ]
    : [];
  return {
    key: outage.key ?? typeName,
    partOf: outage.partOf,
    part: `the conversion webhook of ${typeName}`,
    confidence: 'confirmed',
    summary: `The conversion webhook of ${typeName} cannot be reached${outage.because}.`,
    subject: view.nameOf(ref),
    evidence: [evidence, ...outage.evidence],
    fixes: [
      outage.restore,
      ...unserve,
      {
        summary: 'Turn conversion off, but only if all instances are to be deleted.',
        risk: 'data-loss',
        loses: 'The next write to any instance drops the fields that its new version lacks.',
        command: kubectl(
          'patch',
          ref,
          '--type=json',
          '-p',
          JSON.stringify([{ op: 'replace', path: '/spec/conversion', value: { strategy: 'None' } }]),
        ),
      },
    ],
  };
}
