import { describe, expect, test } from 'vitest';
import { createNamespace, deployment, serviceAccount } from '../../cluster/manifests/core.ts';
import { customType } from '../../cluster/manifests/custom-type.ts';
import { binding, role } from '../../cluster/manifests/rbac.ts';
import { createManaged } from '../../cluster/operator/operator.ts';
import { sampleProject, slowly } from '../../cluster/operator/sample.ts';
import { claimAccident, customAccident, STOPPED } from '../rescue-cases.ts';
import { asNobody, cluster, crds, history, rescue, shell, waitPodsDeleted } from './rig.ts';

const mirrors = customType('streams.example.com', 'Mirror');
const streams = sampleProject('streams', 'Stream', {
  elects: false,
  controllers: [{ type: mirrors, finalizer: 'streams.example.com/mirror' }],
});
crds.push(streams.type.crd, mirrors.crd);

const refusing = (wanted) => (call) => wanted(call) && asNobody;
const withoutMetrics = refusing(({ url }) => url.pathname === '/metrics');

describe.concurrent('the controller of a custom resource', () => {
  test('that was not found needs --controller-stopped, which the journal records', async () => {
    const { args, check } = await customAccident(cluster, 'unfound');
    const refused = await rescue(
      'unfound',
      [...args.filter((word) => word !== STOPPED), '--yes'],
      withoutMetrics,
    );
    expect(refused).toMatchObject({ code: 2, writes: [], adviceText: expect.stringContaining(STOPPED) });
    const { code, adviceText } = await rescue('unfound', [...args, '--yes'], withoutMetrics);
    expect([code, adviceText]).toEqual([0, expect.stringContaining('Restart the controller, wherever')]);
    await check();
    expect(await history('unfound')).toContain(STOPPED);
  });

  test('must be stopped, unlike a cluster-admin workload beside it, and its other deletions are listed', async () => {
    const stream = streams.object('clicks', slowly);
    await streams.install(cluster, stream);
    await createNamespace(cluster, 'streams-far');
    const others = [
      ...['a', 'b', 'c'].map((name) => streams.type.named(name, 'streams-far', { spec: slowly })),
      mirrors.named('copy', 'streams-far', { spec: slowly }),
    ];
    await createManaged(cluster, [...others, streams.object('kept')]);
    for (const each of [stream, ...others]) await cluster.delete(each);
    const args = ['stream/clicks', '-n=streams', '--yes'];
    const running = await rescue('streams', [...args, STOPPED]);
    expect(running).toMatchObject({ code: 2, writes: [] });
    await shell(running.commands[0]);
    await waitPodsDeleted(streams);

    // Bind it in this namespace only, or the workload would be a candidate in every other test.
    const account = serviceAccount('streams', 'portal');
    const admin = binding('portal', role('streams', 'cluster-admin'), account);
    admin.roleRef.kind = 'ClusterRole';
    const container = { name: 'portal', image: 'registry.example/portal:v1' };
    const portal = await cluster.apply(
      account,
      admin,
      deployment('streams', 'portal', { container, serviceAccountName: 'portal' }),
    );
    await cluster.waitFor(portal, ({ status }) => status.readyReplicas > 0);

    const noCreate = refusing(({ verb, method }) => verb === 'write' && method === 'POST');
    expect((await rescue('streams', args, noCreate)).results).toEqual(['unfinished']);
    const { code, adviceText, commands } = await rescue('streams', args);
    expect([code, adviceText]).toEqual([
      0,
      expect.stringContaining(
        'deleting Mirror streams-far/copy, Stream streams-far/a, Stream streams-far/b and Stream streams-far/c.',
      ),
    ]);
    expect(commands.at(-1)).toMatch(/^kubectl scale .*--replicas=1/);
    const next = await rescue('streams', [...commands[0].split(' ').slice(2), 'stream/c', '--yes']);
    expect([next.code, next.adviceText]).toEqual([
      0,
      expect.stringContaining(
        'rescue of Stream streams-far/c has also succeeded. Once the controller runs, it may finish deleting Stream streams-far/a and',
      ),
    ]);
  });
});

test.concurrent.for([
  [
    'argo',
    'Argo CD Application shop',
    {
      annotations: {
        'argocd.argoproj.io/tracking-id': 'shop:/PersistentVolumeClaim:pruned-argo/data',
        'argocd.argoproj.io/sync-options': 'Replace=true',
      },
    },
    'Replace=true,Prune=false,Delete=false',
  ],
  [
    'flux',
    'Flux Kustomization flux/apps',
    {
      labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' },
    },
    'disabled',
  ],
])(
  'a PVC that %s may prune again has a warning, until the printed command has protected it',
  async ([tool, manager, metadata, value]) => {
    const { args, claim } = await claimAccident(cluster, `pruned-${tool}`);
    await cluster.patch(claim, { metadata });
    const { code, outcome, adviceText, commands } = await rescue('pruned', [...args, '--yes']);
    expect(code).toBe(0);
    for (const text of [outcome.steps.at(-1).warning, adviceText])
      expect(text).toContain(`${manager} manages`);
    await shell(commands[0]);
    expect(Object.values((await cluster.get(claim)).metadata.annotations)).toContain(value);
    await cluster.delete(claim);
    const again = await rescue('pruned', [...args, '--yes']);
    expect([again.code, again.adviceText]).toEqual([0, expect.not.stringContaining('prune it')]);
  },
);
