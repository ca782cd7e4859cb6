export const observedAt = '2025-01-02T10:00:00Z';

export const message =
  'widgets.example.io "w1" is forbidden: User "system:serviceaccount:ops:ctl" cannot patch resource "widgets" in API group "example.io" in the namespace "shop"';

export const denied = {
  user: 'system:serviceaccount:ops:ctl',
  verb: 'patch',
  group: 'example.io',
  resource: 'widgets',
  namespace: 'shop',
  name: 'w1',
};

const quote = JSON.stringify;
const stamp = '2025-01-02T03:04:05Z';
const klog = 'E0102 03:04:05.000006       1 sync.go:42]';
const zap = { controller: 'widget', namespace: 'shop', name: 'w1', error: message };
const pythonBytes = `b'${quote({ message, code: 403 }).replaceAll('\\', '\\\\')}'`;

/** One denial as each framework logs it. `subject` is true if the format has a field for the object. */
export const shapes = {
  'zap JSON': { subject: true, log: quote({ level: 'error', ts: stamp, msg: 'Reconciler error', ...zap }) },
  'zap JSON in epoch seconds': {
    subject: true,
    log: quote({ level: 'error', ts: 1735787045.25, msg: 'Reconciler error', ...zap }),
  },
  'zap console': { subject: true, log: `${stamp}\tERROR\tReconciler error\t${quote(zap)}` },
  Karpenter: {
    subject: true,
    log: quote({ level: 'ERROR', time: stamp, message: 'Reconciler error', ...zap }),
  },
  Knative: {
    subject: true,
    log: quote({
      level: 'error',
      ts: stamp,
      msg: 'Reconcile error',
      'knative.dev/key': 'shop/w1',
      error: message,
    }),
  },
  'klog plain': { log: `${klog} sync of "shop/w1" failed: ${message}` },
  'klog keyed': { log: `${klog} "Sync failed" err=${quote(message)} widget="shop/w1"` },
  logrus: { log: `time="${stamp}" level=error msg="cleanup failed" error=${quote(message)} widget=shop/w1` },
  kopf: {
    subject: true,
    log: `[2025-01-02 03:04:05,006] kopf.objects         [ERROR   ] [shop/w1] Handler 'drop' failed temporarily: ('${message}', {'kind': 'Status', 'code': 403})`,
  },
  'kopf JSON': {
    subject: true,
    log: quote({
      message: `Handler 'drop' failed temporarily: ${message}`,
      timestamp: '2025-01-02T03:04:05.006000+00:00',
      object: { apiVersion: 'example.io/v1', kind: 'Widget', name: 'w1', namespace: 'shop' },
      severity: 'error',
    }),
  },
  Ansible: {
    untimed: true,
    log: `fatal: [localhost]: FAILED! => {"changed": false, "msg": ${quote(`Failed to patch object: ${pythonBytes}`)}}`,
  },
  'Java SDK': {
    subject: true,
    untimed: true,
    log: [
      "[ERROR][shop/w1] Error during event processing ExecutionScope{ resource id: ResourceID{name='w1', namespace='shop'}, version: 7} failed.",
      `io.fabric8.kubernetes.client.KubernetesClientException: Failure executing: PATCH at: https://api.example/apis/example.io/v1/namespaces/shop/widgets/w1. Message: ${message}.`,
    ].join('\n'),
  },
  'Argo CD': {
    subject: true,
    log: quote({ 'app-namespace': 'shop', application: 'w1', level: 'error', msg: message, time: stamp }),
  },
  'cert-manager': {
    subject: true,
    log: quote({
      ts: 1735787045000.5,
      msg: 'sync',
      resource_name: 'w1',
      resource_namespace: 'shop',
      err: message,
    }),
  },
  'kopf with a traceback': {
    subject: true,
    log: [
      "[2025-01-02 03:04:05,006] kopf.objects         [ERROR   ] [shop/w1] Handler 'drop' failed with an exception.",
      'Traceback (most recent call last):',
      ...Array(40).fill('  File "/srv/handlers.py", line 12, in drop\n    error = api.patch(body)'),
      'kubernetes.client.exceptions.ApiException: (403)',
      'Reason: Forbidden',
      `HTTP response body: ${quote({ message })}`,
    ].join('\n'),
  },
  Logback: {
    subject: true,
    untimed: true,
    log: [
      "03:04:05.006 [pool-2-thread-1] ERROR i.j.o.Dispatcher - Processing ResourceID{name='w1', namespace='shop'} ended",
      'io.javaoperatorsdk.operator.OperatorException: cleanup',
      '\tat io.javaoperatorsdk.operator.Controller.cleanup(Controller.java:212)',
      `Caused by: io.fabric8.kubernetes.client.KubernetesClientException: ${message}`,
    ].join('\n'),
  },
  'Logstash encoder': {
    subject: true,
    log: quote({
      '@timestamp': stamp,
      level: 'ERROR',
      message: "Processing ResourceID{name='w1', namespace='shop'} ended",
      stack_trace: `java.lang.IllegalStateException: no${'\n\tat a.B.c(B.java:1)'.repeat(200)}\nCaused by: ${message}`,
    }),
  },
  'tracing, in colour': {
    subject: true,
    log: `\x1b[2m${stamp}\x1b[0m \x1b[33m WARN\x1b[0m reconciling object{\x1b[3mobject.ref\x1b[0m=Widget.v1.example.io/w1.shop}: ${message}`,
  },
  'tracing JSON': {
    subject: true,
    log: quote({
      timestamp: stamp,
      level: 'WARN',
      fields: { message },
      span: { 'object.ref': 'Widget.v1.example.io/w1.shop' },
    }),
  },
  pino: {
    log: quote({ level: 50, time: 1735787045000, name: 'widgetd', msg: 'w1 stays', err: { message } }),
  },
  Rook: {
    log: `2025-01-02 03:04:05.000006 E | widget-controller: failed to reconcile "shop/w1". ${message}`,
  },
};
