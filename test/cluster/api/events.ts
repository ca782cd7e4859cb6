import { randomBytes } from 'node:crypto';
import { ref } from './ref.ts';

/** Records events as client-go does: a repeat raises the count of the first one. */
export function eventRecorder(api, component) {
  const recorded = new Map();
  return async (object, reason, message, type = 'Warning') => {
    const key = `${object.metadata.uid} ${reason} ${message}`;
    const now = new Date().toISOString();
    const earlier = recorded.get(key);
    if (earlier && Date.now() - Date.parse(earlier.lastTimestamp) < 15_000) return;

    const { name, namespace = 'default', uid } = object.metadata;
    const sent = earlier
      ? api.patch(earlier, { count: earlier.count + 1, lastTimestamp: now })
      : api.create({
          apiVersion: 'v1',
          kind: 'Event',
          metadata: { name: `${name}.${randomBytes(8).toString('hex')}`, namespace },
          involvedObject: { ...ref(object), uid },
          source: { component },
          reportingComponent: component,
          firstTimestamp: now,
          lastTimestamp: now,
          count: 1,
          type,
          reason,
          message,
        });
    // Events are best effort: a terminating namespace refuses them.
    recorded.set(key, await sent.catch(() => undefined));
  };
}

export function eventsAbout(api, object, reason) {
  const { kind, name, namespace = 'default' } = ref(object);
  const fieldSelector = `involvedObject.kind=${kind},involvedObject.name=${name},reason=${reason}`;
  return api.list({ apiVersion: 'v1', kind: 'Event' }, { namespace, fieldSelector });
}
