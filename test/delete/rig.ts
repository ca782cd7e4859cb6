import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { provideHelm } from '../cluster/binaries.ts';
import { targetArguments } from '../cluster/scenario.ts';

/** The arguments that `kubectl delete` and `stuckctl delete` have in common. */
export function argumentsOf(cluster, { id, targets, manifests, cascade = 'background' }) {
  if (targets) return [...targetArguments(targets), `--cascade=${cascade}`];
  const file = join(cluster.directory, `${id}.yaml`);
  writeFileSync(file, manifests.map((manifest) => `---\n${JSON.stringify(manifest)}\n`).join(''));
  return ['-f', file, `--cascade=${cascade}`];
}

/** On a busy machine a healthy namespace can take over a minute, and would get a wake step. A test's own flag wins. */
const STUCK_AFTER = '--stuck-after=4m';

let users = 0;

/** Runs each command as a new user (a cluster admin by default), so that `writes` returns only this test's writes. */
export async function deleterOn(cluster, { env, ...rights } = {}) {
  const user = `deleter-${++users}`;
  const kubeconfig = await cluster.userKubeconfig(
    user,
    rights.rules ? rights : { groups: ['system:masters'] },
  );
  const mark = cluster.audit.mark();
  const options = { kubeconfig, env };
  const writes = () => cluster.audit.writes(mark).filter((write) => write.user === user);
  return {
    kubeconfig,
    writes,
    /** Returns the writes that the API server accepted, each in the form `delete widgets/a`. */
    changes: () =>
      writes().flatMap(({ verb, resource, name, code }) => (code < 300 ? `${verb} ${resource}/${name}` : [])),
    stuckctl: (...args) => cluster.stuckctl(args.flat(), options),
    spawn: (...args) => cluster.spawnStuckctl(['delete', ...args.flat()], options),
    async delete(...args) {
      const command = ['delete', '-ojson', STUCK_AFTER, ...args.flat()];
      const { code, stdout, stderr } = await cluster.stuckctl(command, options);
      expect(stdout, stderr).not.toBe('');
      const outcome = JSON.parse(stdout);
      return { code, stderr: [stderr, ...(outcome.refusals ?? [])].join('\n'), ...outcome };
    },
  };
}

export const helmEnv = (cluster) => ({
  PATH: `${dirname(provideHelm())}:${process.env.PATH}`,
  KUBECACHEDIR: `${cluster.directory}/kubectl-cache`,
});
export const withHelm = (cluster, env) => deleterOn(cluster, { env: { ...helmEnv(cluster), ...env } });

export async function adopt(cluster, dependent, owner) {
  const ownerReferences = [ownerReference(await cluster.get(owner))];
  await cluster.patch(dependent, { metadata: { ownerReferences } });
}

export const namesIn = (objects = []) => objects.map(({ kind, name }) => `${kind}/${name}`).sort();

export async function expectLive(cluster, ...objects) {
  for (const object of objects) {
    const found = await cluster.get(object);
    expect(found?.metadata.name).toBe(object.metadata.name);
    expect(found.metadata.deletionTimestamp).toBeUndefined();
  }
}

export async function expectGone(cluster, ...objects) {
  for (const object of objects) expect(await cluster.exists(object), object.metadata.name).toBe(false);
}
