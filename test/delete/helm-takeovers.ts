// Tests of objects in a release's manifest that another release has taken over.
import { expect } from 'vitest';
import { configMap, namespace, secret } from '../cluster/manifests/core.ts';
import { helmOn } from '../preflight/helm.ts';
import { project } from './projects.ts';
import { expectGone, expectLive, withHelm } from './rig.ts';

const annotate = (cluster, object, annotations) => cluster.patch(object, { metadata: { annotations } });

async function takeOver(cluster, home, object) {
  await annotate(cluster, object, { 'meta.helm.sh/release-name': 'next' });
  await helmOn(cluster).install('next', home, [object]);
}

let hasDrained = false;
const slow = project('overtaken', { controller: { cleanup: () => hasDrained } });

export const helmTakeovers = {
  async 'an object that another release has taken over causes a refusal, and the advice keeps the object'(
    cluster,
  ) {
    const [helm, user] = [helmOn(cluster), await withHelm(cluster)];
    const [home, login, app] = [
      namespace('adopted-data'),
      secret('adopted-data', 'login'),
      configMap('adopted', 'app'),
    ];
    await helm.install('shop', 'adopted', [home, login, app]);
    await takeOver(cluster, 'adopted', login);
    const target = ['--release', 'shop', '-n', 'adopted', '--yes', '--max-risk=data-loss'];
    expect(await user.delete(target)).toMatchObject({
      code: 2,
      refusals: [
        expect.stringMatching(
          /Secret adopted-data\/login, .* release adopted\/next.* annotate Namespace adopted-data and Secret/,
        ),
      ],
    });
    expect(user.writes()).toEqual([]);

    for (const each of [home, login]) await annotate(cluster, each, { 'helm.sh/resource-policy': 'keep' });
    await helm.upgrade('shop', 'adopted', [app]);
    expect(await user.delete(target)).toMatchObject({ code: 0 });
    await expectGone(cluster, app);
    await expectLive(cluster, home, login);
  },

  async 'the refusal names every object, because following its advice deletes any that it leaves out'(
    cluster,
  ) {
    const objects = Array.from({ length: 22 }, (_, index) => configMap('many', `part-${index}`));
    await helmOn(cluster).install('shop', 'many', objects);
    for (const each of objects) await annotate(cluster, each, { 'meta.helm.sh/release-name': 'next' });
    const run = await (await withHelm(cluster)).delete('--release', 'shop', '-n', 'many', '--yes');
    expect(new Set(run.refusals[0].match(/many\/part-\d+/g)).size).toBe(objects.length);
  },

  async 'a takeover during the wait for a stage stops helm uninstall from running'(cluster) {
    const [db, data] = [slow.object('db'), configMap('overtaken', 'data')];
    await slow.install(cluster);
    await helmOn(cluster).install('shop', 'overtaken', [db, data]);
    await cluster.waitFor(db, ({ metadata }) => metadata.finalizers);
    const running = (await withHelm(cluster)).delete('--release', 'shop', '-n', 'overtaken', '--yes');
    await cluster.waitTerminating(db);
    await takeOver(cluster, 'overtaken', data);
    hasDrained = true;
    expect(await running).toMatchObject({
      code: 2,
      refusals: [expect.stringContaining('ConfigMap overtaken/data')],
    });
    await expectLive(cluster, data);
  },
};
