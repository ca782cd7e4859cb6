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
import { unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';
import { stop, unattended } from '../safety/cluster-helpers.ts';

// One workload is the controller of a type, and serves fail-closed webhooks on that type and on Deployments.

function projectNamed(name, kind) {
  const selector = { 'control-plane': 'controller-manager', 'app.kubernetes.io/name': name };
  const server = webhookServer(`${name}-system`, 'webhooks', selector, allow);
  const start = { delay: 0 };
  const project = sampleProject(name, kind, {
    elects: false,
    webhook: { run: (pod) => sleep(start.delay).then(() => pod.signal.aborted || server.run(pod)) },
  });
  async function stage() {
    const object = project.object('morning');
    const clientConfig = await server.expose(cluster);
    await project.install(cluster, object);
    const rules = [project.type, project.operator.deployment].map((type) => admissionRule(type, ['UPDATE']));
    await stop(cluster, project.operator);
    const webhook = { name: `check.${name}.example.com`, type: project.type, rules, clientConfig };
    await cluster.apply(webhookConfiguration('Validating', name, webhook));
    await admissionShows(cluster, object, 'connection refused');
    await cluster.delete(object);
    start.delay = 8000;
  }
  return { ...project, stage };
}

const [slots, shifts] = [projectNamed('slots', 'Slot'), projectNamed('shifts', 'Shift')];
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...slots.crds, ...shifts.crds] });
});
afterAll(() => cluster?.stop());

test('a workload is scaled up despite its own webhook, which is not bypassed while the workload starts', async () => {
  await slots.stage();
  expect(await unattended(cluster, '-n', 'slots', '--max-risk=data-loss')).toMatchObject({
    code: 0,
    writes: ['patch deployments/scale controller-manager'],
  });
});

test('the webhook is not bypassed if the reply to the scale-up is lost', async () => {
  await shifts.stage();
  let phase = 'before';
  const inject = ({ verb, kind }) => {
    if (phase === 'before' && verb === 'write') {
      phase = 'lost';
      return ({ forward, response }) => forward().then(() => response.writeHead(504).end());
    }
    if (phase === 'lost' && verb === 'scan') phase = 'after';
    return (
      phase === 'lost' && kind === 'get deployments.apps' && (({ response }) => response.writeHead(500).end())
    );
  };
  const { steps, writes, gone } = await withProxy(cluster, inject, ({ kubeconfig }) =>
    unblock(cluster, ['-n', 'shifts', '--yes', '--max-risk=data-loss'], { kubeconfig }),
  );
  expect(steps[0].status).toBe('uncertain');
  expect([writes.filter(({ resource }) => resource.includes('webhook')), gone.length]).toEqual([[], 1]);
});
