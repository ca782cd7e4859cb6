// Baseline: ten times the input costs 3.1 to 9.8 times the CPU, with events the worst. In more-causes, preflight and
// audit compare each finalizer with each deleted operator in its namespace, so they would miss the target at larger
// sizes.

import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundling } from '../../esbuild.options.js';
import { ownerReference } from '../cluster/api/ref.ts';
import { commandEnvironment, spawnCommand, stuckctlBin } from '../cluster/command.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { ago, object, operator, rule, terminating } from '../snapshot/build.ts';
import { race } from './measure.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const VERBS = ['get', 'list', 'watch', 'update'];

/** A type whose operator was deleted, with one live and one stuck object in each of `namespaces`. */
function abandoned(stem, namespaces) {
  const { group, plural, apiVersion, kind, crd } = customType(`${stem}.example.com`, 'Bucket');
  const metadata = { finalizers: [`${group}/empty`] };
  return [
    object(crd.apiVersion, crd.kind, crd.metadata.name, { spec: crd.spec }),
    ...operator(`operators/${stem}`, [rule(group, [plural], VERBS)], { gone: true }),
    ...namespaces.flatMap((namespace) => [
      terminating(object(apiVersion, kind, `${namespace}/old`, { metadata }), metadata.finalizers),
      object(apiVersion, kind, `${namespace}/new`, { metadata }),
    ]),
  ];
}

const teams = (count) => times(count, (index) => `team-${index}`);
const workloads = (count, namespaces) =>
  times(count, (i) => operator(`team-${i % namespaces}/app-${i}`, [rule('', ['configmaps'], VERBS)]));

function claimInUse(index) {
  const { claim, volume, mount } = provisionedVolume('team-0', `data-${index}`);
  const bound = ({ apiVersion, kind, spec }, path) =>
    object(apiVersion, kind, path, { spec, status: { phase: 'Bound' } });
  return [
    terminating(bound(claim, `team-0/data-${index}`), ['kubernetes.io/pvc-protection']),
    bound(volume, volume.metadata.name),
    object('v1', 'Pod', `team-0/db-${index}`, {
      spec: { nodeName: 'node', containers: [{ name: 'db', image: 'db:1' }], volumes: [mount] },
      status: { phase: 'Running' },
    }),
  ];
}

function eventful(count) {
  const objects = abandoned('store', teams(10));
  const stuck = objects.filter(({ metadata }) => metadata.deletionTimestamp);
  const events = times(count, (index) => {
    const about = stuck[index % stuck.length];
    const { namespace } = about.metadata;
    return object('v1', 'Event', `${namespace}/event-${index}`, {
      involvedObject: { ...ownerReference(about), namespace },
      type: 'Warning',
      reason: 'NotEmptied',
      message: `part ${index} could not be deleted`,
      lastTimestamp: ago(1000),
    });
  });
  return [...objects, ...events];
}

/** Deletions that each fail in their own way, each destroy a disk, and all refer to one terminating object. */
function aroundOneNeighbour(count) {
  const { group, plural, apiVersion, kind } = customType('docks.example.com', 'Dock');
  const dock = (name, fields) =>
    terminating(object(apiVersion, kind, `team-0/${name}`, fields), [`${group}/moor`]);
  const failing = times(count, (index) => {
    const word = index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
    const message = `failed to delete ${word}store: refused`;
    const conditions = [{ type: 'Ready', status: 'False', message, lastTransitionTime: ago(10) }];
    const owner = dock(`d${index}`, { spec: { dockRef: { name: 'pier' } }, status: { conditions } });
    const [{ kind, spec }, volume] = claimInUse(index);
    const metadata = { ownerReferences: [ownerReference(owner)] };
    return [owner, object('v1', kind, `team-0/data-${index}`, { spec, metadata }), volume];
  });
  return [...operator('operators/docks', [rule(group, [plural], VERBS)]), dock('pier'), ...failing];
}

/** Each function returns the smaller dump for 1, and the larger for 10. */
export const axes = {
  workloads: (scale) => [...abandoned('store', teams(50 * scale)), ...workloads(500 * scale, 50 * scale)],
  namespaces: (scale) => [...abandoned('store', teams(200 * scale)), ...workloads(500, 50)],
  causes: (scale) => times(50 * scale, (index) => abandoned(`store${index}`, teams(1))),
  neighbour: (scale) => aroundOneNeighbour(100 * scale),
  volumes: (scale) => times(500 * scale, claimInUse),
  events: (scale) => eventful(10_000 * scale),
};

/** The cost of each command on the two dumps of an axis. No cluster is used. */
export async function grow(axis, runs) {
  const directory = mkdtempSync(join(tmpdir(), 'stuckctl-growth-'));
  const fromList = join(directory, 'preflight-from-list.cjs');
  await build({
    ...bundling,
    entryPoints: [join(import.meta.dirname, 'preflight-from-list.ts')],
    outfile: fromList,
  });
  const machine = {
    audit: { mark: () => 0, requests: () => [] },
    spawn: (command, args, { env }) => spawnCommand(command, args, { env: commandEnvironment(env) }),
  };
  const contestants = [1, 10].flatMap((scale) => {
    const objects = axes[axis](scale);
    const namespaces = [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))];
    const items = [...namespaces.map((name) => object('v1', 'Namespace', name)), ...objects];
    const file = join(directory, `${scale}.json`);
    writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    const commands = {
      diagnose: [stuckctlBin, 'diagnose', '--stuck-after=0s', '--from', file, '--exit-zero'],
      preflight: [fromList, 'preflight', file],
      audit: [fromList, 'audit', file],
    };
    return Object.entries(commands).map(([name, args]) => ({
      name: `${name} ${scale}x`,
      command: process.execPath,
      args,
      check: ({ code, stderr }) => assert.equal(code, 0, stderr),
    }));
  });
  return race(machine, contestants, runs).finally(() => rmSync(directory, { recursive: true }));
}
