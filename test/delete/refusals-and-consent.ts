// Tests of the cases in which delete refuses, or asks for consent.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { atTerminal } from '../apply/terminal.ts';
import { configMap, createNamespace, manifest, namespace } from '../cluster/manifests/core.ts';
import { manage, read } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { project } from './projects.ts';
import { argumentsOf, deleterOn, expectGone, expectLive, namesIn } from './rig.ts';

const [shared, guarded, tenant, reviewed, typed] = ['shared', 'guarded', 'tenant', 'reviewed', 'typed'].map(
  (name) => project(name),
);
const mistyped = project('mistyped');

export const refusalsAndConsent = {
  async 'objects outside the target that would lose their controller need --include-stranded and data-loss'(
    cluster,
  ) {
    const object = shared.object('main', { drainSeconds: 2 });
    await shared.install(cluster, object);
    const user = await deleterOn(cluster);
    const target = ['ns/shared-system', '--yes'];
    const refused = await user.delete(target, '--max-risk=data-loss');
    expect(refused).toMatchObject({ code: 2, ended: 'refused', stranded: [{ name: 'main' }] });
    expect(refused.refusals.join()).toMatch(/Unit shared\/main.*--include-stranded/);
    const heldBack = await user.delete(target, '--include-stranded');
    expect(heldBack).toMatchObject({
      code: 2,
      steps: [{ status: 'held-back', allowedBy: '--max-risk data-loss' }],
    });
    expect(user.writes()).toEqual([]);

    expect(await user.delete(target, '--include-stranded', '--max-risk=data-loss')).toMatchObject({
      code: 0,
    });
    expect(user.changes()).toEqual(['delete units/main', 'delete namespaces/shared-system']);
    await expectGone(cluster, object);
    await expectLive(cluster, namespace('shared'));
  },

  async 'a hands-off object in a later stage stops the first stage from starting'(cluster) {
    await guarded.install(cluster, guarded.object('main'));
    await cluster.apply(
      configMap('guarded', 'ledger', { metadata: { annotations: { 'stuckctl.io/hands-off': 'audit' } } }),
    );
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/guarded', '--yes', '--max-risk=data-loss');
    expect(run).toMatchObject({ code: 2, refusals: [expect.stringContaining('guarded/ledger is marked')] });
    expect(user.writes()).toEqual([]);
  },

  async 'a namespace is not emptied by a user who is not allowed to delete it'(cluster) {
    await tenant.install(cluster, tenant.object('main'));
    const rules = [
      { apiGroups: ['*'], resources: ['*'], verbs: read },
      { apiGroups: [tenant.type.group], resources: ['*'], verbs: manage },
    ];
    const user = await deleterOn(cluster, { rules });
    const run = await user.delete('ns/tenant', '--yes');
    expect(run).toMatchObject({
      code: 2,
      refusals: [expect.stringMatching(/refuse to delete Namespace tenant.*forbidden/)],
    });
    expect(user.writes()).toEqual([]);
  },

  async 'nothing is written in a dry run, with nobody to confirm, or for an unclear target'(cluster) {
    await createNamespace(cluster, 'idle', { metadata: { labels: { idle: 'yes' } } });
    await createNamespace(cluster, 'busy', { metadata: { labels: { idle: 'no' } } });
    const user = await deleterOn(cluster);
    expect(await user.delete('ns/idle', '--dry-run')).toMatchObject({
      code: 0,
      steps: [{ status: 'accepted' }],
    });
    for (const args of [
      ['ns/idle'],
      ['ns', '--yes'],
      ['-n', 'idle', '--yes'],
      ['ns', '-l', 'idle!=', '--yes'],
      ['cm/x', '-A', '--yes'],
    ])
      expect((await user.stuckctl('delete', args)).code, args.join(' ')).toBe(1);
    expect(await user.delete('ns/never', '--yes')).toMatchObject({ code: 0, absent: [{ name: 'never' }] });
    expect(user.writes()).toEqual([]);
    expect(await user.delete('ns', '-l', 'idle=yes', '--yes')).toMatchObject({ code: 0 });
    expect(user.changes()).toEqual(['delete namespaces/idle']);
  },

  async "the target's own disk needs no --max-risk, and --retain-volumes retains it first"(cluster) {
    const user = await deleterOn(cluster);
    const [lost, kept] = ['lost', 'kept'].map((name) => provisionedVolume(`disk-${name}`, 'data'));
    for (const disk of [lost, kept]) {
      await createNamespace(cluster, disk.claim.metadata.namespace);
      await disk.install(cluster);
    }
    const run = await user.delete('ns/disk-lost', '--yes');
    expect(run).toMatchObject({ code: 0, steps: [{ risk: 'data-loss', disks: [{ handle: lost.handle }] }] });
    const retained = await user.delete('ns/disk-kept', '--yes', '--retain-volumes');
    expect(retained).toMatchObject({ code: 0, steps: [{ risk: 'repair' }, { risk: 'repair' }] });
    expect(namesIn(retained.leftovers)).toEqual([`PersistentVolume/${kept.volume.metadata.name}`]);
    expect(user.changes().slice(1)).toEqual([
      `patch persistentvolumes/${kept.volume.metadata.name}`,
      'delete namespaces/disk-kept',
    ]);
  },

  async 'at a terminal, a stage needs a y and a disk needs a typed name, and only a new disk causes a new prompt'(
    cluster,
  ) {
    await typed.install(cluster, typed.object('main'));
    const [disk, late] = ['data', 'late'].map((name) => provisionedVolume('typed', name));
    await disk.install(cluster);
    const terminal = atTerminal(cluster, ['delete', 'ns/typed']);
    await terminal.answer('n\n');
    await terminal.answer('y\n');
    await terminal.prompted();
    expect(terminal.screen()).toMatch(/vol-typed-data.*Type typed to apply/);
    await late.install(cluster);
    await terminal.answer('typed\n');
    await terminal.prompted();
    await expectLive(cluster, namespace('typed'));
    expect(terminal.screen()).toContain('vol-typed-late');
    await cluster.apply(configMap('typed', 'late'));
    await terminal.answer('typed\n');
    expect(await terminal.done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The target is deleted.'),
    });
  },

  async 'a saved plan deletes the reviewed objects, and none that were created later'(cluster) {
    await reviewed.install(cluster, reviewed.object('main'));
    const user = await deleterOn(cluster);
    const file = join(cluster.directory, 'reviewed.json');
    const save = () => user.delete('ns/reviewed', '--dry-run', '--save-plan', file);
    await save();
    expect(JSON.parse(readFileSync(file, 'utf8')).steps).toHaveLength(2);
    expect(await user.stuckctl('unblock', '--plan', file, '--yes')).toMatchObject({ code: 1 });
    await createManaged(cluster, [reviewed.object('late')]);
    expect(await user.delete('--plan', file, '--yes')).toMatchObject({ code: 2 });
    expect(user.writes()).toEqual([]);
    await save();
    expect(await user.delete('--plan', file, '--yes')).toMatchObject({ code: 0, ended: 'cleared' });
  },

  async 'a wrong namespace or type is an error, but a type that no longer exists is not'(cluster) {
    const policy = manifest('networking.k8s.io/v1', 'NetworkPolicy', 'filed', 'deny', {
      spec: { podSelector: {} },
    });
    await createNamespace(cluster, 'filed');
    await cluster.apply(policy);
    const user = await deleterOn(cluster);
    const fileOf = (object) => argumentsOf(cluster, { id: 'filed', manifests: [object] });
    expect(await user.stuckctl('delete', fileOf(policy), '-n', 'default', '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('but -n is default'),
    });
    for (const mistake of [{ apiVersion: 'extensions/v1beta1' }, { kind: 'NetworkPolcy' }])
      expect(await user.stuckctl('delete', fileOf({ ...policy, ...mistake }), '--yes')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('has networkpolicies.networking.k8s.io/deny'),
      });
    const misspelt = ['networkpolicies.networking.k8s.org/deny', '-n', 'filed', '--yes'];
    expect(await user.stuckctl('delete', misspelt)).toMatchObject({ code: 1 });
    await mistyped.install(cluster, mistyped.object('main'));
    const beside = [`untis.${mistyped.type.group}/main`, `crd/${mistyped.type.crd.metadata.name}`];
    expect(await user.stuckctl('delete', beside, '-n', 'mistyped', '--yes')).toMatchObject({ code: 1 });
    expect(await user.delete('gone.example.org/deny', '-n', 'filed', '--yes')).toMatchObject({
      code: 0,
      absent: [{ name: 'deny' }],
    });
    expect(user.writes()).toEqual([]);
  },
};
