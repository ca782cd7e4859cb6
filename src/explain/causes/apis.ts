import type { CauseArticle } from '../article.ts';
import { dryRunDelete, dryRunRemoval } from '../steps.ts';

const listWebhooks =
  "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o custom-columns='KIND:.kind,CONFIG:.metadata.name,WEBHOOKS:.webhooks[*].name,SERVICES:.webhooks[*].clientConfig.service.name'";

const showBackend = [
  'kubectl get service SERVICE -n SERVICE_NAMESPACE',
  'kubectl get endpointslices -n SERVICE_NAMESPACE -l kubernetes.io/service-name=SERVICE',
];

export const webhookUnavailable: CauseArticle = {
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
};

export const admissionDenied: CauseArticle = {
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
};

export const conversionUnavailable: CauseArticle = {
  title: "Its CRD's conversion webhook is unreachable",
  meaning:
    "Every request that must convert between the CRD's versions fails. The namespace controller and the garbage collector use the preferred version, so they can neither list nor delete objects that are stored in another. The CRD itself looks healthy.",
  confirm: [
    {
      text: 'List each served version. Those that need converting fail with "conversion webhook for ... failed".',
      commands: ['kubectl get PLURAL.VERSION.GROUP -n NAMESPACE'],
    },
    {
      text: 'Read the stored versions and the webhook, then check its backend.',
      commands: [
        "kubectl get crd CRD -o jsonpath='{.status.storedVersions} {.spec.conversion.webhook.clientConfig.service}'",
        ...showBackend,
      ],
    },
  ],
  fixes: [
    { risk: 'repair', text: 'Restore the webhook: its pods, its Service or its certificate.' },
    {
      risk: 'repair',
      text: 'Work through the stored version. If it is also the storage version, its reads and writes need no conversion.',
      commands: ['kubectl get PLURAL.STORED_VERSION.GROUP NAME -n NAMESPACE -o yaml'],
    },
    {
      risk: 'skip-cleanup',
      text: 'If the webhook is gone and every object is stored in the storage version, stop serving the other version. No object is rewritten and it can be undone, but clients of that version lose it.',
      commands: [
        `kubectl patch crd CRD --type=json -p '[{"op":"test","path":"/spec/versions/INDEX/name","value":"VERSION"},{"op":"replace","path":"/spec/versions/INDEX/served","value":false}]'`,
      ],
    },
    {
      risk: 'data-loss',
      text: 'Only if every instance is being deleted, switch conversion off. The next write to an object drops, for good, the fields that the other version lacks.',
      commands: [
        `kubectl patch crd CRD --type=json -p '[{"op":"replace","path":"/spec/conversion","value":{"strategy":"None"}}]'`,
      ],
    },
  ],
};

export const apiserviceUnavailable: CauseArticle = {
  title: 'An aggregated API is down',
  meaning:
    'A namespace goes only when every API shows that it is empty. While an aggregated API such as metrics.k8s.io does not answer, every terminating namespace waits, even one that never used it. Its other content is still deleted.',
  confirm: [
    {
      text: 'The namespace has the condition NamespaceDeletionDiscoveryFailure, which names the API.',
      commands: ["kubectl get namespace NAMESPACE -o jsonpath='{.status.conditions}'"],
    },
    {
      text: 'Its APIService is not Available. Check the Service that it names.',
      commands: ['kubectl get apiservices', ...showBackend],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Restore the backend. The namespace controller tries again within about a minute.',
    },
    {
      risk: 'skip-cleanup',
      text: 'If the backend no longer exists, delete the APIService. Objects that the backend kept are never cleaned up.',
      commands: ['kubectl delete apiservice VERSION.GROUP'],
    },
  ],
};
