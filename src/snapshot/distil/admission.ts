import { at, isRecord, listAt, mapAt, nonEmpty, textAt, textsAt } from '../../model/json.ts';
import type { AdmissionMatch, Body, Named, Selector } from '../schema/body.ts';

export function distilWebhooks(raw: unknown): Body {
  return {
    webhooks: listAt(raw, 'webhooks').map((webhook) => ({
      name: textAt(webhook, 'name') ?? '',
      failsClosed: textAt(webhook, 'failurePolicy') !== 'Ignore',
      service: namedAt(webhook, 'clientConfig', 'service'),
      match: matchOf(webhook, 'rules', listAt(webhook, 'matchConditions').length > 0),
    })),
  };
}

export function distilPolicy(raw: unknown): Body {
  // A policy always counts as conditional, because its CEL expressions are not stored.
  return { policy: { match: matchOf(at(raw, 'spec', 'matchConstraints'), 'resourceRules', true) } };
}

export function distilPolicyBinding(raw: unknown): Body {
  return {
    policyBinding: {
      policy: textAt(raw, 'spec', 'policyName') ?? '',
      denies: textsAt(raw, 'spec', 'validationActions').includes('Deny'),
      match: matchOf(at(raw, 'spec', 'matchResources'), 'resourceRules', true),
    },
  };
}

function matchOf(raw: unknown, rulesKey: string, conditional: boolean): AdmissionMatch {
  return {
    rules: listAt(raw, rulesKey).map((rule) => ({
      operations: textsAt(rule, 'operations'),
      groups: textsAt(rule, 'apiGroups'),
      resources: textsAt(rule, 'resources'),
      scope: textAt(rule, 'scope'),
      versions: textAt(raw, 'matchPolicy') === 'Exact' ? textsAt(rule, 'apiVersions') : undefined,
    })),
    namespaceSelector: selectorOf(at(raw, 'namespaceSelector')),
    objectSelector: selectorOf(at(raw, 'objectSelector')),
    conditional,
  };
}

export function selectorOf(raw: unknown): Selector | undefined {
  if (!isRecord(raw)) return undefined;
  return {
    matchLabels: mapAt(raw, 'matchLabels'),
    matchExpressions: nonEmpty(
      listAt(raw, 'matchExpressions').map((expression) => ({
        key: textAt(expression, 'key') ?? '',
        operator: textAt(expression, 'operator') ?? '',
        values: textsAt(expression, 'values'),
      })),
    ),
  };
}

export function namedAt(raw: unknown, ...path: string[]): Named | undefined {
  const name = textAt(raw, ...path, 'name');
  return name ? { namespace: textAt(raw, ...path, 'namespace') ?? '', name } : undefined;
}
