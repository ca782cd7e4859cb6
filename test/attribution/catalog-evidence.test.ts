import { expect, test } from 'vitest';
import { describeCatalogController } from '../../src/attribution/verdict-evidence.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { object, terminating } from '../snapshot/build.ts';
import { diagnoseAndPlan, widgetSnapshot } from './builders.ts';

test('a missing controller that has the name of its project is named once', () => {
  const queue = terminating(object('kueue.x-k8s.io/v1', 'ClusterQueue', 'batch'), [
    'kueue.x-k8s.io/resource-in-use',
  ]);
  const [{ evidence }] = diagnoseAndPlan(widgetSnapshot([queue])).causes;
  expect(evidence.filter(({ source }) => source === 'catalog').map(({ text }) => text)).toEqual([
    "The finalizer's controller was not found: Kueue.",
  ]);
});

test('the project and the usual workload name are added to a description that lacks them', () => {
  const controller = { description: 'the sync loop', workloads: ['*-sync', 'syncer'] };
  expect(describeCatalogController({ project: 'Acme', controller })).toBe(
    'the sync loop of Acme, usually named syncer',
  );
});

test('every catalog entry names its project, and does not repeat it', () => {
  for (const entry of builtInCatalog) {
    const project = entry.project.toLowerCase();
    const text = describeCatalogController(entry).toLowerCase();
    expect(text).toContain(project);
    const description = entry.controller.description.toLowerCase();
    expect(text.startsWith(`${description} of ${project}`), text).toBe(!description.includes(project));
  }
});
