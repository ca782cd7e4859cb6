import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Limits } from '../../src/dumps/limits.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import {
  crd,
  directory,
  idsIn,
  json,
  list,
  namespace,
  object,
  pod,
  read,
  readDirectory,
  readErrorsIn,
  readFile,
  readPiped,
  readsIn,
  tar,
  tarGz,
  under,
  widget,
  yaml,
} from './samples.ts';

const LOG = 'level=info msg="started"\nlevel=error msg="cannot clean up w1" token=hunter2hunter2\n';
const logOf = ({ answers }, previous = false) =>
  answers.logs[keyOf({ ask: 'logs', namespace: 'ops', pod: 'ctl', container: 'manager', previous })]?.map(
    ({ text }) => text,
  );
const EVIDENCE = ['token=***: cannot clean up w1'];

describe('must-gather', () => {
  const discovered = (name, resource, kind) => ({
    kind: 'APIGroupDiscoveryList',
    items: [
      {
        metadata: { name },
        versions: [
          {
            version: 'v1',
            resources: [{ resource, responseKind: { kind }, scope: 'Namespaced', verbs: ['list'] }],
          },
        ],
      },
    ],
  });
  const gather = (more) =>
    under('must-gather.local.1/image-sha256-0', {
      'namespaces/ops/pods/ctl/manager/manager/logs/current.log': LOG,
      'namespaces/ops/pods/ctl/manager/manager/logs/previous.log': 'panic: out of widgets\n',
      'namespaces/ops/pods/ctl/manager/manager/logs/previous.insecure.log': '',
      'namespaces/ops/pods/ctl/ctl.yaml': pod('ops/ctl'),
      'namespaces/ops/core/pods.yaml': list([pod('ops/ctl')], 'PodList'),
      'namespaces/ops/apps/deployments.yaml': list(null, 'DeploymentList', 'apps/v1'),
      'namespaces/ops/ops.yaml': namespace('ops'),
      'namespaces/shop/example.com/widgetry/w1.yaml': widget('shop/w1'),
      'cluster-scoped-resources/core/nodes/n1.yaml': object('v1', 'Node', 'n1'),
      'etcd_info/members.json': '{"members": [',
      'static/pod.yaml': pod('ops/static', { metadata: { uid: undefined } }),
      timestamp: '2025-03-01 11:00:00.5 +0100 CET m=+0.1\n2025-03-01 11:02:00.5 +0100 CET m=+120.1\n',
      ...more,
    });

  test('gives its objects, lists, logs and time', async () => {
    const snapshot = await readDirectory(gather());
    expect(snapshot.source).toMatchObject({ layout: 'must-gather', observedAt: '2025-03-01T10:02:00.000Z' });
    expect(idsIn(snapshot)).toEqual([
      'namespaces/ops',
      'nodes/n1',
      'pods/ops/ctl',
      'widgetry.example.com/shop/w1',
    ]);
    expect(readsIn(snapshot)).toEqual([
      'deployments.apps in ops',
      'nodes?',
      'pods in ops',
      'widgetry.example.com in shop?',
    ]);
    expect(readErrorsIn(snapshot)).toEqual([]);
    expect(logOf(snapshot)).toEqual(EVIDENCE);
    expect(logOf(snapshot, true)).toEqual(['out of widgets']);
  });

  test('reads the same from an archive, with logs before or after objects', async () => {
    const expected = await readDirectory(gather());
    const reversed = Object.fromEntries(Object.entries(gather()).reverse());
    expect(await readFile(await tarGz(gather()))).toEqual(expected);
    expect(await readFile(await tar(reversed))).toEqual(expected);
    expect(await readPiped(await tarGz(reversed))).toEqual(expected);
  });

  test('keeps the end of a long log', async () => {
    const log = `level=error msg="early w1"\n${'level=info msg="nothing to do"\n'.repeat(40_000)}${LOG}`;
    const files = gather({ 'namespaces/ops/pods/ctl/manager/manager/logs/current.log': log });
    expect(logOf(await readFile(await tarGz(files)))).toEqual(EVIDENCE);
  });

  test('has API discovery only with both discovery files', async () => {
    const core = { 'aggregated-discovery-api.yaml': discovered('', 'pods', 'Pod') };
    const groups = { 'aggregated-discovery-apis.yaml': discovered('apps', 'deployments', 'Deployment') };
    expect((await readDirectory(gather(core))).discovered).toBe(false);
    expect((await readDirectory(gather({ ...core, ...groups }))).discovered).toBe(true);
  });

  test.each([
    ['truncated', yaml(list([pod('ops/ctl'), pod('ops/other')], 'PodList')).replace(/kind: PodList.*/s, '')],
    ['a first page', { ...list([pod('ops/ctl')], 'PodList'), metadata: { continue: 'more' } }],
    ['from kubectl get', list([pod('ops/ctl')])],
    ['empty', ''],
  ])('a list that is %s proves no absence', async (_, content) => {
    const reads = readsIn(await readDirectory(gather({ 'namespaces/ops/core/pods.yaml': content })));
    expect(reads.filter((one) => one.startsWith('pods'))).toEqual(['pods in ops?']);
  });
});

describe('support bundle', () => {
  const resources = (groupVersion, name, kind) => ({
    groupVersion,
    resources: [
      { name, kind, namespaced: true, verbs: ['list'] },
      { name: `${name}/status`, kind, namespaced: true, verbs: ['get'] },
    ],
  });
  const { kind, apiVersion, ...bareCrd } = crd('Widget', 'widgets');
  const bundle = (more) => ({
    'bundle/version.yaml': 'apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n',
    'bundle/cluster-info/cluster_version.json': { string: 'v1.30.1' },
    ...under('bundle/cluster-resources', {
      'namespaces.json': list([namespace('ops'), namespace('shop')], 'NamespaceList'),
      'pods/ops.json': list([pod('ops/ctl')], 'PodList'),
      'pods/shop.json': list([], 'PodList'),
      'pvcs/shop.json': [],
      'pods/logs/ops/ctl/manager.log': LOG,
      'custom-resource-definitions.json': { metadata: {}, items: [bareCrd] },
      'custom-resources/widgets.example.com/shop.json': [widget('shop/w1')],
      'resources.json': [resources('v1', 'pods', 'Pod'), resources('apps/v1', 'deployments', 'Deployment')],
      'groups.json': [{ name: 'apps' }],
      'nodes-errors.json': 'null',
      ...more,
    }),
  });

  test('gives its objects, lists, logs and discovery', async () => {
    const links = { 'bundle/cluster-resources/custom-resources/widgets.example.com/shop.yaml': 'shop.json' };
    const snapshot = await readFile(await tarGz(bundle(), { links }));
    expect(snapshot).toMatchObject({
      source: { layout: 'support-bundle', serverVersion: 'v1.30.1' },
      discovered: true,
    });
    expect(readsIn(snapshot)).toEqual([
      'customresourcedefinitions.apiextensions.k8s.io',
      'namespaces',
      'pods',
      'widgets.example.com?',
      'widgets.example.com in shop',
    ]);
    expect(readErrorsIn(snapshot)).toEqual([]);
    expect(logOf(snapshot)).toEqual(EVIDENCE);
    expect(await readDirectory(bundle())).toEqual(snapshot);
  });

  test('is recognised from inside cluster-resources too', async () => {
    const snapshot = await read(join(directory(bundle()), 'bundle/cluster-resources'));
    expect(readsIn(snapshot)).toContain('pods');
  });

  test.each([
    ['namespaces were named', { 'namespaces.json': [namespace('ops'), namespace('shop')] }],
    ['one namespace is broken', { 'pods/shop.json': '{"items": [' }],
  ])('pods are not known cluster-wide when %s', async (_, more) => {
    const reads = readsIn(await readDirectory(bundle(more)));
    expect(reads).toContain('pods in ops');
    expect(reads).not.toContain('pods');
  });

  test('reports the errors in the bundle as gaps', async () => {
    const snapshot = await readDirectory(
      bundle({
        'roles-errors.json': { ops: 'roles is forbidden', shop: 'roles is forbidden' },
        'groups-resources-errors.json': ['metrics.k8s.io/v1beta1: unavailable'],
      }),
    );
    expect(snapshot.discovered).toBe(false);
    expect(snapshot.gaps.slice(0, 2)).toMatchObject([
      { resource: 'groups-resources', reason: 'error' },
      { resource: 'roles.rbac.authorization.k8s.io', reason: 'forbidden' },
    ]);
  });

  test('reads YAML that the redactor made invalid', async () => {
    const status = '  status:\n    ip: ***HIDDEN***\n    tcp://***HIDDEN***: a\n    tcp://***HIDDEN***: b\n';
    const path = 'custom-resources/widgets.example.com/ops.yaml';
    const snapshot = await readDirectory(bundle({ [path]: yaml([widget('ops/w2')]) + status }));
    expect(readErrorsIn(snapshot)).toEqual([]);
    expect(idsIn(snapshot)).toContain('widgets.example.com/ops/w2');
  });
});

describe('cluster-info dump', () => {
  const marker = (word) => `==== ${word} logs for container manager of pod ops/ctl ====\n`;
  const logs = `${marker('START')}{"kind": "Pod"\n${LOG.trim()}${marker('END')}`;
  const terminating = pod('ops/w1', { metadata: { deletionTimestamp: '2025-03-01T09:00:00Z' } });
  const lists = {
    nodes: list([], 'NodeList'),
    'ops/events': list([], 'EventList'),
    'ops/replication-controllers': list([], 'ReplicationControllerList'),
    'ops/services': list([], 'ServiceList'),
    'ops/daemonsets': list([], 'DaemonSetList', 'apps/v1'),
    'ops/deployments': list([], 'DeploymentList', 'apps/v1'),
    'ops/replicasets': list([], 'ReplicaSetList', 'apps/v1'),
    'ops/pods': list([pod('ops/ctl'), terminating], 'PodList'),
  };

  test('reads the same from a directory and from standard output', async () => {
    const files = Object.fromEntries(Object.entries(lists).map(([path, value]) => [`${path}.json`, value]));
    const snapshot = await readDirectory({ ...files, 'ops/ctl/logs.txt': logs });
    expect(snapshot.source.layout).toBe('cluster-info');
    expect(readsIn(snapshot)).toEqual(
      expect.arrayContaining(['nodes', 'deployments.apps in ops', 'pods in ops']),
    );
    expect(logOf(snapshot)).toEqual(EVIDENCE);
    expect(await readFile(Object.values(lists).map(json).join('') + logs)).toEqual(snapshot);
    expect(await readFile(Object.values(lists).map(yaml).join('---\n') + logs)).toEqual(snapshot);
  });

  test('keeps the end of a log that is past the size limit of a file', async () => {
    const files = Object.fromEntries(Object.entries(lists).map(([path, value]) => [`${path}.json`, value]));
    const root = directory({ ...files, 'ops/ctl/logs.txt': marker('START') });
    const path = join(root, 'ops/ctl/logs.txt');
    truncateSync(path, Limits.fileBytes);
    appendFileSync(path, `\n${LOG}${marker('END')}`);
    const snapshot = await read(root);
    expect([logOf(snapshot), readErrorsIn(snapshot)]).toEqual([EVIDENCE, []]);
  });
});
