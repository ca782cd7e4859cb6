import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { everything } from '../../src/diagnosis/scope.ts';
import { ApiError } from '../../src/kube/api-error.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { object, snapshotOf } from '../snapshot/build.ts';

// The readers here are fakes, because these tests cover only how src/collect interprets a response.

export const WIDGETS = 'widgets.example.com';
export const widget = (name, more) => object('example.com/v1', 'Widget', `shop/${name}`, more);
export const refTo = (name) => ({ type: WIDGETS, namespace: 'shop', name });

export const failure = (status, reason = '', message = 'it failed') =>
  new ApiError(message, { status, reason });
export const notFound = failure(404, 'NotFound', 'it is not found');
export const forbidden = failure(403, 'Forbidden');
export const failing = (error) => () => Promise.reject(error);
export const page = (items, resourceVersion = '') => ({ items, resourceVersion });

/** Fails every request except one for a CRD, which shows that the type still exists. */
export const failingExceptForCrd = (error) => async (address) => {
  if (address.resource !== 'customresourcedefinitions') throw error;
  return {};
};

export const options = { scope: everything, catalog: builtInCatalog, probe: true, progress: () => undefined };

/** Returns the collection after a metadata scan of these manifests: metadata, and no bodies. */
export function collectionOf(reader, manifests = [widget('a')]) {
  const { objects, reads, ...snapshot } = snapshotOf(manifests);
  return {
    reader,
    snapshot: { ...snapshot, reads: reads.map(({ type }) => ({ type, bodies: false })) },
    objects: new ObjectIndex(objects.map(({ body, ...metadata }) => metadata)),
    mayImpersonate: true,
    signal: undefined,
  };
}
