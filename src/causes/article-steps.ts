import { invoke } from '../model/command.ts';
import { NO_ROUTE, shellText } from '../text/command.ts';
import type { GuideFix, GuideStep } from './article.ts';

export const showObject = 'kubectl get TYPE NAME -n NAMESPACE -o yaml --show-managed-fields';
export const showEvents = 'kubectl get events -n NAMESPACE --field-selector involvedObject.name=NAME';
export const showLogs =
  'kubectl logs deployment/CONTROLLER -n CONTROLLER_NAMESPACE --all-containers --tail=500';
export const restartController = 'kubectl rollout restart deployment/CONTROLLER -n CONTROLLER_NAMESPACE';

/** The `test` operation prevents removing the wrong finalizer if the list has changed. */
export const removeFinalizer =
  'kubectl patch TYPE NAME -n NAMESPACE --type=json -p ' +
  `'[{"op":"test","path":"/metadata/finalizers/INDEX","value":"FINALIZER"},` +
  `{"op":"remove","path":"/metadata/finalizers/INDEX"}]'`;

export const dryRunRemoval = `${removeFinalizer} --dry-run=server -o yaml`;
export const dryRunDelete = 'kubectl delete TYPE NAME -n NAMESPACE --dry-run=server';

export const forceFinalizer: GuideFix = {
  risk: 'skip-cleanup',
  text: 'Clean up by hand, then force-remove the finalizer (`--max-risk data-loss` if it protects data).',
  commands: ['stuckctl unblock TYPE/NAME -n NAMESPACE --force-finalizer FINALIZER --max-risk skip-cleanup'],
};

const listDependents = 'kubectl get DEPENDENT_TYPE -A -o yaml | grep -B8 OWNER_UID';

export const clearBlockOwnerDeletion =
  'kubectl patch DEPENDENT_TYPE DEPENDENT -n DEPENDENT_NAMESPACE --type=json -p ' +
  `'[{"op":"test","path":"/metadata/ownerReferences/INDEX/uid","value":"OWNER_UID"},` +
  `{"op":"replace","path":"/metadata/ownerReferences/INDEX/blockOwnerDeletion","value":false}]'`;

export const findDependents: GuideStep = {
  text: "Check that the owner has the foregroundDeletion finalizer. Find the dependents whose reference has the owner's uid and blockOwnerDeletion.",
  commands: [showObject, listDependents],
};

export const webhooksCommand = invoke(
  'kubectl',
  'get',
  'validatingwebhookconfigurations,mutatingwebhookconfigurations',
  '-o',
  ['custom-columns=', 'KIND:.kind,NAME:.metadata.name,HOOKS:.webhooks[*].name'],
);
export const listWebhooks = shellText(webhooksCommand, NO_ROUTE);

export const showBackend = [
  'kubectl get service SERVICE -n SERVICE_NAMESPACE',
  'kubectl get endpointslices -n SERVICE_NAMESPACE -l kubernetes.io/service-name=SERVICE',
];

export const showNode = 'kubectl get node NODE -o wide';
export const forceDeletePod = 'kubectl delete pod POD -n NAMESPACE --grace-period=0 --force';
