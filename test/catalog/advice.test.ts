import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { releaseFixes, removeFinalizerFix } from '../../src/actions/finalizer-fixes.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { viewOf } from '../../src/cli/session.ts';
import { explain } from '../../src/explain/explain.ts';
import { finalizerGuide } from '../../src/explain/finalizer.ts';
import { blockingSettingsOn } from '../../src/snapshot/blocking-settings.ts';
import { run } from '../cli/run.ts';
import { printed } from '../report/printed.ts';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

const stuck = (kind, finalizer, rest = {}) =>
  terminating(object('example.org/v1', kind, 'shop/one', rest), [finalizer]);

function about(manifest, others = [], catalog = builtInCatalog) {
  const view = viewOf(snapshotOf([manifest, ...others]), catalog);
  return [view, view.terminating()[0], manifest.metadata.finalizers[0]];
}
const offered = (...args) =>
  printed(releaseFixes(...about(...args)))
    .flatMap(({ command }) => command ?? [])
    .join('\n');

/** Runs the CLI on a dump, with a team's catalog. */
async function cli(args, manifest, entries = []) {
  const directory = mkdtempSync(join(tmpdir(), 'stuckctl-advice-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const [dump, catalog] = [join(directory, 'dump.json'), join(directory, 'catalog.yaml')];
  writeFileSync(dump, JSON.stringify(manifest));
  writeFileSync(catalog, JSON.stringify(entries));
  const { stdout } = await run([...args, '--from', dump, '--catalog', catalog, '--stuck-after=0s', '-ojson']);
  return JSON.parse(stdout);
}

const team = {
  finalizer: 'example.org/drain',
  project: 'Tanks',
  controller: { description: 'the tank operator', runs: 'in-cluster' },
  loss: 'external',
  releases: [{ setting: { field: 'spec.exit.keep', value: true }, effect: 'Keeps the water.' }],
};

describe('the risk of a removal', () => {
  test.each([
    ['ApplicationSet', 'resources-finalizer.argocd.argoproj.io', /Applications are garbage-collected/],
    ['NodeClaim', 'karpenter.sh/termination', /without draining/],
    ['Usage', 'usage.apiextensions.crossplane.io', /no longer protected/],
    ['CompositeResourceDefinition', 'defined.apiextensions.crossplane.io', /CRD is garbage-collected/],
    ['Machine', 'machine.cluster.x-k8s.io', /without a drain/],
    ['VMSingle', 'apps.victoriametrics.com/finalizer', /PVC/],
    ['VirtualMachineInstance', 'kubevirt.io/foregroundDeleteVirtualMachine', /still be running/],
    ['VirtualMachineInstance', 'foregroundDeleteVirtualMachine', /still be running/],
  ])('is data-loss for kind %s', (kind, finalizer, loses) => {
    expect(removeFinalizerFix(...about(stuck(kind, finalizer)))).toMatchObject({
      risk: 'data-loss',
      loses: expect.stringMatching(loses),
    });
  });

  test('is the same in explain and in a plan, for every entry', () => {
    for (const entry of builtInCatalog) {
      const finalizer = entry.finalizer.replace('*', 'x');
      const told = finalizerGuide(entry, finalizer).fixes.find(({ text }) =>
        text.startsWith('Remove the finalizer'),
      );
      const planned = removeFinalizerFix(...about(stuck(entry.kinds?.[0] ?? 'Tank', finalizer)));
      if (told) expect(told.risk, finalizer).toBe(planned.risk);
    }
  });
});

describe('a setting that releases the finalizer', () => {
  const managed = (spec) => stuck('Database', 'finalizer.managedresource.crossplane.io', { spec });

  test('is not offered where another field overrules it, or the kind lacks it', () => {
    expect(offered(managed({ deletionPolicy: 'Delete', managementPolicies: ['*'] }))).toContain('Orphan');
    expect(offered(managed({ deletionPolicy: 'Delete', managementPolicies: ['Observe', 'Delete'] }))).toBe(
      '',
    );
    expect(offered(managed({ managementPolicies: ['*'] }))).toBe('');
    const kustomization = (spec) => offered(stuck('Kustomization', 'finalizers.fluxcd.io', { spec }));
    expect(kustomization({ prune: true })).toContain('prune');
    expect(kustomization({ prune: true, deletionPolicy: 'Delete' })).not.toContain('prune');
  });

  const exit = { properties: { keep: { type: 'boolean' } } };
  const frozen = { 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] };
  test.each([
    ['has it', { properties: { exit } }, true],
    ['takes any field', { 'x-kubernetes-preserve-unknown-fields': true }, true],
    ['lacks it', { properties: { exit: { properties: { speed: {} } } } }, false],
    ['lacks its parent', { properties: { size: {} } }, false],
    ['has no spec', undefined, false],
    ['freezes it', { properties: { exit: { properties: { keep: frozen } } } }, false],
    ['freezes the spec', { properties: { exit }, ...frozen }, false],
  ])('follows a CRD that %s', (_, spec, works) => {
    const schema = { openAPIV3Schema: { properties: { spec } } };
    const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'tanks.example.org', {
      spec: { versions: [{ name: 'v1', served: true, storage: true, schema }] },
    });
    expect(offered(stuck('Tank', team.finalizer), [crd], [team]).includes('keep')).toBe(works);
  });

  test('is offered without the CRD only if the object has the field', () => {
    expect(offered(stuck('Tank', team.finalizer), [], [team])).toBe('');
    expect(offered(stuck('Tank', team.finalizer, { spec: { exit: { keep: false } } }), [], [team])).toContain(
      'keep',
    );
  });

  test('is not offered for Rook, which checks for dependents first', () => {
    expect(offered(stuck('CephFilesystem', 'cephfilesystem.ceph.rook.io'))).toBe('');
    expect(offered(stuck('CephObjectStore', 'cephobjectstore.ceph.rook.io'))).toBe('');
  });
});

describe('advice', () => {
  const adviceOf = (entry) => releaseFixes(...about(stuck('Tank', team.finalizer), [], [entry])).at(-1);

  test('is data-loss unless its entry says otherwise', () => {
    const entry = { ...team, advice: 'Delete the pipes.' };
    expect(adviceOf(entry).risk).toBe('data-loss');
    expect(adviceOf({ ...entry, adviceRisk: 'repair' }).risk).toBe('repair');
  });

  test.each([
    ['Volume', 'longhorn.io', []],
    ['Machine', 'machine.cluster.x-k8s.io', []],
    ['KafkaTopic', 'strimzi.io/topic-operator', []],
    ['NodeClaim', 'karpenter.sh/termination', [expect.stringContaining('Make room elsewhere')]],
  ])('is called safer than forcing a %s only at a lower risk', async (kind, finalizer, safer) => {
    const flags = ['-n=shop', '--dry-run', `--force-finalizer=${finalizer}`, '--max-risk=data-loss'];
    const { steps } = await cli(['unblock', `${kind}/one`, ...flags], stuck(kind, finalizer));
    expect(steps).toMatchObject([{ safer }]);
  });
});

describe('a blocking setting', () => {
  const HOOK = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io';
  const machine = (annotations) =>
    stuck('Machine', 'machine.cluster.x-k8s.io', { metadata: { annotations } });

  test("is never the control plane's own hook", () => {
    expect(blockingSettingsOn(...about(machine({ [`${HOOK}/kcp-cleanup`]: '' })))).toEqual([]);
    expect(
      blockingSettingsOn(...about(machine({ [`${HOOK}/kcp-cleanup`]: '', [`${HOOK}/backup`]: '' }))),
    ).toMatchObject([{ setting: { annotation: `${HOOK}/backup` } }]);
  });

  test.each([
    ['sealed', true],
    ['open', false],
  ])("is read from a team's annotation with the value %s", async (value, blocks) => {
    const setting = { annotation: 'example.org/deletion-mode', value: 'sealed' };
    const entry = { ...team, blockers: [{ code: 'deletion-protected', setting, note: 'It is sealed.' }] };
    const tank = stuck('Tank', team.finalizer, {
      metadata: { annotations: { [setting.annotation]: value } },
    });
    const { causes } = await cli(['diagnose'], tank, [entry]);
    expect(causes.some(({ code }) => code === 'deletion-protected')).toBe(blocks);
  });

  test('in a list that was partly masked has only a manual fix', () => {
    const annotations = {
      'alb.ingress.kubernetes.io/load-balancer-attributes': 'token=hunter2,deletion_protection.enabled=true',
    };
    const ingress = stuck('Ingress', 'ingress.k8s.aws/resources', { metadata: { annotations } });
    const { causes } = diagnosisOf(snapshotOf([ingress])).report;
    expect(causes.find(({ code }) => code === 'deletion-protected').remedies).toMatchObject([
      { automatic: false },
    ]);
  });
});

test('explain cites the source, or says that there is none', () => {
  const text = (finalizer) => explain(finalizer, builtInCatalog, 'text');
  expect(text('longhorn.io')).toMatch(/Source +longhorn\/longhorn-manager controller\/volume_controller\.go/);
  expect(text('service.eks.amazonaws.com/resources')).toMatch(/Source +None was found/);
});
