import type { Fix } from './article.ts';

export const showObject = 'kubectl get TYPE NAME -n NAMESPACE -o yaml --show-managed-fields';
export const showEvents = 'kubectl get events -n NAMESPACE --field-selector involvedObject.name=NAME';
export const showLogs =
  'kubectl logs deployment/CONTROLLER -n CONTROLLER_NAMESPACE --all-containers --tail=500';
export const restartController = 'kubectl rollout restart deployment/CONTROLLER -n CONTROLLER_NAMESPACE';

/** The `test` keeps the patch from removing another finalizer when the list has changed. */
export const removeFinalizer =
  'kubectl patch TYPE NAME -n NAMESPACE --type=json -p ' +
  `'[{"op":"test","path":"/metadata/finalizers/INDEX","value":"FINALIZER"},` +
  `{"op":"remove","path":"/metadata/finalizers/INDEX"}]'`;

export const dryRunRemoval = `${removeFinalizer} --dry-run=server -o yaml`;
export const dryRunDelete = 'kubectl delete TYPE NAME -n NAMESPACE --dry-run=server';

export const forceFinalizer: Fix = {
  risk: 'skip-cleanup',
  text: 'Do the cleanup by hand, then overrule the diagnosis for this one finalizer. One that guards data needs `--max-risk data-loss`.',
  commands: ['stuckctl unblock TYPE/NAME -n NAMESPACE --force-finalizer FINALIZER --max-risk skip-cleanup'],
};
