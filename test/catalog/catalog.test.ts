import { describe, expect, it } from 'vitest';
import { builtInCatalog, findCatalogEntry } from '../../src/catalog/catalog.ts';
import type { CatalogEntry } from '../../src/catalog/entry.ts';
import { entrySchema } from '../../src/catalog/schema.ts';

const own = (finalizer: string, project = 'Ours'): CatalogEntry => ({
  finalizer,
  project,
  controller: { description: 'ours', runs: 'outside' },
  loss: 'data',
});

describe('findCatalogEntry', () => {
  it.each([
    ['controller.cattle.io/namespace-auth', 'controller.cattle.io/namespace-auth'],
    ['controller.cattle.io/other', 'controller.cattle.io/*'],
    ['networking.gke.io/ingress-finalizer', 'networking.gke.io/ingress-finalizer*'],
    ['external-attacher/ebs-csi-aws-com', 'external-attacher/*'],
    ['kubernetes.example.com/cleanup', undefined],
  ])('%s finds %s', (finalizer, expected) => {
    expect(findCatalogEntry(builtInCatalog, finalizer)?.finalizer).toBe(expected);
  });

  it('prefers an exact name, then the longest prefix, then the earlier entry', () => {
    const catalog = [own('a.io/*'), own('a.io/b*'), own('a.io/b', 'First'), own('a.io/b', 'Second')];
    expect(findCatalogEntry(catalog, 'a.io/b')?.project).toBe('First');
    expect(findCatalogEntry(catalog, 'a.io/bc')?.finalizer).toBe('a.io/b*');
  });

  it("lets a team's prefix outrank a built-in exact name", () => {
    expect(findCatalogEntry([own('longhorn.*'), ...builtInCatalog], 'longhorn.io')?.project).toBe('Ours');
  });

  it.each([
    ['finalizers.fluxcd.io', 'HelmRelease', 'helm-controller'],
    ['finalizers.fluxcd.io', 'GitRepository', 'source-controller'],
    ['resources-finalizer.argocd.argoproj.io', 'ApplicationSet', 'ApplicationSet controller'],
    ['resources-finalizer.argocd.argoproj.io', 'Application', 'application controller'],
    ['resources-finalizer.argocd.argoproj.io', undefined, 'application controller'],
  ])('tells %s apart on %s', (finalizer, kind, controller) => {
    expect(findCatalogEntry(builtInCatalog, finalizer, kind)?.controller.description).toContain(controller);
  });

  it("does not use another kind's entry", () => {
    expect(findCatalogEntry(builtInCatalog, 'finalizers.fluxcd.io', 'ImagePolicy')).toBeUndefined();
  });
});

describe('the built-in entries', () => {
  it("pass the rules for a team's entries, and are each reachable", () => {
    for (const entry of builtInCatalog) {
      expect(entrySchema.parse(entry)).toEqual(entry);
      expect(findCatalogEntry(builtInCatalog, entry.finalizer, entry.kinds?.[0])).toBe(entry);
    }
  });

  it('describe the loss wherever it is known', () => {
    expect(builtInCatalog.filter((entry) => entry.loss !== 'unknown' && !entry.loses)).toEqual([]);
  });

  it('cite their sources, or else never count a missing pod as evidence', () => {
    const unfounded = builtInCatalog.filter(
      ({ sources, controller }) => !sources || (sources.length === 0 && controller.runs === 'in-cluster'),
    );
    expect(unfounded).toEqual([]);
  });

  it('state the risk of their advice', () => {
    expect(builtInCatalog.filter((entry) => !entry.advice !== !entry.adviceRisk)).toEqual([]);
  });

  it('give workload names or labels for every in-cluster controller', () => {
    const unfindable = builtInCatalog.filter(
      ({ controller }) => controller.runs === 'in-cluster' && !controller.workloads && !controller.labels,
    );
    expect(unfindable).toEqual([]);
  });

  it.each([
    ['service.kubernetes.io/load-balancer-cleanup', 'maybe-outside'],
    ['external-provisioner.volume.kubernetes.io/finalizer', 'maybe-outside'],
    ['karpenter.sh/termination', 'maybe-outside'],
    ['controller.cattle.io/namespace-auth', 'maybe-outside'],
    ['argocd.argoproj.io/hook-finalizer', 'maybe-outside'],
    ['resources-finalizer.argocd.argoproj.io', 'maybe-outside'],
    ['finalizers.s3.services.k8s.aws/Bucket', 'maybe-outside'],
    ['karpenter.k8s.aws/termination', 'maybe-outside'],
    ['karpenter.azure.com/termination', 'maybe-outside'],
    ['wrangler.cattle.io/on-helm-chart-remove', 'maybe-outside'],
    ['template.openshift.io/finalizer', 'maybe-outside'],
    ['openshift.io/legacy-token', 'maybe-outside'],
    ['gke.networking.io/l4-ilb-v1', 'maybe-outside'],
    ['service.eks.amazonaws.com/resources', 'outside'],
    ['gke.networking.io/l4-ilb-v2', 'outside'],
    ['kopf.zalando.org/KopfFinalizerMarker', 'unknown'],
    ['wrangler.cattle.io/node', 'unknown'],
  ])('do not place the controller of %s in the cluster', (finalizer, runs) => {
    expect(findCatalogEntry(builtInCatalog, finalizer)?.controller.runs).toBe(runs);
  });

  it.each([
    'orphan',
    'kubernetes.io/pvc-protection',
    'longhorn.io',
    'cnrm.cloud.google.com/deletion-defender',
  ])('know that %s guards data', (finalizer) =>
    expect(findCatalogEntry(builtInCatalog, finalizer)?.loss).toBe('data'),
  );
});
