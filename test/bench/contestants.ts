import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Exit } from '../../src/cli/io.ts';
import { stuckctlBin } from '../cluster/command.ts';
import { writeKubeconfig } from '../cluster/control-plane/kubeconfig.ts';

const TERMINATING = '{range .items[?(@.metadata.deletionTimestamp)]}{.metadata.uid}{"\\n"}{end}';
const lines = (text) => text.split('\n').filter(Boolean);

/** The kubelet is stopped, so no log can be read. */
function assertReadAll({ coverage }) {
  const gaps = coverage.gaps.filter(({ resource }) => resource !== 'pods/log');
  assert.deepEqual(gaps, []);
}

/** Returns three commands that find terminating objects, and audit. Each reaches the cluster at `url`. */
export async function contestantsFor(cluster, url) {
  const server = { directory: cluster.directory, url, ca: cluster.authority.cert };
  const { admin: token } = cluster.apiServer.tokens;
  const env = {
    KUBECONFIG: writeKubeconfig(server, { token }),
    KUBECACHEDIR: join(cluster.directory, 'kubectl-cache'),
  };
  const assertFinds = (name, uids) =>
    assert.deepEqual(uids.toSorted(), cluster.stuck.toSorted(), `${name} found other objects`);

  // This run is not timed. It also makes the server fill the caches that it only fills on demand.
  const first = await cluster.stuckctl(['diagnose', '--stuck-after=0s', '-o', 'json'], { env });
  assert.equal(first.code, Exit.stuck, first.stderr);
  const report = JSON.parse(first.stdout);
  assertReadAll(report);
  assertFinds(
    'stuckctl',
    report.objects.filter(({ state }) => state === 'stuck').map(({ uid }) => uid),
  );

  // Untimed too, so kubectl starts with its discovery cache full.
  const listing = ['api-resources', '--verbs=list,delete', '-o', 'name'];
  const { stdout: names } = await cluster.run(cluster.binaries.kubectl, listing, { env });
  const types = lines(names).filter((type) => type !== 'events.events.k8s.io');
  assert.equal(types.length, report.coverage.typesRead);

  const abandoned = [];
  for (const type of cluster.types.filter(({ group }) => group === cluster.types[0].group)) {
    for (const { metadata } of await cluster.list(type))
      if (metadata.finalizers && !metadata.deletionTimestamp)
        abandoned.push(`${type.crd.metadata.name}/${metadata.namespace}/${metadata.name}`);
  }
  abandoned.sort();

  const stuckctl = {
    name: 'stuckctl',
    command: process.execPath,
    args: [stuckctlBin, 'diagnose', '--stuck-after=0s'],
    env,
    check({ code, stdout, stderr }) {
      assert.equal(code, Exit.stuck, stderr);
      assert.equal(Number.parseInt(stdout.replaceAll(',', ''), 10), cluster.stuck.length, stdout);
    },
  };
  const audit = {
    name: 'audit',
    command: process.execPath,
    args: [stuckctlBin, 'audit', '-o', 'json', '--exit-zero'],
    env,
    check({ code, stdout, stderr }) {
      assert.equal(code, Exit.clean, stderr);
      const { hazards, coverage } = JSON.parse(stdout);
      assertReadAll({ coverage });
      // kube-controller-manager is stopped too, which is a hazard for every object with a built-in finalizer.
      const atRisk = hazards.flatMap(({ subject, objects }) =>
        subject.name === 'kube-controller-manager' ? [] : objects,
      );
      assert.deepEqual(atRisk.map(({ id }) => id).sort(), abandoned, 'audit found other objects');
    },
  };
  const floor = {
    name: 'floor',
    command: process.execPath,
    args: [join(import.meta.dirname, 'floor.js')],
    env: { FLOOR_SERVER: JSON.stringify({ ...server, token }) },
    check({ code, stdout, stderr }) {
      assert.equal(code, 0, stderr);
      assert.equal(JSON.parse(stdout).types, types.length);
    },
  };
  const kubectl = {
    name: 'kubectl',
    once: true,
    command: cluster.binaries.kubectl,
    args: ['get', types.join(), '-A', '--chunk-size=0', '-o', `jsonpath=${TERMINATING}`],
    env,
    check({ code, stdout, stderr }) {
      assert.equal(code, 0, stderr);
      assertFinds('kubectl', lines(stdout));
    },
  };
  return { report, stuckctl, audit, floor, kubectl };
}
