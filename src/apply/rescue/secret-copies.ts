import type { Action } from '../../actions/action.ts';
import type { Target } from '../../actions/definition.ts';
import { COPY_OF } from '../../actions/kinds/copy.ts';
import { digest } from '../../model/digest.ts';
import { at, type Json, mapAt, recordAt } from '../../model/json.ts';
import type { WriteResult } from '../../plan/ledger.ts';
import { failedOrUncertain } from '../../plan/ledger.ts';
import type { Step } from '../../plan/step.ts';
import { MARKER_PREFIX } from '../../snapshot/marker.ts';
import { Types } from '../../snapshot/types.ts';
import { inBatches } from '../batch.ts';
import { type Pass, perform } from '../executor.ts';
import type { Channel } from '../guarded-write.ts';
import { restorable } from '../restorable.ts';
import { TemporaryChangeTracker } from '../temporary-change-tracker.ts';
import type { Capture } from './capture.ts';

/** This annotation contains a second copy of the data, and `kubectl apply` rewrites it. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const MAPS = ['labels', 'annotations'];

/** Returns the labels and annotations that may contain a secret. They are kept in the copy's data, never in a file. */
function withheldOf(
  target: Target,
  original: unknown,
): { map: string; key: string; dataKey: string; text: string }[] {
  const { metadata } = restorable(target, original);
  return MAPS.flatMap((map) =>
    Object.entries(mapAt(original, 'metadata', map) ?? {})
      .filter(
        ([key]) =>
          !(key in recordAt(metadata, map)) && key !== LAST_APPLIED && !key.startsWith(MARKER_PREFIX),
      )
      .map(([key, text]) => ({ map, key, text, dataKey: `stuckctl-${map}-${digest(key)}` })),
  );
}

/** Quotes a value for YAML. JSON is valid YAML once these characters are escaped. */
const quoted = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/**
 * Returns a copy with only the original's name and data. If the copy had the original's type, labels or annotations,
 * Helm, a GitOps tool or a replicator would treat it as one of its own objects.
 */
function copyOf(target: Target, original: unknown): Json {
  const { type, kind, namespace, name, uid } = target;
  const manifest = { apiVersion: 'v1', kind, metadata: { namespace, name, annotations: { [COPY_OF]: uid } } };
  if (type !== Types.secret) return manifest;
  const withheld = withheldOf(target, original).map(({ dataKey, text }) => [
    dataKey,
    Buffer.from(text).toString('base64'),
  ]);
  return {
    ...manifest,
    immutable: true,
    data: { ...recordAt(original, 'data'), ...Object.fromEntries(withheld) },
  };
}

/**
 * Returns the part of the go-template that prints one original Secret as YAML. Only values are read from the cluster,
 * so a user who can write to the holding namespace cannot make the restore create any other object.
 */
export function templateFor(target: Target, original: unknown): string {
  const metadata = recordAt(restorable(target, original), 'metadata');
  const withheld = withheldOf(target, original);
  const fields = (record: Json): string =>
    Object.entries(record)
      .flatMap(([key, value]) => (value === undefined ? [] : `${quoted(key)}: ${quoted(value)}, `))
      .join('');
  // Use a string literal, so that no text from the Secret is run as a template action.
  const literal = (text: string): string => `{{${quoted(text)}}}`;
  const head = {
    apiVersion: 'v1',
    kind: 'Secret',
    type: at(original, 'type'),
    immutable: at(original, 'immutable'),
  };
  return [
    `{{range .items}}{{if eq .metadata.name ${quoted(target.name)}}}`,
    literal(
      `---\n{${fields(head)}metadata: {${fields({ ...metadata, labels: undefined, annotations: undefined })}`,
    ),
    ...MAPS.flatMap((map) => [
      literal(`${map}: {${fields(recordAt(metadata, map))}`),
      ...withheld
        .filter((each) => each.map === map)
        .map(
          ({ key, dataKey }) =>
            `{{with index .data "${dataKey}"}}${quoted(key)}: {{base64decode . | printf "%q"}}, {{end}}`,
        ),
      literal('}, '),
    ]),
    literal('}, data: {'),
    `{{range $key, $value := .data}}{{if not (eq $key ""${withheld.map(({ dataKey }) => ` "${dataKey}"`).join('')})}}`,
    '"{{$key}}": "{{$value}}", {{end}}{{end}}',
    literal('}}\n'),
    '{{end}}{{end}}',
  ].join('');
}

/** Creates the holding namespace, then the copies. A dry run checks the copies only if the namespace exists. */
export async function copySecrets(
  channel: Channel,
  pass: Pass,
  step: Step,
  { bodies }: Capture,
  onResult: (action: Action, result: WriteResult) => void,
): Promise<void> {
  const tracker = new TemporaryChangeTracker(channel);
  const create = async (action: Action): Promise<WriteResult> => {
    if (action.do !== 'copy') return { status: 'skipped' };
    const saved = bodies.get(action.target.uid);
    return perform(tracker, pass, step, action, {
      saved,
      manifest: copyOf(action.target, saved),
      references: {},
    });
  };
  const [createNamespace, ...copies] = step.actions;
  if (!createNamespace) return;
  const result = await create(createNamespace);
  onResult(createNamespace, result);
  if (!failedOrUncertain(result) && result.status !== 'accepted') await inBatches(copies, create, onResult);
}
