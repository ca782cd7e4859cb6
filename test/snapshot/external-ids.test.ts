import { expect, test } from 'vitest';
import { externalIdsIn } from '../../src/snapshot/distil/external-ids.ts';
import { maskSnapshot } from '../../src/snapshot/mask.ts';
import { noAnswers } from '../../src/snapshot/question.ts';

const WIDGETS = 'widgets.example.com';
const found = (raw, type = WIDGETS) => externalIdsIn(type, raw)?.map(({ value }) => value) ?? [];

test.for([
  'arn:aws:rds:eu-west-1:123456789012:db:orders',
  '/subscriptions/0b1f6471-1bf0/resourceGroups/shop/providers/Microsoft.Sql/servers/orders',
  'projects/acme/zones/europe-west1-b/disks/orders',
  'https://www.googleapis.com/compute/v1/projects/acme/global/networks/shop',
  's3://acme-backups/orders',
  'vol-0a1b2c3d4e5f60718',
])('%s is found by its shape, in any field', (value) => {
  expect(externalIdsIn(WIDGETS, { spec: { a: [{ b: value }] } })).toEqual([{ path: 'spec.a.b', value }]);
});

test.for([
  [{ spec: { bucketName: 'x' } }],
  [{ spec: { bucket: { name: 'x' } } }],
  [{ spec: { csi: { volumeHandle: 'x' } } }],
  [{ spec: { dbInstanceIdentifier: 'x' } }],
  [{ status: { atProvider: { id: 'x' } } }],
  [{ status: { subnetIDs: ['x'] } }],
  [{ status: { loadBalancer: { ingress: [{ hostname: 'x' }] } } }],
])('%j is found by its field name', ([raw]) => {
  expect(found(raw)).toEqual(['x']);
});

test.for([
  [{ spec: { password: 'arn:aws:iam::1:hunter2' } }],
  [{ spec: { secretId: 'hunter2' } }],
  [{ status: { accessKeyId: 'hunter2' } }],
  [{ status: { credentials: { id: 'hunter2' } } }],
  [{ status: { webhookURL: 'https://chat.example/hunter2' } }],
  [{ spec: { values: { id: 'hunter2' } } }],
  [{ spec: { providerRef: { id: 'x' }, endpoint: 'https://api.example', uid: 'x', id: 'two words' } }],
])('%j has no external id', ([raw]) => {
  expect(found(raw)).toEqual([]);
});

test('a URL loses its login and its query, and the ARN of a key is kept', () => {
  const status = {
    url: 'postgres://admin:hun/ter2@db.example/orders?x=hunter2',
    keyArn: 'arn:aws:kms:r:1:key/a',
  };
  expect(found({ status })).toEqual(['arn:aws:kms:r:1:key/a', 'postgres://db.example/orders']);
});

test.for([
  [{ status: { podIP: '10.244.0.40', podIPs: [{ ip: '2600:1f14::5' }], hostIP: '198.51.100.7' } }],
  [{ status: { head: { podIP: '10.244.0.40', serviceIP: '34.118.224.9' } } }],
  [{ status: { address: '10.96.0.12:5672', ip: 'fd00::1', endpoint: '[fd00::1]:80' } }],
  [{ status: { url: 'http://source.flux-system.svc.cluster.local./a.tgz', host: 'db.shop.svc' } }],
  [{ status: { url: 'http://127.0.0.1:9091/a.tgz', uri: 'amqp://broker:5672', hostname: 'node1' } }],
  [{ spec: { queueName: 'main' }, status: { podIP: '10.244.0.40' } }],
  [{ status: { entries: [{ id: 'shop_web_apps_Deployment' }, { id: '_shop__Namespace' }] } }],
  [{ status: { id: '_system__reader_rbac.authorization.k8s.io_ClusterRole' } }],
])('%j is inside the cluster', ([raw]) => {
  expect(found(raw)).toEqual([]);
});

test.for([
  ['queueURL', 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders'],
  ['endpoint', 'orders.abc.eu-west-1.rds.amazonaws.com:5432'],
  ['host', 'orders.corp.internal'],
  ['publicIP', '203.0.113.7'],
  ['address', '2600:1f14::5'],
  ['loadBalancerIP', '10.0.3.4'],
  ['uri', 'az://backups/orders'],
  ['id', 'shop_orders_prod_Main'],
])('status.%s: %s is outside the cluster', ([key, value]) => {
  expect(found({ status: { [key]: value } })).toEqual([value]);
});

test('an ambiguous name is external if the object is that resource, or has another external identifier', () => {
  const spec = { queueName: 'orders' };
  const arn = 'arn:aws:sqs:eu-west-1:123456789012:orders';
  expect(found({ spec }, 'queues.example.com')).toEqual(['orders']);
  expect(found({ spec, status: { arn } })).toEqual([arn, 'orders']);
  expect(found({ spec: { azureFile: { shareName: 'data' } } }, 'persistentvolumes')).toEqual(['data']);
});

test('in-cluster values are dropped from a stored snapshot when it is read', () => {
  const bucket = { path: 'spec.bucketName', value: 'orders' };
  const podIp = { path: 'status.head.podIP', value: '10.244.0.40' };
  const { objects } = maskSnapshot({
    source: { type: 'cluster', observedAt: '2026-01-01T00:00:00Z' },
    types: [],
    discovered: true,
    reads: [],
    gaps: [],
    objects: [[podIp, bucket], [podIp]].map((externalIds, index) => ({
      type: WIDGETS,
      name: `w${index}`,
      uid: `u${index}`,
      body: { externalIds },
    })),
    answers: noAnswers(),
    failures: {},
  });
  expect(objects.map(({ body }) => body?.externalIds)).toEqual([[bucket], undefined]);
});
