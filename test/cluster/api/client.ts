import { until } from '../wait.ts';
import { collectionPath, describeRef, objectPath, ref } from './ref.ts';
import { createTransport } from './transport.ts';

function absentAsUndefined(error) {
  if (error.code !== 404) throw error;
}

/** A small Kubernetes client. Each method that takes an object also accepts a manifest or a ref. */
export function connect(identity) {
  const transport = createTransport(identity);
  const { request } = transport;

  const api = {
    ...transport,
    /** Returns undefined for an object that does not exist. */
    get: (object) => request('GET', objectPath(object)).catch(absentAsUndefined),
    exists: async (object) => (await api.get(object)) !== undefined,
    async list({ apiVersion, kind }, { namespace, ...query } = {}) {
      const path = `${collectionPath({ apiVersion, kind }, namespace)}?${new URLSearchParams(query)}`;
      const { items } = await request('GET', path);
      return items.map((item) => ({ apiVersion, kind, ...item }));
    },
    create: (manifest) => request('POST', collectionPath(manifest, ref(manifest).namespace), manifest),
    update: (object) => request('PUT', objectPath(object), object),
    /** An array is sent as a JSON patch, anything else as a merge patch. */
    patch(object, patch, subresource) {
      const type = `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`;
      return request('PATCH', objectPath(object, subresource), patch, type);
    },
    /** Creates or merges each manifest in turn, and returns the server's copy of the last one. */
    async apply(...manifests) {
      let applied = null;
      for (const manifest of manifests.flat()) {
        applied = await api.create(manifest).catch((error) => {
          if (error.reason !== 'AlreadyExists' || error.message.includes('being deleted')) throw error;
          return api.patch(manifest, manifest);
        });
      }
      return applied;
    },
    /** Does not wait. Propagates in the background, as kubectl does, unless the options say otherwise. */
    delete: (object, options = {}) =>
      request('DELETE', objectPath(object), { propagationPolicy: 'Background', ...options }).catch(
        absentAsUndefined,
      ),
    waitFor(object, test = () => true, timeout = undefined) {
      const check = async () => {
        const found = await api.get(object);
        return found && test(found) && found;
      };
      return until(`${describeRef(object)} to satisfy ${test}`, check, timeout);
    },
    waitCondition: (object, type, status = 'True') =>
      api.waitFor(object, (found) =>
        found.status?.conditions?.some((c) => c.type === type && c.status === status),
      ),
    waitTerminating: (object) => api.waitFor(object, (found) => found.metadata.deletionTimestamp),
    async waitGone(objects, timeout) {
      for (const object of [objects].flat()) {
        await until(`${describeRef(object)} to be deleted`, async () => !(await api.exists(object)), timeout);
      }
    },
  };
  return api;
}
