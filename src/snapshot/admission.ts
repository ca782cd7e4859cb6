import type { AdmissionMatch, Webhook } from './schema/body.ts';
import type { KubeObject } from './schema/object.ts';
import { selects } from './selector.ts';
import { splitTypeKey, Types } from './types.ts';
import type { View } from './view.ts';

export interface Request {
  object: KubeObject;
  operation: 'CREATE' | 'UPDATE' | 'DELETE';
  subresource?: string;
  /** The API version of the request, if known. */
  version?: string;
}

export interface ConfiguredWebhook {
  configuration: KubeObject;
  webhook: Webhook;
  index: number;
}

export function allWebhooks(view: View): ConfiguredWebhook[] {
  return view.memo('webhooks', () =>
    [Types.mutatingWebhooks, Types.validatingWebhooks]
      .flatMap((type) => view.bodies(type).items)
      .flatMap((configuration) =>
        (configuration.body?.webhooks ?? []).map((webhook, index) => ({ configuration, webhook, index })),
      ),
  );
}

export function webhooksFor(view: View, request: Request): ConfiguredWebhook[] {
  // Webhooks are never called for their own configurations, so that a dead one can be removed.
  if (request.object.type.endsWith('.admissionregistration.k8s.io')) return [];
  return allWebhooks(view).filter(
    ({ webhook }) =>
      coversType(webhook.match, { ...request, version: view.type(request.object.type)?.version }) &&
      coversObject(view, webhook.match, request.object),
  );
}

/** Returns the denying policies that would evaluate the request. Only the server knows what they would decide. */
export function policiesFor(view: View, request: Request): { policy: KubeObject; binding: KubeObject }[] {
  const bindings = view.memo('policy bindings', () => {
    view.bodies(Types.policy);
    return view.bodies(Types.policyBinding).items;
  });
  return bindings.flatMap((binding) => {
    const bound = binding.body?.policyBinding;
    const policy = view.objects.get({ type: Types.policy, name: bound?.policy ?? '' });
    const match = policy?.body?.policy?.match;
    if (!bound?.denies || !policy || !match || !coversType(match, request)) return [];
    const narrowed = bound.match.rules.length > 0 && !coversType(bound.match, request);
    return !narrowed && [match, bound.match].every((each) => coversObject(view, each, request.object))
      ? { policy, binding }
      : [];
  });
}

/** Mirrors the rules matcher of the API server's admission plugins. */
export function coversType(
  { rules }: AdmissionMatch,
  { object, operation, subresource = '', version }: Request,
): boolean {
  const { group, resource } = splitTypeKey(object.type);
  const has = (items: string[], value: string): boolean => items.includes('*') || items.includes(value);
  return rules.some(
    (rule) =>
      has(rule.operations, operation) &&
      has(rule.groups, group) &&
      (!version || has(rule.versions ?? ['*'], version)) &&
      has([rule.scope ?? '*'], object.namespace ? 'Namespaced' : 'Cluster') &&
      rule.resources.some((pattern) => {
        const [base = '', sub = ''] = pattern.split('/');
        return has([base], resource) && has([sub], subresource);
      }),
  );
}

export function coversObject(
  view: View,
  { namespaceSelector, objectSelector }: AdmissionMatch,
  object: KubeObject,
): boolean {
  if (!selects(objectSelector, object.labels)) return false;
  const name = object.type === Types.namespace ? object.name : object.namespace;
  if (!name) return true;
  return selects(namespaceSelector, {
    'kubernetes.io/metadata.name': name,
    ...view.objects.get({ type: Types.namespace, name })?.labels,
  });
}
