import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { objectPath } from './api/ref.ts';
import { base64 } from './control-plane/kubeconfig.ts';
import { scratchDirectory } from './control-plane/process.ts';
import { configMap, createNamespace, deployment, manifest, pod, secret, service } from './manifests/core.ts';
import { customType, establish } from './manifests/custom-type.ts';
import { podNetworkProblem } from './node/pod-network.ts';
import { admissionShows, webhookConfiguration } from './operator/webhook.ts';
import { startClusterWithPrograms } from './programs.ts';
import { until } from './wait.ts';

const image = 'registry.example:5000/greeter';
const problem = podNetworkProblem();
const skipped = problem && process.env.CI !== 'true';
if (skipped) console.error(`SKIPPED: ${problem}`);

let cluster = null;

/** Every copy listens on the same port, and mounts its volumes at the same paths. */
async function installGreeter(namespace, greeting) {
  await createNamespace(cluster, namespace);
  const container = {
    name: 'greeter',
    image: `${image}:v1`,
    command: ['/greeter', '$(GREETING) in $(NAMESPACE)'],
    env: [
      { name: 'GREETING', valueFrom: { secretKeyRef: { name: 'serving', key: 'greeting' } } },
      { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    ],
    ports: [{ name: 'webhook', containerPort: 9443 }],
    readinessProbe: { httpGet: { scheme: 'HTTPS', port: 'webhook', path: '/readyz' } },
    volumeMounts: [
      { name: 'serving', mountPath: '/tmp/serving-certs' },
      { name: 'settings', mountPath: '/etc/greeter' },
    ],
  };
  const volumes = [
    { name: 'serving', secret: { secretName: 'serving' } },
    { name: 'settings', configMap: { name: 'settings' } },
  ];
  const workload = deployment(namespace, 'greeter', { container, volumes });
  const { cert, key } = await cluster.authority.server(`greeter.${namespace}.svc`);
  const clientConfig = { caBundle: base64(cluster.authority.cert), service: { namespace, name: 'greeter' } };
  const probe = configMap(namespace, 'probe', { metadata: { labels: { greeted: namespace } } });
  const webhook = { name: 'greeter.example.com', type: probe, labels: probe.metadata.labels, clientConfig };
  await cluster.apply(
    workload,
    service(namespace, 'greeter', {
      selector: { app: 'greeter' },
      ports: [{ port: 443, targetPort: 'webhook' }],
    }),
    secret(namespace, 'serving', { 'tls.crt': cert, 'tls.key': key, greeting }),
    configMap(namespace, 'settings', { data: { motto: 'welcome' } }),
    probe,
    webhookConfiguration('Validating', namespace, webhook),
  );
  await cluster.waitFor(workload, ({ status }) => status.readyReplicas > 0);
  const [running] = await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace });
  return { running, probe, clientConfig };
}

const logOf = (object, query = '') => cluster.request('GET', `${objectPath(object, 'log')}?${query}`);
const statusOf = (object, test) =>
  cluster.waitFor(object, ({ status }) => status.containerStatuses?.some(test)).then(({ status }) => status);
const oneOff = (name, container, fields) =>
  pod('default', name, { containers: [{ name: 'greeter', image, ...container }], ...fields });

describe.skipIf(skipped)('a program that runs as a pod', () => {
  const scratch = skipped ? null : scratchDirectory();
  let east = null;
  let west = null;

  beforeAll(async () => {
    const entryPoints = [fileURLToPath(new URL('operator/greeter.ts', import.meta.url))];
    const { outputFiles } = await build({ entryPoints, format: 'cjs', write: false });
    const program = join(scratch.path, 'greeter.cjs');
    writeFileSync(program, `#!/usr/bin/env node\n${outputFiles[0].text}`, { mode: 0o755 });
    cluster = await startClusterWithPrograms({ [image]: program });
    [east, west] = await Promise.all([installGreeter('east', 'hello'), installGreeter('west', 'howdy')]);
  });
  afterAll(async () => {
    await cluster?.stop();
    scratch.remove();
  });

  test("has its pod's arguments, variables, name and token, and its output is the pod's log", async () => {
    await until('its request', async () => (await logOf(east.running)).includes('forbidden'));
    const log = await logOf(east.running);
    expect(log).toContain(`hello in east from ${east.running.metadata.name}`);
    expect(log).toContain('User "system:serviceaccount:east:default" cannot list');
  });

  test('serves its own webhook beside another on the same port, and sees a volume change', async () => {
    await admissionShows(cluster, east.probe, 'hello in east, welcome');
    await admissionShows(cluster, west.probe, 'howdy in west, welcome');
    await cluster.patch(configMap('east', 'settings'), { data: { motto: 'mind the step' } });
    await admissionShows(cluster, east.probe, 'hello in east, mind the step');
  });

  test('serves a conversion webhook', async () => {
    const { crd, named } = customType('cards.example.com', 'Card');
    crd.spec.versions.push({ ...crd.spec.versions[0], name: 'v2', storage: false });
    const webhook = { clientConfig: east.clientConfig, conversionReviewVersions: ['v1'] };
    crd.spec.conversion = { strategy: 'Webhook', webhook };
    await establish(cluster, [crd]);
    const card = await cluster.apply(named('first', 'east'));
    const converted = await cluster.get({ ...card, apiVersion: 'cards.example.com/v2' });
    expect(converted.spec.message).toContain('hello in east');
  });

  test('serves an APIService', async () => {
    const spec = {
      group: 'greetings.example.com',
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
    };
    const apiService = await cluster.apply(
      manifest('apiregistration.k8s.io/v1', 'APIService', undefined, 'v1.greetings.example.com', {
        spec: { ...spec, ...east.clientConfig },
      }),
    );
    await cluster.waitCondition(apiService, 'Available');
    const reply = await until('the aggregator', () =>
      cluster.request('GET', '/apis/greetings.example.com/v1').catch(() => undefined),
    );
    expect(reply.user).toBe('harness');
  });

  test('is restarted when it exits, and then backs off', async () => {
    const crasher = await cluster.apply(oneOff('crasher', { args: ['oops', '3'] }));
    const status = await statusOf(crasher, ({ state }) => state.waiting?.reason === 'CrashLoopBackOff');
    expect(status.containerStatuses[0].restartCount).toBeGreaterThan(0);
    expect(status.containerStatuses[0].lastState.terminated.exitCode).toBe(3);
    expect(await logOf(crasher, 'previous=true')).toBe('oops from crasher\n');
    await cluster.delete(crasher);
    await cluster.waitGone(crasher);
  });

  test.each([
    ['0', 'Never', 'Succeeded'],
    ['0', 'OnFailure', 'Succeeded'],
    ['1', 'Never', 'Failed'],
  ])('that exits with %s under restartPolicy %s has %s', async (code, restartPolicy, phase) => {
    const name = `${restartPolicy.toLowerCase()}-${code}`;
    const once = await cluster.apply(oneOff(name, { args: ['bye', code] }, { restartPolicy }));
    expect(await statusOf(once, ({ state }) => state.terminated)).toMatchObject({ phase });
  });

  test('waits for a Secret that it needs', async () => {
    const container = { args: ['$(GREETING)', '0'], envFrom: [{ secretRef: { name: 'late' } }] };
    const patient = await cluster.apply(oneOff('patient', container, { restartPolicy: 'Never' }));
    await statusOf(patient, ({ state }) => state.waiting?.message === 'secret "late" not found');
    await cluster.apply(secret('default', 'late', { GREETING: 'at last' }));
    await statusOf(patient, ({ state }) => state.terminated);
    expect(await logOf(patient)).toBe('at last from patient\n');
  });

  test('gets SIGTERM when its pod is deleted, and its webhook then refuses connections', async () => {
    // The finalizer keeps the pod, and so its log.
    await cluster.patch(west.running, { metadata: { finalizers: ['example.com/keep'] } });
    await cluster.patch(
      { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'west', name: 'greeter' },
      { spec: { replicas: 0 } },
    );
    await statusOf(west.running, ({ state }) => state.terminated);
    expect(await logOf(west.running)).toContain('stopping');
    await admissionShows(cluster, west.probe, 'connection refused');
    await admissionShows(cluster, east.probe, 'hello in east');
  });
});
