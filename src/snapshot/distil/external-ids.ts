import { at, isRecord, nonEmpty } from '../../model/json.ts';
import { mask, maskIdentifier } from '../mask.ts';
import type { ExternalId } from '../schema/body.ts';
import { isSecretKey, wordsOf } from '../secrets/keys.ts';
import { OPAQUE_KEY } from './any-kind.ts';

const MAX_DEPTH = 8;
const MAX_KEPT = 20;
const ONE_WORD = /^[\w/[][\w.:/@#=+,~*%[\]-]{0,499}$/;

/** Forms that name something at a provider, whatever their field is called. */
const SHAPES = [
  /^arn:[\w-]+:[\w-]+:/,
  /^\/subscriptions\/[\w-]+\//i,
  /^((https:)?\/\/[\w.-]+\.googleapis\.com\/([\w-]+\/){0,2})?projects\/[\w.:-]+\/\w+\//,
  /^(ocid1\.|crn:v1:|(s3a?|gs|abfss?|wasbs?|oss):\/\/)/,
  /^[a-z]{1,12}-(0[0-9a-f]{16}|[0-9a-f]{8})$/,
];
/** The last words of a field that says what a thing is called elsewhere. */
const NAMING =
  /(^| )(ids?|arns?|ocid|identifier|handle|self link|bucket|disk uri|(bucket|external|database|db|disk|pd|queue|topic|share|instance) name)$/;
/** In a status these say where the thing that was made can be reached. In a spec, only what it talks to. */
const LOCATING = /(^| )(url|uri|endpoint|host ?name|host|fqdn|dns name|domain name|ips?|address(es)?)$/;
/** A login is half of a credential, and the URL of a hook is a whole one. */
const PERSONAL = /user|login|client|session|hook/i;
/** These name other objects, and earlier states. */
const ELSEWHERE = /(Ref|Reference|Selector)s?$|^history$/;

/** What a spec and a status say of things outside the cluster, the surest first. */
export function externalIdsIn(raw: unknown): ExternalId[] | undefined {
  const shaped: ExternalId[] = [];
  const named: ExternalId[] = [];
  const visit = (value: unknown, keys: string[], depth: number): void => {
    if (depth > MAX_DEPTH) return;
    if (Array.isArray(value)) for (const item of value.slice(0, MAX_KEPT)) visit(item, keys, depth + 1);
    else if (isRecord(value)) {
      for (const [key, item] of Object.entries(value))
        if (!OPAQUE_KEY.test(key) && !ELSEWHERE.test(key)) visit(item, [...keys, key], depth + 1);
    } else if (
      typeof value === 'string' ||
      ((typeof value === 'number' || typeof value === 'bigint') && value > 0)
    ) {
      const text = withoutLogin(String(value));
      if (!ONE_WORD.test(text)) return;
      const [hasShape, hasRole] = [SHAPES.some((shape) => shape.test(text)), namesSomething(keys)];
      if (!hasShape && !hasRole) return;
      // `secretArn` holds an address and `secretId` may hold the secret, so there it takes both signs.
      if (!(hasShape && hasRole) && keys.some((key) => isSecretKey(key) || PERSONAL.test(key))) return;
      (hasShape ? shaped : named).push({ path: mask(keys.join('.')), value: maskIdentifier(text) });
    }
  };
  for (const part of ['status', 'spec']) visit(at(raw, part), [part], 0);
  const distinct = new Map<string, ExternalId>();
  for (const id of [...shaped, ...named]) if (!distinct.has(id.value)) distinct.set(id.value, id);
  return nonEmpty([...distinct.values()].slice(0, MAX_KEPT));
}

function namesSomething(keys: string[]): boolean {
  const wordsAt = (index: number): string =>
    wordsOf((keys.at(index) ?? '').replace(/(ID|ARN|IP)s$/, '$1')).join(' ');
  // `bucket: {name: x}` says the same as `bucketName: x`.
  const field = wordsAt(-1) === 'name' ? `${wordsAt(-2)} name` : wordsAt(-1);
  return NAMING.test(field) || (keys[0] === 'status' && LOCATING.test(field));
}

/** Neither a URL's login nor its query helps to find the thing, and either may open it. */
function withoutLogin(text: string): string {
  return text.includes('://') ? text.replace(/:\/\/.*@/, '://').replace(/[?#;].*/, '') : text;
}
