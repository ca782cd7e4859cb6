import { describe, expect, it } from 'vitest';
import { builtInCatalog, findCatalogEntry } from '../../src/catalog/catalog.ts';
import { destroys } from '../../src/catalog/cleanup.ts';
import type { CatalogEntry, Setting } from '../../src/catalog/entry.ts';
import { matches } from '../../src/snapshot/blocking-settings.ts';
import { distil } from '../../src/snapshot/distil/object.ts';

function manifestWith(setting: Setting): object {
  if ('field' in setting) {
    const body = setting.field
      .split('.')
      .reduceRight<unknown>((inner, key) => ({ [key]: inner }), setting.value);
    return { metadata: { name: 'one' }, ...(body as object) };
  }
  if ('annotationPrefix' in setting) return manifestWith({ annotation: `${setting.annotationPrefix}x` });
  const [map, key] = 'label' in setting ? ['labels', setting.label] : ['annotations', setting.annotation];
  return { metadata: { name: 'one', [map]: { [key]: setting.value ?? 'anything' } } };
}

function lostInDistillation(catalog: readonly CatalogEntry[]): Setting[] {
  return catalog
    .flatMap(({ cleanup }) => cleanup?.keptBy ?? [])
    .flatMap(({ setting, onlyIf, unless = [] }) => [setting, ...(onlyIf ? [onlyIf] : []), ...unless])
    .filter(
      (setting) => matches(distil('tanks.example.org', manifestWith(setting), catalog), setting).length === 0,
    );
}

describe('a cleanup', () => {
  it.each([
    ['strimzi.io/topic-operator', 'KafkaTopic', /^destroys .*Kafka topic/],
    ['cephfilesystem.ceph.rook.io', 'CephFilesystem', /^destroys .*filesystem/],
    ['longhorn.io', 'Volume', /^destroys/],
    ['longhorn.io', 'Backup', /^destroys/],
    ['finalizers.rds.services.k8s.aws/DBInstance', 'DBInstance', /^destroys .*RDS/],
    ['karpenter.sh/termination', 'NodeClaim', /^destroys .*local disks/],
    ['delete-pxc-pvc', 'PerconaXtraDBCluster', /^destroys .*PVCs/],
    ['finalizers.fluxcd.io', 'Kustomization', /^prunes/],
    ['finalizers.fluxcd.io', 'HelmRelease', /^prunes/],
    ['resources-finalizer.argocd.argoproj.io', 'Application', /^prunes/],
    ['resources-finalizer.argocd.argoproj.io/foreground', 'Application', /^prunes/],
    ['resources-finalizer.argocd.argoproj.io/background', 'Application', /^prunes/],
    ['wrangler.cattle.io/on-helm-chart-remove', 'HelmChart', /^prunes/],
  ])('is stated for %s on %s', (finalizer, kind, expected) => {
    const cleanup = findCatalogEntry(builtInCatalog, finalizer, kind)?.cleanup;
    expect(`${cleanup?.does} ${cleanup?.what}`).toMatch(expected);
  });

  it.each([
    ['finalizers.fluxcd.io', 'GitRepository'],
    ['resources-finalizer.argocd.argoproj.io', 'AppProject'],
    ['longhorn.io', 'Engine'],
    ['service.k8s.aws/resources', 'Service'],
    ['external-provisioner.volume.kubernetes.io/finalizer', 'PersistentVolume'],
  ])('is not stated for %s on %s', (finalizer, kind) => {
    expect(findCatalogEntry(builtInCatalog, finalizer, kind)).not.toHaveProperty('cleanup');
  });
});

describe('the settings that keep data', () => {
  it('all survive distillation', () => {
    expect(lostInDistillation(builtInCatalog)).toEqual([]);
  });

  it("survive distillation in a team's entry, with their conditions", () => {
    const mode = (value: string): Setting => ({ annotation: 'example.org/mode', value });
    const unread = { field: 'spec.mode', value: 'keep' };
    const entry: CatalogEntry = {
      finalizer: 'example.org/drain',
      project: 'Tanks',
      controller: { description: 'the tank operator', runs: 'unknown' },
      loss: 'external',
      cleanup: destroys(
        'the water',
        { setting: mode('keep'), onlyIf: mode('full'), unless: [mode('purge')] },
        unread,
      ),
    };
    expect(lostInDistillation([entry])).toEqual([unread]);
  });

  it('each have a source', () => {
    expect(builtInCatalog.filter(({ cleanup, sources }) => cleanup?.keptBy && !sources?.length)).toEqual([]);
  });
});
