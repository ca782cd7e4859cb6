import { beforeAll, describe, expect, test } from 'vitest';
import { createNamespace } from '../../cluster/manifests/core.ts';
import { diagnose } from '../../faults/run.ts';
import { array, installDrivers, limited, nameOf, unblockRetaining } from './csi.ts';
import { before, cluster, policyOf, rescue, shell } from './rig.ts';

/** Creates a terminating PV whose PVC no longer exists. */
async function releasedIn(namespace, csi, { locked }) {
  await createNamespace(cluster, namespace);
  const disk = await csi.provide(cluster, namespace, 'data');
  if (locked) csi.locked.add(disk.handle);
  await cluster.delete(disk.volume);
  await cluster.delete(disk.claim);
  await cluster.waitFor(
    disk.volume,
    ({ metadata, status }) => status.phase === 'Released' && metadata.finalizers.length === 1,
  );
  return { ...disk, args: [`pv/${nameOf(disk.volume)}`] };
}

describe.concurrent('PVs of a CSI driver', () => {
  beforeAll(() => installDrivers());

  test('--retain-volumes prints the command that restores a deleted PV', async () => {
    const { args, volume, claim, handle } = await releasedIn('disk-retained', array, { locked: true });
    const { retained } = await unblockRetaining('disk-retained', args);
    expect(retained[0].doubt).toContain('may already be destroyed');
    await cluster.waitGone(volume);
    await shell(retained[0].command);
    await cluster.apply(claim);
    await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
    expect([await policyOf(volume), array.stored.has(handle)]).toEqual(['Retain', true]);
  });

  test('a Released PV is recreated, but every run reports it as unverified', async () => {
    const { args, volume, handle } = await releasedIn('disk-doubted', array, { locked: true });
    for (const _ of [1, 2]) {
      const { code, results, adviceText, commands } = await rescue('disk-doubted', [...args, '--yes']);
      expect([code, results, commands]).toEqual([2, ['unverified'], []]);
      expect(adviceText).toMatch(new RegExp(`${handle}.* may already be destroyed`));
      expect(adviceText).not.toContain('kept');
    }
    expect((await cluster.get(volume)).metadata.deletionTimestamp).toBeUndefined();
    expect(await policyOf(volume)).toBe('Retain');
  });

  test("a disk that the provisioner's log shows as deleted is not rescued, and gets only a Retain command", async () => {
    const { args, volume, handle } = await releasedIn('disk-gone', limited, { locked: false });
    await limited.operator.logged(cluster, 'Failed to delete persistentvolume', nameOf(volume));
    expect(limited.stored.has(handle)).toBe(false);
    const { report } = await diagnose(cluster.kubeconfig, ...args);
    expect(report.disksAtRisk).toMatchObject([{ handle, state: 'gone' }]);
    const commands = report.causes.flatMap(({ remedies }) => remedies.map(({ command }) => command));
    expect(commands.join('\n')).not.toMatch(new RegExp(`${nameOf(volume)} .*Retain`));
    expect([report.disksAtRisk[0].command, report.rescues]).toEqual([undefined, undefined]);
    const refused = await rescue('disk-gone', [...args, '--yes']);
    expect(refused).toMatchObject({
      code: 2,
      results: ['refused'],
      writes: [],
      commands: [expect.stringContaining('Retain')],
    });
    expect(refused.adviceText).toContain('was deleted by the provisioner');
  });

  test('a PV that is Released between the scan and the switch to Retain gets a data-loss warning', async () => {
    await createNamespace(cluster, 'disk-race');
    const { claim, volume, handle } = await limited.provide(cluster, 'disk-race', 'data');
    await cluster.patch(claim, { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.delete(claim);
    const release = before('PATCH', 'persistentvolumes', async () => {
      await cluster.patch(claim, { metadata: { finalizers: null } });
      await limited.operator.logged(cluster, 'Failed to delete persistentvolume', nameOf(volume));
    });
    const first = await rescue('disk-race', ['pvc/data', '-n', 'disk-race', '--yes'], release);
    expect([first.code, await policyOf(volume), limited.stored.has(handle)]).toEqual([2, 'Retain', false]);
    expect(first.adviceText).toContain('may already be destroyed');
    const second = await rescue('disk-race', [`pv/${nameOf(volume)}`, '--yes']);
    expect([second.code, second.adviceText]).toEqual([
      2,
      expect.stringContaining('was deleted by the provisioner'),
    ]);
  });
});
