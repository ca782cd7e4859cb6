import { at, isRecord, listAt, nonEmpty, textAt, textsAt } from '../../model/json.ts';
import type { Body } from '../schema/body.ts';
import { namedAt } from './admission.ts';

/** Switches are near the top of a spec, and a full schema can be megabytes. */
const MAX_DEPTH = 2;
const MAX_FIELDS = 60;
const IMMUTABLE_RULE = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

export function distilCrd(raw: unknown): Body {
  const versions = (flag: string): string[] =>
    listAt(raw, 'spec', 'versions').flatMap((version) =>
      at(version, flag) ? (textAt(version, 'name') ?? []) : [],
    );
  const conversion = at(raw, 'spec', 'conversion');
  return {
    crd: {
      served: versions('served'),
      storage: versions('storage')[0] ?? '',
      stored: textsAt(raw, 'status', 'storedVersions'),
      conversion:
        textAt(conversion, 'strategy') === 'Webhook'
          ? { service: namedAt(conversion, 'webhook', 'clientConfig', 'service') }
          : undefined,
      ...schemaOutline(raw),
    },
  };
}

/** Returns enough of the schema to tell whether a switch can be set. */
function schemaOutline(raw: unknown): { fields?: Record<string, string[]>; immutable?: string[] } {
  const served = listAt(raw, 'spec', 'versions').filter((version) => at(version, 'served'));
  const root = at(served.find((version) => at(version, 'storage')) ?? served[0], 'schema', 'openAPIV3Schema');
  if (!isRecord(root)) return {};
  const fields: Record<string, string[]> = {};
  const immutable: string[] = [];
  const visit = (schema: unknown, path: string, depth: number): void => {
    const rules = listAt(schema, 'x-kubernetes-validations');
    if (rules.some((rule) => IMMUTABLE_RULE.test(textAt(rule, 'rule') ?? ''))) immutable.push(path);
    const properties = at(schema, 'properties');
    if (depth >= MAX_DEPTH || !isRecord(properties)) return;
    const names = Object.keys(properties);
    const open = at(schema, 'x-kubernetes-preserve-unknown-fields');
    if (!open && (depth === 0 || names.length <= MAX_FIELDS)) fields[path] = names;
    for (const name of names) visit(properties[name], `${path}.${name}`, depth + 1);
  };
  const spec = at(root, 'properties', 'spec');
  if (spec) visit(spec, 'spec', 0);
  else if (!root['x-kubernetes-preserve-unknown-fields']) fields.spec = [];
  return { fields, immutable: nonEmpty(immutable) };
}
