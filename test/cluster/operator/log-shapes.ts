import { groupOf, objectPath } from '../api/ref.ts';

const quote = JSON.stringify;
const keyOf = ({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join('/');
const plainTime = (time) => time.toISOString().slice(0, 23).replace('T', ' ');
const secondsTime = (time) => time.toISOString().replace(/\.\d+/, '');

function klogHeader({ time, error }) {
  const [, month, day, clock] = plainTime(time).split(/[- ]/);
  return `${error ? 'E' : 'I'}${month}${day} ${clock}000       1 controller.go:214]`;
}

function zapFields({ object, error }) {
  const { name, namespace } = object?.metadata ?? {};
  const controller = object && {
    controller: object.kind.toLowerCase(),
    controllerGroup: groupOf(object),
    controllerKind: object.kind,
    [object.kind]: { name, namespace },
  };
  return { ...controller, namespace, name, error };
}

/** How each operator framework prints `{ time, message, object?, error? }`. */
export const logShapes = {
  'zap-json': (entry) =>
    quote({
      level: entry.error ? 'error' : 'info',
      ts: secondsTime(entry.time),
      msg: entry.message,
      ...zapFields(entry),
    }),

  'zap-console': (entry) => {
    const fields = Object.entries(zapFields(entry)).filter(([, value]) => value !== undefined);
    const context = `{${fields.map(([name, value]) => `"${name}": ${quote(value)}`).join(', ')}}`;
    return [secondsTime(entry.time), entry.error ? 'ERROR' : 'INFO', entry.message, context].join('\t');
  },

  klog: ({ object, message, error, time }) => {
    const header = klogHeader({ time, error });
    if (error) return `${header} ${object ? `sync of "${keyOf(object)}" failed` : message}: ${error}`;
    return `${header} ${object ? `${keyOf(object)}: ` : ''}${message}`;
  },

  'klog-keyed': ({ object, message, error, time }) =>
    [
      klogHeader({ time, error }),
      quote(message),
      error && `err=${quote(error)}`,
      object && `${object.kind.toLowerCase()}="${keyOf(object)}"`,
    ]
      .filter(Boolean)
      .join(' '),

  /** controller-runtime through klog, which prints an error of several lines as a block. */
  'klog-runtime': ({ object, message, error, time, reconciler }) =>
    [
      klogHeader({ time, error }),
      quote(message),
      error &&
        `err=${error.includes('\n') ? `<\n${error.trimEnd().replace(/^/gm, '\t')}\n >` : quote(error)}`,
      object &&
        `controller="${reconciler ?? object.kind.toLowerCase()}" controllerKind="${object.kind}" ${object.kind}="${keyOf(object)}"`,
    ]
      .filter(Boolean)
      .join(' '),

  logrus: ({ object, message, error, time }) =>
    [
      `time="${secondsTime(time)}" level=${error ? 'error' : 'info'} msg=${quote(message)}`,
      error && `error=${quote(error)}`,
      object && `${object.kind.toLowerCase()}=${keyOf(object)}`,
    ]
      .filter(Boolean)
      .join(' '),

  kopf: ({ object, message, error, time }) => {
    const head = `[${plainTime(time).replace('.', ',')}] kopf.objects         [${error ? 'ERROR   ' : 'INFO    '}]`;
    const text = error ? `Handler 'delete_fn' failed temporarily: ('${error}', {'kind': 'Status'})` : message;
    return `${head} ${object ? `[${keyOf(object)}] ` : ''}${text}`;
  },

  ansible: (entry) => {
    const { object, error } = entry;
    if (!object || !error) return logShapes['zap-json'](entry);
    const { name, namespace } = object.metadata;
    const body = quote({ kind: 'Status', message: error }).replaceAll('\\', '\\\\');
    return [
      '--------------------------- Ansible Task StdOut -------------------------------',
      `fatal: [localhost]: FAILED! => {"changed": false, "msg": ${quote(`Failed to delete object: b'${body}'`)}}`,
      '-------------------------------------------------------------------------------',
      quote({
        level: 'error',
        ts: entry.time / 1000,
        msg: 'Reconciler error',
        name,
        namespace,
        error: 'event runner on failed',
      }),
    ].join('\n');
  },

  java: ({ object, message, error }) => {
    if (!object) return error ? `[ERROR] ${message}: ${error}` : `[INFO] ${message}`;
    if (!error) return `[INFO][${keyOf(object)}] ${message}`;
    const { name, namespace, resourceVersion } = object.metadata;
    const scope = `ExecutionScope{ resource id: ResourceID{name='${name}', namespace='${namespace}'}, version: ${resourceVersion}}`;
    return [
      `[ERROR][${keyOf(object)}] Error during event processing ${scope} failed.`,
      `io.fabric8.kubernetes.client.KubernetesClientException: Failure executing: PUT at: https://127.96.0.1${objectPath(object)}. Message: ${error}.`,
      '\tat io.javaoperatorsdk.operator.processing.event.ReconciliationDispatcher.handleCleanup(ReconciliationDispatcher.java:301)',
    ].join('\n');
  },

  rook: ({ object, message, error, time }) => {
    const head = `${plainTime(time)}000 ${error ? 'E' : 'I'} | ${object ? `${object.kind.toLowerCase()}-controller` : 'operator'}:`;
    if (error) return `${head} ${object ? `failed to reconcile "${keyOf(object)}"` : message}. ${error}`;
    return `${head} ${message}${object ? ` "${keyOf(object)}"` : ''}`;
  },
};
