import { at, isRecord, nonEmpty } from '../../model/json.ts';
import { externalOnly, hasProviderFormat, isCandidateField } from '../external-evidence.ts';
import { mask, maskIdentifier } from '../mask.ts';
import type { ExternalId } from '../schema/body.ts';
import { isSecretKey } from '../secrets/keys.ts';
import { OPAQUE_KEY } from './any-kind.ts';

const MAX_DEPTH = 8;
const MAX_KEPT = 20;
const ONE_WORD = /^[\w/[][\w.:/@#=+,~*%[\]-]{0,499}$/;

/** Keys that may contain a credential. A login is half of one, and a webhook URL is a whole one. */
const LOGIN_KEY = /user|login|client|session|hook/i;
/** Keys that describe other objects or earlier states. */
const SKIPPED_KEY = /(Ref|Reference|Selector)s?$|^history$/;

/** Returns the identifiers of external resources in an object's spec and status, the most certain first. */
export function externalIdsIn(type: string, raw: unknown): ExternalId[] | undefined {
  const shaped: ExternalId[] = [];
  const named: ExternalId[] = [];
  const visit = (value: unknown, keys: string[], depth: number): void => {
    if (depth > MAX_DEPTH) return;
    if (Array.isArray(value)) for (const item of value.slice(0, MAX_KEPT)) visit(item, keys, depth + 1);
    else if (isRecord(value)) {
      for (const [key, item] of Object.entries(value))
        if (!OPAQUE_KEY.test(key) && !SKIPPED_KEY.test(key)) visit(item, [...keys, key], depth + 1);
    } else if (
      typeof value === 'string' ||
      ((typeof value === 'number' || typeof value === 'bigint') && value > 0)
    ) {
      const text = withoutLogin(String(value));
      if (!ONE_WORD.test(text)) return;
      const [hasShape, hasRole] = [hasProviderFormat(text), isCandidateField(keys.join('.'))];
      if (!hasShape && !hasRole) return;
      // Under a secret-like key, require both signs: `secretArn` is an ARN, but `secretId` may be the secret.
      if (!(hasShape && hasRole) && keys.some((key) => isSecretKey(key) || LOGIN_KEY.test(key))) return;
      (hasShape ? shaped : named).push({ path: mask(keys.join('.')), value: maskIdentifier(text) });
    }
  };
  for (const part of ['status', 'spec']) visit(at(raw, part), [part], 0);
  const distinct = new Map<string, ExternalId>();
  for (const id of externalOnly(type, [...shaped, ...named]))
    if (!distinct.has(id.value)) distinct.set(id.value, id);
  return nonEmpty([...distinct.values()].slice(0, MAX_KEPT));
}

/** Removes a URL's login and query. They do not identify the resource, and may contain a credential. */
function withoutLogin(text: string): string {
  return text.includes('://') ? text.replace(/:\/\/.*@/, '://').replace(/[?#;].*/, '') : text;
}
