import { describe, expect, it } from 'vitest';
import { builtInCatalog, type Catalog } from '../../src/catalog/catalog.ts';
import type { CatalogEntry } from '../../src/catalog/entry.ts';
import type { Guide } from '../../src/causes/article.ts';
import { causes } from '../../src/causes/registry.ts';
import { explain } from '../../src/explain/explain.ts';
import { causesPage } from '../../src/explain/markdown.ts';

const text = (topic?: string, catalog: Catalog = builtInCatalog) => explain(topic, catalog, 'text');
const json = (topic?: string, catalog: Catalog = builtInCatalog) =>
  JSON.parse(explain(topic, catalog, 'json'));
const unwrapped = (topic: string) => text(topic).replace(/( \\)?\s+/g, ' ');
const causeCodes = causes.map(({ code }) => code);
const topics = [...causeCodes, ...builtInCatalog.map((entry) => entry.finalizer)];

const own: CatalogEntry = {
  finalizer: 'longhorn.io',
  project: 'Ours\x1b[2J',
  controller: { description: 'ours\x1b[2J', runs: 'in-cluster', labels: { a: '\x1b[2J' } },
  loss: 'none',
  releases: [{ setting: { annotation: 'a', value: '$(x) y' }, effect: '\x1b[2J' }],
};

describe('explain', () => {
  it('keeps docs/causes.md up to date', async () => {
    await expect(causesPage()).toMatchFileSnapshot('../../docs/causes.md');
  });

  it.each(causeCodes)('has a meaning, a command to confirm and a fix for %s', (code) => {
    const article = json(code);
    expect(article).toMatchObject({ schemaVersion: 1, type: 'cause', code, meaning: expect.any(String) });
    expect(article.confirm[0].commands).not.toHaveLength(0);
    expect(article.fixes).not.toHaveLength(0);
  });

  it('orders every list of fixes by risk', () => {
    for (const topic of topics) {
      const document = json(topic);
      for (const { fixes } of (document.entries ?? [document]) as Guide[]) {
        const risks = fixes.map((fix) => `${fix.risk} `).join('');
        expect(risks, topic).toMatch(/^(repair )*(skip-cleanup )*(data-loss )*$/);
      }
    }
  });

  it('lists every topic when given none', () => {
    const list = text();
    for (const topic of topics) expect(list).toContain(topic);
    expect(json()).toMatchObject({ schemaVersion: 1, causes: causeCodes.map((code) => ({ code })) });
  });

  it('prints a finalizer', async () => {
    await expect(text('finalizer.managedresource.crossplane.io')).toMatchFileSnapshot('finalizer.golden');
  });

  it('says which resources a cleanup destroys, and which setting keeps them', () => {
    expect(unwrapped('strimzi.io/topic-operator')).toMatch(
      /destroys the Kafka topic.* Kept by the annotation strimzi.io\/managed=false/,
    );
    expect(unwrapped('finalizers.fluxcd.io')).toContain(
      'Kept by spec.prune: false, unless the object has spec.deletionPolicy: Delete or',
    );
    expect(text('service.k8s.aws/resources')).not.toContain('If it runs');
    expect(json('cephfilesystem.ceph.rook.io').entries).toMatchObject([{ cleanup: { does: 'destroys' } }]);
  });

  it('shows every entry that shares a name, but none that is overridden', () => {
    expect(json('finalizers.fluxcd.io').entries).toHaveLength(3);
    expect(json('controller.cattle.io/namespace-auth').entries).toHaveLength(1);
    expect(json('longhorn.io', [own, ...builtInCatalog]).entries).toMatchObject([{ loss: 'none' }]);
  });

  it('puts the name that was asked for into the commands of a prefix entry', () => {
    expect(unwrapped('external-attacher/ebs-csi')).toContain('--force-finalizer external-attacher/ebs-csi ');
  });

  it('never offers to remove the finalizer of a namespace or CRD, and rates removing pvc-protection as data-loss', () => {
    expect(text('kubernetes')).not.toContain('--force-finalizer');
    expect(text('customresourcecleanup.apiextensions.k8s.io')).not.toContain('--force-finalizer');
    expect(unwrapped('kubernetes.io/pvc-protection')).toContain('--max-risk data-loss');
  });

  it("escapes and quotes the text of a team's own catalog", () => {
    expect(text(undefined, [own]) + text('longhorn.io', [own])).not.toContain('\x1b');
    expect(text('longhorn.io', [own])).toContain("'a=$(x) y'");
  });

  it.each([
    ['controler-missing', 'Did you mean controller-missing?'],
    ['RBAC_GAP', 'Did you mean rbac-gap?'],
    ['pvc-protection', 'kubernetes.io/pvc-protection'],
    ['constructor', 'Run stuckctl explain'],
  ])('gives a hint for the unknown topic %s', (topic, hint) => {
    expect(() => text(topic)).toThrow(
      expect.objectContaining({ name: 'UserError', hint: expect.stringContaining(hint) }),
    );
  });
});
