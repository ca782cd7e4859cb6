import { expect } from 'vitest';
import { expectValidReport } from '../report/schema.ts';

/** Runs `diagnose` with --stuck-after=0s, and returns its report. */
export async function diagnose(cluster, args = [], options = {}) {
  const { code, stdout, stderr } = await cluster.stuckctl(
    ['diagnose', '--stuck-after=0s', '-ojson', ...args],
    options,
  );
  expect(stderr).toBe('');
  const report = JSON.parse(stdout);
  expectValidReport(report);
  return { ...report, code };
}

/** Runs `unblock` with --stuck-after=0s, and returns its outcome and the writes in the audit log. */
export async function unblock(cluster, args, options = {}) {
  const mark = cluster.audit.mark();
  const { code, stdout, stderr } = await cluster.stuckctl(
    ['unblock', '--stuck-after=0s', '-ojson', ...args],
    options,
  );
  return { ...(stdout && JSON.parse(stdout)), code, stderr, writes: cluster.audit.writes(mark) };
}

export async function finalizersOf(cluster, objects) {
  return Promise.all(objects.map(async (object) => (await cluster.get(object))?.metadata.finalizers));
}

/** The temporary grants that are in the cluster. */
export async function grantsIn(cluster) {
  const kinds = ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'];
  const lists = kinds.map((kind) =>
    cluster.list(
      { apiVersion: 'rbac.authorization.k8s.io/v1', kind },
      { labelSelector: 'stuckctl.io/temporary' },
    ),
  );
  return (await Promise.all(lists)).flat();
}
