import { createInterface } from 'node:readline';
import { sleep } from '../wait.ts';
import { collectionPath } from './ref.ts';

const retryDelay = 3000;

/**
 * Watches a type and reconciles each object when it changes, one call at a time per object.
 * A reconcile that returns false or throws is tried again. Idle objects cost nothing.
 */
export async function workLoop({ api, type, namespace, signal, reconcile, onGone, onWatchError }) {
  const entries = new Map();

  async function work(entry) {
    clearTimeout(entry.retry);
    if (entry.busy || signal.aborted) return;
    entry.busy = true;
    const { object } = entry;
    const done = await reconcile(object).catch(() => false);
    entry.busy = false;
    if (entries.get(object.metadata.uid) !== entry) return;
    if (entry.object !== object) void work(entry);
    else if (done === false) entry.retry = setTimeout(work, retryDelay, entry).unref();
  }

  function changed(object) {
    const entry = entries.get(object.metadata.uid) ?? {};
    entries.set(object.metadata.uid, entry);
    entry.object = { apiVersion: type.apiVersion, kind: type.kind, ...object };
    void work(entry);
  }

  function gone(uid) {
    clearTimeout(entries.get(uid)?.retry);
    entries.delete(uid);
    onGone?.(uid);
  }

  async function listAndWatch() {
    const path = collectionPath(type, namespace);
    const { items, metadata } = await api.request('GET', path);
    const listed = new Set(items.map((item) => item.metadata.uid));
    for (const uid of entries.keys()) if (!listed.has(uid)) gone(uid);
    items.forEach(changed);

    const stream = await api.open('GET', `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`, {
      signal,
    });
    try {
      for await (const line of createInterface({ input: stream })) {
        const event = JSON.parse(line);
        if (event.type === 'DELETED') gone(event.object.metadata.uid);
        else if (event.type === 'ADDED' || event.type === 'MODIFIED') changed(event.object);
        else return;
      }
    } finally {
      stream.on('error', () => {}).destroy();
    }
  }

  while (!signal.aborted) {
    try {
      await listAndWatch();
      await sleep(500, signal);
    } catch (error) {
      if (!signal.aborted) onWatchError?.(error);
      await sleep(retryDelay, signal);
    }
  }
}
