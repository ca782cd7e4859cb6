import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { forecast } from '../../src/preflight/forecast.ts';
import { namesAmong, wordsIn } from '../../src/snapshot/names.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { printed } from '../report/printed.ts';
import { addedBy, object, operator, rule, snapshotOf } from '../snapshot/build.ts';

const node = object('v1', 'Node', 'node', { status: { conditions: [{ type: 'Ready', status: 'True' }] } });

/** Each target is a kind and a path, as in `Widget:shop/w1`. */
export function forecastOf(manifests, targets, { cascade = 'background', ...options } = {}) {
  const snapshot = snapshotOf([node, ...manifests], options);
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  for (const { uid, type, body } of snapshot.objects) {
    const raw = manifests.find(({ metadata }) => metadata.uid === uid);
    const words = wordsIn(type, raw);
    if (body && words) Object.assign(body, namesAmong(words, view.objects.names(), view.snapshot.types));
  }
  const roots = targets.map((target) => snapshot.objects.find(({ uid }) => uid === target));
  return printed(forecast(view, roots, [], cascade));
}

export const names = (objects) => objects.map(({ name }) => name);
export const hazardsIn = ({ hazards }) => hazards.map(({ code, objects }) => `${code} ${names(objects)}`);
export const deleting = (words) => `kubectl delete ${words} --ignore-not-found --wait --timeout=5m`;

export const FINALIZER = 'example.com/cleanup';
export const widget = object('example.com/v1', 'Widget', 'shop/w1', {
  metadata: { finalizers: [FINALIZER], managedFields: [addedBy('widget-operator', FINALIZER)] },
});
export const operatorIn = (namespace, options) =>
  operator(
    `${namespace}/widget-operator`,
    [rule('example.com', ['widgets'], ['get', 'list', 'watch', 'update'])],
    options,
  );
