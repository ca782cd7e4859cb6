import { at, type Json, numberAt, textAt } from '../model/json.ts';
import type { LogLine } from '../snapshot/schema/snapshot.ts';

// Each logging library has its own way to say which object a line is about.

type Subject = LogLine['subject'];

/** Keys that come in pairs: controller-runtime, operator-sdk, cert-manager and Argo CD. */
const KEY_PAIRS = [
  ['name', 'namespace'],
  ['Request.Name', 'Request.Namespace'],
  ['resource_name', 'resource_namespace'],
  ['application', 'app-namespace'],
] as const;
const KIND_KEYS = ['controllerKind', 'reconciler kind', 'resource_kind', 'knative.dev/kind'];
const LOGGER_KEY = /^(?:caller|logger|level|controller\w*|reconcileID|msg|message|err|error)$/;
const KEYED_NAME = /^(?:([a-z0-9-]{0,63})\/)?([a-z0-9][a-z0-9.:-]{0,252})$/;

export function subjectInFields(fields: Json): Subject {
  const kind =
    KIND_KEYS.map((key) => textAt(fields, key)?.split('.').at(-1)).find(Boolean) ??
    textAt(fields, 'object', 'kind');
  const controller = /^[\w./-]{1,120}$/.exec(textAt(fields, 'controller') ?? '')?.[0];
  const under = (key: string | undefined, bare = false): Subject => {
    const [, namespace, name] = KEYED_NAME.exec(valueIn(at(fields, key ?? ''))) ?? [];
    return name && (bare || namespace !== undefined)
      ? { kind, namespace: namespace || undefined, name, controller }
      : undefined;
  };
  // controller-runtime logs the object under its kind. A reconciler may add a `name` of its own, for something else.
  const own = under(kind, true);
  if (own) return own;
  // In pino and bunyan, whose levels are numbers, `name` is the logger's.
  const top = numberAt(fields, 'level') === undefined || 'namespace' in fields ? fields : undefined;
  for (const container of [top, at(fields, 'object'), at(fields, 'request')]) {
    for (const [nameKey, namespaceKey] of KEY_PAIRS) {
      const name = textAt(container, nameKey);
      if (name && !name.includes('/'))
        return { kind, namespace: textAt(container, namespaceKey), name, controller };
    }
  }
  // Use a generic key as the subject only if no other field could be the subject.
  const keys =
    keyedObjectsIn(fields, false).length > 1 ? [] : ['key', 'object', 'resource', 'request', 'name'];
  return (
    ['knative.dev/key', controller, ...keys].map((key) => under(key)).find(Boolean) ??
    kubeRsReference(textAt(fields, 'span', 'object.ref'))
  );
}

export function isNameField(key: string, value: string): boolean {
  return /^[\w.-]{1,40}$/.test(key) && !LOGGER_KEY.test(key) && KEYED_NAME.test(value);
}

/** Returns a field's text. An object reference becomes `namespace/name`, as klog prints it. */
export function valueIn(value: unknown): string {
  return textAt(value) ?? [textAt(value, 'namespace'), textAt(value, 'name')].filter(Boolean).join('/');
}

/** Returns fields with custom keys, such as `"widget": "shop/w1"`. With `bare`, also `widget=w1`. */
export function keyedObjectsIn(fields: Json, bare: boolean): string[] {
  const pairs = Object.entries(fields)
    .filter(([key, value]) => isNameField(key, valueIn(value)))
    .map(([key, value]) => `${key}=${valueIn(value)}`);
  const qualified = pairs.filter((pair) => /=.+\//.test(pair));
  return [...qualified, ...pairs.filter((pair) => bare && /=[a-z][^/]*$/.test(pair))].slice(0, bare ? 4 : 2);
}

export function subjectInText(text: string): Subject {
  const java = /ResourceID\{name='([^']{1,253})', namespace='([^']{0,63})'/.exec(text);
  if (java?.[1]) return { name: java[1], namespace: java[2] === 'null' ? undefined : java[2] };
  const kopf = /^\[([a-z0-9-]{1,63})\/([a-z0-9.-]{1,253})\]/.exec(text);
  if (kopf?.[2]) return { namespace: kopf[1], name: kopf[2] };
  if (!text.includes('=')) return undefined;
  // Skip the error text, which may contain key=value pairs of its own.
  const outer = text.replace(/\b(?:err|error)="(?:[^"\\]|\\.)*"/g, '');
  const field = (key: string): string | undefined =>
    new RegExp(`(?:^|[ {])${key}="?([\\w./-]{1,400})`).exec(outer)?.[1];
  for (const [nameKey, namespaceKey] of KEY_PAIRS) {
    const name = text.includes(`${nameKey}=`) ? field(nameKey) : undefined;
    if (name && !name.includes('/'))
      return { kind: field('(?:controllerKind|resource_kind)'), namespace: field(namespaceKey), name };
  }
  return text.includes('object.ref=') ? kubeRsReference(field('object\\.ref')) : undefined;
}

/** Parses kube-rs's `Kind.version.group/name.namespace`. */
function kubeRsReference(text = ''): Subject {
  const [, kind, name, namespace] = /^(\w+)\.[\w.-]*\/([a-z0-9.-]+?)(?:\.([a-z0-9-]+))?$/.exec(text) ?? [];
  return name ? { kind, namespace, name } : undefined;
}
