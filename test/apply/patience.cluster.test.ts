import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import {
  admissionRule,
  admissionShows,
  allow,
  webhookConfiguration,
  webhookServer,
} from '../cluster/operator/webhook.ts';
import { stop, unattended } from '../safety/stand-ins.ts';

// One workload is the controller of a type, and serves fail-closed webhooks on that type and on Deployments.

const selector = { 'control-plane': 'controller-manager', 'app.kubernetes.io/name': 'slots' };
const server = webhookServer('slots-system', 'webhooks', selector, allow);
const start = { delay: 0 };
const slots = sampleProject('slots', 'Slot', {
  elects: false,
  webhook: { run: (pod) => sleep(start.delay).then(() => pod.signal.aborted || server.run(pod)) },
});
const slot = slots.object('morning');
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: slots.crds });
  const clientConfig = await server.expose(cluster);
  await slots.install(cluster, slot);
  const rules = [slots.type, slots.operator.deployment].map((type) => admissionRule(type, ['UPDATE']));
  await stop(cluster, slots.operator);
  const webhook = { name: 'check.slots.example.com', type: slots.type, rules, clientConfig };
  await cluster.apply(webhookConfiguration('Validating', 'slots', webhook));
  await admissionShows(cluster, slot, 'connection refused');
  await cluster.delete(slot);
});
afterAll(() => cluster?.stop());

test('a workload is scaled up past its own webhook, which is not bypassed while it starts', async () => {
  start.delay = 8000;
  expect(await unattended(cluster, '-n', 'slots', '--max-risk=data-loss')).toMatchObject({
    code: 0,
    writes: ['patch deployments/scale controller-manager'],
  });
});
