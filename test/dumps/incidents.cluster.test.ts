import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { stage } from '../cluster/scenario.ts';
import { incidentA } from '../cluster/scenarios/incident-a.ts';
import { incidentB } from '../cluster/scenarios/incident-b.ts';
import { incidentC } from '../cluster/scenarios/incident-c.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';
import { mustGather, supportBundle } from './collectors.ts';
import { read, readErrorsIn, readsIn, tarGz, writeFiles } from './samples.ts';

const incidents = { a: incidentA(), b: incidentB(), c: incidentC(), d: incidentD() };
let cluster = null;
let live = null;

const pathOf = (name) => join(cluster.directory, 'dumps', name);

async function kubectl(...args) {
  const { code, stdout, stderr } = await cluster.kubectl(...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

async function diagnose(...args) {
  const { code, stdout, stderr } = await cluster.stuckctl([
    'diagnose',
    '--stuck-after=0s',
    '-ojson',
    ...args,
  ]);
  expect([2, 3], stderr).toContain(code);
  return JSON.parse(stdout);
}

/** For each object that an incident leaves stuck, its root causes and their culprits. */
function causesOf(report, letters) {
  const stuck = [...letters].flatMap((letter) =>
    incidents[letter].expected.flatMap(({ objects }) => objects),
  );
  return Object.fromEntries(
    stuck.map(({ kind, namespace, name }) => {
      const found = report.objects.find(
        (o) => o.kind === kind && o.namespace === namespace && o.name === name,
      );
      const causes = report.causes.filter(({ id }) => found?.causes.includes(id));
      return [
        `${kind} ${name}`,
        causes.map(({ code, subject }) => `${code} ${subject?.kind} ${subject?.name}`).sort(),
      ];
    }),
  );
}

async function dumpWithKubectl() {
  const types = (await kubectl('api-resources', '--verbs=list', '-oname')).trim().split('\n');
  const everything = ['get', types.join(), '-A'];
  const crds = Object.values(incidents).flatMap((incident) =>
    incident.crds.map(({ metadata }) => metadata.name),
  );
  const custom = ['get', ['crd', ...new Set(crds)].join(), '-A', '-oyaml'];
  const clusterInfo = ['cluster-info', 'dump', '--namespaces=cnv,hostpath-provisioner'];
  const save = async (name, ...args) => writeFiles(pathOf(''), { [name]: await kubectl(...args) });
  // Run in parallel, because kubectl throttles itself.
  await Promise.all([
    save('all.yaml', everything, '-oyaml'),
    save('all.json', everything, '-ojson', '--show-managed-fields'),
    save('custom.yaml', custom),
    save('cluster-info.txt', clusterInfo),
    save('cluster-info.yaml', clusterInfo, '-oyaml'),
    kubectl(clusterInfo, '--output-directory', pathOf('cluster-info')),
    kubectl(clusterInfo, '--output-directory', pathOf('cluster-info-and-custom')),
    save('cluster-info-and-custom/custom.yaml', custom),
  ]);
}

async function dumpInLayouts() {
  const bundle = await supportBundle(cluster);
  const gather = await mustGather(cluster);
  const without = (files, pattern) =>
    Object.fromEntries(Object.entries(files).filter(([path]) => !pattern.test(path)));
  writeFiles(pathOf('bundle'), bundle);
  writeFiles(pathOf('gather'), gather);
  writeFiles(
    pathOf('gather-without-rbac'),
    without(gather, /\/(rbac\.authorization\.k8s\.io|serviceaccounts)\//),
  );
  writeFiles(pathOf('bundle-without-cnv'), without(bundle, /\/(cnv\/|[a-z]+\/cnv\.json$)/));
  writeFiles(pathOf(''), {
    'bundle.tar.gz': await tarGz(bundle, { savedAt: Date.now() }),
    'gather.tar.gz': await tarGz(gather, { savedAt: Date.now() }),
  });
}

beforeAll(async () => {
  const scenarios = Object.values(incidents);
  cluster = await startCluster({ scenarios });
  await stage(cluster, scenarios);
  await Promise.all([dumpWithKubectl(), dumpInLayouts()]);
  live = await diagnose();
});
afterAll(() => cluster?.stop());

// Incident B shows only in its operator's log, which `kubectl get` omits. Incident C leaves nothing of its operator,
// so the diagnosis needs the workloads of all namespaces, and a must-gather has no list of namespaces.
test.each([
  ['all.yaml', 'ad'],
  ['all.json', 'acd'],
  ['gather', 'abd'],
  ['gather.tar.gz', 'abd'],
  ['bundle', 'abcd'],
  ['bundle.tar.gz', 'abcd'],
  ['custom.yaml', 'd'],
])('%s gives the same causes as the cluster for %s', async (name, letters) => {
  const report = await diagnose('--from', pathOf(name));
  expect(causesOf(report, letters)).toEqual(causesOf(live, letters));
  expect(Object.values(causesOf(report, letters))).not.toContainEqual([]);
  expect(report.coverage.complete).toBe(false);
  expect(report.coverage.gaps.filter(({ reason }) => reason !== 'not-collected')).toEqual([]);
});

test.each([
  'all.yaml',
  'custom.yaml',
  'gather',
  'gather-without-rbac',
  'bundle-without-cnv',
  'cluster-info-and-custom',
])('%s is partial, so a controller is at most possibly missing', async (name) => {
  const { causes } = await diagnose('--from', pathOf(name));
  expect(causes).not.toEqual([]);
  const missing = causes.filter(({ code }) => code === 'controller-missing');
  expect(missing.filter(({ confidence }) => confidence !== 'possible')).toEqual([]);
});

test.each(['cluster-info', 'cluster-info.txt', 'cluster-info.yaml'])(
  '%s has the workloads but none of the stuck objects, and exits 3',
  async (name) => {
    const snapshot = await read(pathOf(name));
    expect(snapshot.source.layout).toBe('cluster-info');
    expect(readErrorsIn(snapshot)).toEqual([]);
    expect(readsIn(snapshot)).toEqual(expect.arrayContaining(['nodes', 'pods in cnv']));
    expect(snapshot.gaps.map(({ resource }) => resource)).not.toContain('pods/log');
    expect((await cluster.stuckctl(['diagnose', '--from', pathOf(name)])).code).toBe(3);
  },
);

test("without managedFields, which kubectl's YAML leaves out, a deleted operator is only a hint", async () => {
  const { causes } = await diagnose('--from', pathOf('all.yaml'));
  const cause = causes.find(({ finalizers }) => finalizers.includes('example.com'));
  expect(cause).toMatchObject({ code: 'controller-missing', confidence: 'possible' });
  expect(JSON.stringify(cause.evidence)).toContain('memcached-operator');
});
