import { expect, test } from 'vitest';
import { DELETED, list, object, pod, readDirectory, readFile, SAVED, widget, yaml } from './samples.ts';

const at = (clock) => `2025-03-01T${clock}.000Z`;
const lease = (id, clock) =>
  object('coordination.k8s.io/v1', 'Lease', id, { spec: { renewTime: at(clock) } });
const event = (clock) => object('v1', 'Event', 'shop/e', { lastTimestamp: at(clock) });
const written = pod('shop/web', { metadata: { creationTimestamp: at('09:30:00') } });

// The widget was deleted at 09:00, and the file was saved at 12:00.
test.each([
  ['the deletion is the latest timestamp', [], SAVED],
  ['a one-off write came later', [written], SAVED],
  ['a Lease stopped around the deletion', [lease('ops/ctl', '09:00:10')], SAVED],
  ['a node stopped its heartbeat long before', [lease('kube-node-lease/n1', '08:30:00')], SAVED],
  ['a Lease renewed long after', [lease('ops/ctl', '10:00:00')], at('10:00:00')],
  ['an event came long after', [event('10:00:00'), written], at('10:00:00')],
  [
    'a heartbeat shows that the deletion is recent',
    [lease('kube-node-lease/n1', '09:00:05')],
    at('09:00:05'),
  ],
])('the capture time when %s', async (_, others, expected) => {
  const { source } = await readFile(yaml(list([widget('shop/w1'), ...others])));
  expect(source.observedAt).toBe(expected);
});

test("a pod's grace period deadline is not taken for the capture time", async () => {
  const metadata = { deletionTimestamp: at('12:59:00'), deletionGracePeriodSeconds: 3600 };
  expect((await readFile(yaml(pod('shop/web', { metadata })))).source.observedAt).toBe(SAVED);
});

test('a file time earlier than the content is ignored', async () => {
  const { source } = await readFile(yaml(widget('shop/w1')), '1980-01-01T00:00:00Z');
  expect(Date.parse(source.observedAt)).toBe(Date.parse(DELETED));
});

test("a bundle's name outweighs the file times of a later copy", async () => {
  const path =
    'support-bundle-2025-03-01T10_15_00/cluster-resources/custom-resources/widgets.example.com/shop.json';
  const { source } = await readDirectory({ [path]: [widget('shop/w1')] }, '2025-03-09T00:00:00Z');
  expect(source.observedAt).toBe(at('10:15:00'));
});
