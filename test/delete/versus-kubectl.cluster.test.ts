import { afterAll, beforeAll, describe, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { namespace } from '../cluster/manifests/core.ts';
import { sleep } from '../cluster/wait.ts';
import { hangingTeardowns } from './hanging-teardowns.ts';
import { argumentsOf, deleterOn, expectGone, expectLive, namesIn } from './rig.ts';

const pairs = hangingTeardowns.map((make) => ({ blind: make('blind-'), ordered: make('ordered-') }));
let cluster = null;

beforeAll(async () => {
  const all = pairs.flatMap(({ blind, ordered }) => [blind, ordered]);
  cluster = await startCluster({ crds: all.flatMap(({ crds }) => crds) });
  await Promise.all(all.map(({ install }) => install(cluster)));
});
afterAll(() => cluster?.stop());

describe.concurrent('a teardown that hangs under kubectl delete finishes under stuckctl delete', () => {
  test.for(pairs)('$blind.name', async ({ blind, ordered }, { expect }) => {
    // On a busy machine, one pass of the namespace controller takes longer than a drain.
    const { drains = {} } = blind;
    drains.paused = true;
    const blindly = argumentsOf(cluster, { ...blind, targets: blind.blindly ?? blind.targets });
    expect(await cluster.kubectl('delete', blindly, '--wait=false', '--ignore-not-found')).toMatchObject({
      code: 0,
    });
    for (const object of blind.hangs) await cluster.waitTerminating(object);
    if (blind.drains) await cluster.waitFor(namespace(blind.id), ({ status }) => status.conditions);
    drains.paused = false;
    const hungAt = Date.now();

    const user = await deleterOn(cluster);
    const target = argumentsOf(cluster, ordered);
    const { safeOrder } = JSON.parse((await user.stuckctl('preflight', '-ojson', target)).stdout);
    const run = await user.delete(target, '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0, ended: 'cleared', remaining: [] });
    expect(run.leaks.length).toBe(ordered.leaves?.length ?? 0);
    await expectGone(cluster, ...ordered.hangs, ...(ordered.targets ?? ordered.manifests));
    if (ordered.cleaned) expect(ordered.cleaned).toContain('main');
    const actions = run.steps.flatMap(({ changes }) => changes.map(({ action }) => action));
    expect(actions.filter((action) => action !== 'delete')).toEqual(ordered.repairs ?? []);
    const deletes = user.writes().filter(({ verb }) => verb === 'delete');
    expect(user.writes().length - deletes.length).toBe(ordered.repairs?.length ?? 0);
    if (ordered.order) expect(deletes.map(({ resource }) => resource)).toEqual(ordered.order);

    // The deletes of one stage are sent concurrently, and may match several preflight commands.
    const placeOf = ({ command }) =>
      safeOrder.findIndex((each) => each.includes(` ${command.split(' ')[2]} `));
    const places = run.steps.flatMap(({ stage, changes }) => (stage ? changes.map(placeOf).toSorted() : []));
    expect(places.length).toBeGreaterThan(0);
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted());
    for (const object of ordered.leaves ?? []) {
      await expectLive(cluster, object);
      expect(namesIn(run.leftovers)).toContain(`${object.kind}/${object.metadata.name}`);
    }
    expect(await user.delete(target, '--yes')).toMatchObject({ code: 0, ended: 'nothing-to-do', steps: [] });

    // Wait several times as long as any of these cleanups takes.
    await sleep(Math.max(0, hungAt + 30_000 - Date.now()));
    for (const object of blind.hangs) expect(await cluster.exists(object)).toBe(true);
  });
});
