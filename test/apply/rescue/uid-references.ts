import { describe, expect, test } from 'vitest';
import { ownerReference } from '../../cluster/api/ref.ts';
import {
  configMap,
  createNamespace,
  deployment,
  manifest,
  pod,
  runPod,
  secret,
  withMetadata,
} from '../../cluster/manifests/core.ts';
import { manage, read, role, rule } from '../../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../../cluster/manifests/storage.ts';
import { sleep } from '../../cluster/wait.ts';
import { run } from '../../faults/run.ts';
import { databases, deleteReferenced } from '../rescue-cases.ts';
import { asNobody, cluster, rescue, stateOf } from './rig.ts';

const KEY = 'example.com/database-uid';
const uidOf = async (object) => (await cluster.get(object)).metadata.uid;

describe.concurrent('a reference to the old UID', () => {
  test('is updated in the status of a custom resource in the same namespace, but not in an Event', async () => {
    const replica = databases.named('replica', 'mended');
    const event = manifest('v1', 'Event', 'mended', 'seen');
    const { old, args } = await deleteReferenced(cluster, 'mended', async (owner) => {
      const { name, namespace, uid } = owner.metadata;
      await cluster.apply(replica);
      const conditions = [{ type: 'Ready', status: 'True', message: `follows ${uid}` }];
      await cluster.patch(replica, { status: { source: { name, namespace, uid }, conditions } }, 'status');
      return [{ ...event, involvedObject: { name: 'login', namespace }, related: { name, namespace, uid } }];
    });
    const dry = await rescue('mended', [...args, '--dry-run']);
    expect(dry).toMatchObject({
      code: 0,
      writes: [],
      adviceText: expect.stringContaining('Database mended/replica (status.source.uid)'),
    });
    expect(await rescue('mended', [...args, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
    expect((await cluster.get(replica)).status.source.uid).toBe(await uidOf(old));
    expect((await cluster.get(event)).related.uid).toBe(old.metadata.uid);
  });

  test('is reported and not changed where a change could do harm, and the result is stale-references', async () => {
    await createNamespace(cluster, 'left-far');
    const { old, args } = await deleteReferenced(cluster, 'left', async (owner) => {
      const { name, uid } = owner.metadata;
      const pointing = (which, metadata) =>
        databases.named(which, 'left', { spec: { source: { name, uid } }, metadata });
      await cluster.patch(owner, { status: { bucket: `data-${uid}` } }, 'status');
      const workload = deployment('left', 'db', {
        container: { name: 'db', image: 'registry.example/db:v1' },
        labels: { [KEY]: uid },
      });
      workload.spec.template.metadata.ownerReferences = [ownerReference(owner)];
      return [
        workload,
        databases.named('far', 'left-far', { spec: { source: { name, uid } } }),
        withMetadata(secret('left', 'login', { password: 'x' }), { annotations: { [KEY]: uid } }),
        configMap('left', `state-${uid}`),
        configMap('left', 'external', { metadata: { annotations: { 'example.com/external-name': uid } } }),
        pointing('guarded', { annotations: { 'stuckctl.io/hands-off': 'ask first' } }),
      ];
    });
    // creationTimestamp has a resolution of one second.
    await sleep(1100);
    const source = { name: 'main', uid: old.metadata.uid };
    await cluster.apply(databases.named('cleanup', 'left', { spec: { source } }));
    const { code, results, adviceText, writes, commands } = await rescue('left', [...args, '--yes']);
    expect([code, results]).toEqual([2, ['stale-references']]);
    expect(writes.filter((write) => !write.includes('databases'))).toEqual([]);
    for (const text of [
      'Database left/main (status.bucket)',
      `ConfigMap left/state-${old.metadata.uid} (metadata.name)`,
      'ConfigMap left/external (metadata.annotations.example.com/external-name)',
      'Database left/cleanup (spec.source.uid)',
      'Database left/guarded (spec.source.uid)',
      'Database left-far/far (spec.source.uid)',
      `Secret left/login (metadata.annotations.${KEY})`,
      `spec.selector.matchLabels.${KEY}`,
      `new UID ${await uidOf(old)}`,
    ])
      expect(adviceText).toContain(text);
    expect(commands).toContain('kubectl edit databases.rescue.example.com/main -n left --subresource=status');
  });

  test('is reported if the API server refuses the update', async () => {
    const { args } = await deleteReferenced(cluster, 'frozen', ({ metadata: { name, uid } }) => [
      databases.named('replica', 'frozen', { spec: { source: { name, uid } } }),
    ]);
    const refusing = ({ verb, url }) => verb === 'write' && url.pathname.endsWith('/replica') && asNobody;
    expect(await rescue('frozen', [...args, '--yes'], refusing)).toMatchObject({
      code: 2,
      results: ['stale-references'],
      adviceText: expect.stringContaining('Database frozen/replica (spec.source.uid)'),
    });
  });

  test.for(['admin', 'tenant'])("is not reported in the name of a PVC's PV, for the %s", async (user) => {
    const namespace = `named-${user}`;
    await createNamespace(cluster, namespace);
    const { claim, volume, mount } = provisionedVolume(namespace, 'data');
    const { uid } = (await cluster.apply({ ...claim, spec: { ...claim.spec, volumeName: undefined } }))
      .metadata;
    volume.metadata.name = `pvc-${uid}`;
    volume.spec.csi.volumeHandle = `disks/${uid}`;
    const source = { persistentVolumeName: volume.metadata.name };
    await cluster.apply(
      volume,
      manifest('storage.k8s.io/v1', 'VolumeAttachment', undefined, namespace, {
        spec: { attacher: 'elsewhere.example.com', nodeName: 'elsewhere', source },
      }),
    );
    await cluster.patch(claim, { spec: { volumeName: volume.metadata.name } });
    await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
    await runPod(cluster, pod(namespace, 'db-0', { volumes: [mount] }));
    await cluster.delete(claim);
    let { kubeconfig } = cluster;
    if (user === 'tenant') {
      await cluster.apply(
        role(undefined, 'volumes', [
          rule(volume, [...read, 'patch']),
          rule({ apiVersion: 'v1', kind: 'Namespace' }, ['get']),
        ]),
      );
      const rules = [{ apiGroups: ['', 'apps'], resources: ['*'], verbs: manage }];
      kubeconfig = await cluster.userKubeconfig('tenant', { namespace, rules, clusterRoles: ['volumes'] });
    }
    const { code, stdout } = await run(
      kubeconfig,
      ['rescue', 'pvc/data', '-n', namespace, '--yes'],
      stateOf(namespace),
    );
    expect(stdout).toContain('is rescued.');
    expect([code, stdout.includes('Could not list these types')]).toEqual([0, user === 'tenant']);
  });
});
