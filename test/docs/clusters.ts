// The cluster that each page of the manual assumes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, createNamespace, namespace } from '../cluster/manifests/core.ts';
import { runSlowPod, slowPod } from '../cluster/manifests/slow-pod.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { stage } from '../cluster/scenario.ts';
import { scaledToZero } from '../cluster/scenarios/scaled-to-zero.ts';
import { sleep } from '../cluster/wait.ts';
import { helmOn } from '../preflight/helm.ts';
import { blocksIn } from './pages.ts';

const shop = sampleProject('shop', 'Widget', { name: 'widget-operator', finalizer: 'example.com/cleanup' });
const preview = sampleProject('pr-42', 'Database', { namespace: 'pr-42', name: 'db-operator' });
const disk = provisionedVolume('shop', 'data');
/** A namespace's contents are deleted 5 seconds after the namespace. */
const pastStuckAfter = () => sleep(70_000);

export const crds = [...shop.crds, ...preview.crds, ...scaledToZero.crds];

const installRelease = (cluster) => helmOn(cluster).install('shop', 'shop', [configMap('shop', 'settings')]);
const installPreview = (cluster) => preview.install(cluster, preview.object('orders'));
const saveYaml = (cluster, page, name) =>
  writeFileSync(join(cluster.directory, name), blocksIn(page, /yaml/)[0].body);

async function mountDisk(cluster) {
  await createNamespace(cluster, 'shop');
  await disk.install(cluster);
  await runSlowPod(cluster, slowPod('shop', 'db-0', { volumes: [disk.mount] }));
}

/** Deletes a Widget, or its namespace, while its operator is scaled to zero. */
async function stickWidget(cluster, deleted = namespace('shop')) {
  await shop.install(cluster, shop.object('cart'));
  await cluster.patch(shop.operator.deployment, { spec: { replicas: 0 } });
  await shop.operator.silent(cluster);
  await cluster.delete(deleted);
  await pastStuckAfter();
}

/** Sticks the namespace again if an earlier command has finished its deletion. */
const keepShopStuck = async (cluster, command) => {
  if (command.includes('ns/shop') && !(await cluster.exists(namespace('shop')))) await stickWidget(cluster);
};

/** `setUp` runs once for the page, and `before` runs before each of its commands. */
export const clusters = {
  'README.md': { setUp: (cluster) => Promise.all([stickWidget(cluster), installPreview(cluster)]) },
  'docs/access.md': {
    async setUp(cluster) {
      saveYaml(cluster, 'docs/access.md', 'role.yaml');
      await stickWidget(cluster);
    },
  },
  'docs/automation.md': {
    setUp: stickWidget,
    async before(cluster, command) {
      if (!command.includes('pvc/data')) return;
      await cluster.patch(shop.operator.deployment, { spec: { replicas: 1 } });
      await cluster.waitGone([namespace('shop')]);
      await mountDisk(cluster);
    },
  },
  'docs/catalog.md': { setUp: (cluster) => saveYaml(cluster, 'docs/catalog.md', 'team.yaml') },
  'docs/contributing.md': { setUp: (cluster) => stage(cluster, [scaledToZero]) },
  'docs/delete.md': {
    async setUp(cluster) {
      const app = configMap('default', 'app');
      writeFileSync(join(cluster.directory, 'app.yaml'), JSON.stringify(app));
      await Promise.all([installPreview(cluster), installRelease(cluster), cluster.apply(app)]);
    },
  },
  'docs/diagnose.md': {
    async setUp(cluster) {
      await mountDisk(cluster);
      await installRelease(cluster);
      await cluster.delete(disk.claim);
      await stickWidget(cluster, shop.object('cart'));
    },
  },
  'docs/dumps.md': { setUp: stickWidget },
  'docs/rescue.md': {
    async setUp(cluster) {
      await mountDisk(cluster);
      await cluster.delete(disk.claim);
    },
    before: (cluster, command) => command.includes('ns/shop') && cluster.delete(namespace('shop')),
  },
  'docs/unblock.md': { before: keepShopStuck },
};
