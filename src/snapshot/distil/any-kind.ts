import { at, isRecord, type Json, listAt, nonEmpty, numberAt, textAt } from '../../model/json.ts';
import type { Body, Condition, Reference } from '../schema/body.ts';
import { groupOf } from '../types.ts';

const MAX_DEPTH = 6;
const MAX_KEPT = 200;
const NAME = /^[a-z0-9]([a-z0-9.:-]{0,251}[a-z0-9])?$/;
export const REFERENCE_KEY = /^(.+?)(Ref|Reference|Name)s?$/;
/** A key whose value may be a credential. Keys that name a Secret, such as `tokenSecretRef`, do not match. */
export const CREDENTIAL_KEY = /^(?!.*secret(ref|reference|name)s?$).*(user|login|pass|token|credential|key)/i;
const POLICY_KEY = /(polic(y|ies)|class(name)?|protection|actuationMode|managementState)$/i;
const WORDS = /^[\w.,*/-]{0,100}$/;
const MESSAGE_PATH =
  /(^status\.reason|message|errors?|(error|failure|operation)s?\.?(description|reason|details?))$/i;
/** A state field next to a message shows whether the message is an error. A time field shows when it was written. */
const STATE_KEY = /^(phase|state|status|result|type)$/;
const TIME_KEY = /(time|timestamp|At)$/i;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]{8,18}(Z|[+-][\d:]{5})$/;
/** Keys of embedded manifests and user data. They may contain passwords, and name nothing that blocks a deletion. */
export const OPAQUE_KEY = /^(conditions|env|data|stringData|values|template|parameters|config)$/;

/**
 * Extracts the facts that any kind may have. `siblingKinds` are the words for the other kinds in its API group, which
 * make a field such as `spec.cluster` a reference. Other plain fields are dropped, because they may contain anything.
 */
export function distilAnyKind(raw: unknown, siblingKinds?: ReadonlySet<string>): Body {
  const references: Reference[] = [];
  const messages: NonNullable<Body['messages']> = [];
  const switches: NonNullable<Body['switches']> = {};

  const visit = (
    value: unknown,
    path: string,
    key: string,
    depth: number,
    parent?: Json,
    time?: string,
  ): void => {
    const inSpec = path.startsWith('spec');
    if (
      inSpec &&
      depth === 1 &&
      siblingKinds?.has(key.toLowerCase()) &&
      !CREDENTIAL_KEY.test(key) &&
      !/secret/i.test(key)
    ) {
      const name = textAt(value) ?? (textAt(value, 'kind') ? undefined : textAt(value, 'name'));
      if (name && NAME.test(name))
        references.push({
          path: isRecord(value) ? `${path}.name` : path,
          kind: key,
          typed: false,
          namespace: textAt(value, 'namespace'),
          name,
        });
    }
    if (Array.isArray(value)) {
      if (inSpec && POLICY_KEY.test(key) && value.every((item) => typeof item === 'string')) {
        visit(value.join(','), path, key, depth);
      } else if (depth < MAX_DEPTH)
        for (const item of value.slice(0, MAX_KEPT)) visit(item, path, key, depth + 1, parent, time);
    } else if (isRecord(value)) {
      const reference = referenceIn(value, path, key);
      if (reference) references.push(reference);
      if (depth >= MAX_DEPTH) return;
      // Ignore times directly under `status`: they describe other things, such as when the work started.
      const nearest = (!inSpec && depth > 0 && timeIn(value)) || time;
      for (const [child, item] of Object.entries(value)) {
        if (!OPAQUE_KEY.test(child)) visit(item, `${path}.${child}`, child, depth + 1, value, nearest);
      }
    } else if (typeof value === 'boolean') {
      if ((inSpec && depth <= 3) || path === 'status.readyToUse') switches[path] = value;
    } else if (typeof value === 'string') {
      if (inSpec && POLICY_KEY.test(key) && WORDS.test(value)) switches[path] = value;
      if (!inSpec && MESSAGE_PATH.test(path) && value !== '')
        messages.push({ path, text: value, time, failed: hasFailed(parent) || undefined });
      const reference = bareReferenceIn(value, path, key, parent);
      if (reference) references.push(reference);
    }
  };
  visit(at(raw, 'spec'), 'spec', 'spec', 0);
  visit(at(raw, 'status'), 'status', 'status', 0);
  // A kind that only links two objects may have top-level references and no spec.
  for (const key of isRecord(raw) ? Object.keys(raw) : [])
    if (key.endsWith('Ref')) visit(at(raw, key), key, key, 1);

  return {
    conditions: conditionsOf(raw),
    messages: nonEmpty(messages.slice(0, 10)),
    references: nonEmpty(references.slice(0, MAX_KEPT)),
    switches: Object.keys(switches).length > 0 ? switches : undefined,
  };
}

function textsUnder(parent: Json | undefined, keys: RegExp): string[] {
  return Object.entries(parent ?? {}).flatMap(([key, value]) =>
    typeof value === 'string' && keys.test(key) ? value : [],
  );
}

function timeIn(parent: Json): string | undefined {
  return textsUnder(parent, TIME_KEY)
    .filter((value) => TIME.test(value))
    .sort()
    .at(-1);
}

function hasFailed(parent: Json | undefined): boolean {
  return textsUnder(parent, STATE_KEY).some((value) => /fail|error/i.test(value));
}

/** Parses a bare name, as in `poolRef: blue` or `secretName: db`. A sibling key may give its namespace or kind. */
function bareReferenceIn(
  value: string,
  path: string,
  key: string,
  parent: Json | undefined,
): Reference | undefined {
  const stem = REFERENCE_KEY.exec(key)?.[1];
  const [, given, name = ''] = /^(?:([a-z0-9-]{1,63})\/)?(.*)$/.exec(value) ?? [];
  if (!stem || !NAME.test(name) || CREDENTIAL_KEY.test(key) || (given && !/Ref/.test(key))) return undefined;
  const kind = textAt(parent, `${stem}Kind`);
  const namespace =
    given ?? textAt(parent, `${stem}Namespace`) ?? (parent?.name ? undefined : textAt(parent, 'namespace'));
  return { path, kind: kind ?? stem, typed: kind !== undefined, namespace, name };
}

function referenceIn(value: Json, path: string, key: string): Reference | undefined {
  const name = textAt(value, 'name') ?? (/Refs?$/.test(key) ? textAt(value, 'from', 'name') : undefined);
  const stated = textAt(value, 'kind') ?? textAt(value, 'resource');
  const kind = stated ?? REFERENCE_KEY.exec(key)?.[1];
  if (!name || !kind || !NAME.test(name)) return undefined;
  const apiVersion = textAt(value, 'apiVersion');
  const group = apiVersion ? groupOf(apiVersion) : (textAt(value, 'apiGroup') ?? textAt(value, 'group'));
  return {
    path,
    kind,
    typed: stated !== undefined,
    group,
    namespace: textAt(value, 'namespace') ?? textAt(value, 'from', 'namespace'),
    name,
  };
}

export function conditionsOf(raw: unknown): Condition[] | undefined {
  // The generation is only useful for terminating objects.
  const generation = at(raw, 'metadata', 'deletionTimestamp')
    ? numberAt(raw, 'metadata', 'generation')
    : undefined;
  return nonEmpty(
    listAt(raw, 'status', 'conditions').map((condition) => {
      const times = ['lastTransitionTime', 'lastUpdateTime', 'lastHeartbeatTime'].flatMap(
        (key) => textAt(condition, key) ?? [],
      );
      const type = textAt(condition, 'type') ?? '';
      return {
        type,
        // Argo CD's conditions have no status. They are true whenever they are present.
        status: textAt(condition, 'status') ?? (at(condition, 'status') === false ? 'False' : 'True'),
        reason: textAt(condition, 'reason'),
        message: textAt(condition, 'message'),
        time: times.sort().at(-1),
        current:
          (generation !== undefined && numberAt(condition, 'observedGeneration') === generation) || undefined,
      };
    }),
  );
}
