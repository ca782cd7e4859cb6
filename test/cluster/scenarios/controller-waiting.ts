import { manifest, pod } from '../manifests/core.ts';
import { rule } from '../manifests/rbac.ts';
import { drain, setCondition } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { sleep } from '../wait.ts';

const images = { slow: 'registry.example/bakery/cool-down:v1', failing: 'registry.example/bakery/scrape:v1' };
const hold = {
  type: 'Movable',
  status: 'False',
  reason: 'HoldPresent',
  message: 'Moving is blocked by: HygieneAudit',
};

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
const podFor = (name, image, metadata) => pod('bakery', name, { image, restartPolicy: 'Never', metadata });
const jobFor = (name, image, metadata) =>
  manifest('batch/v1', 'Job', 'bakery', name, {
    metadata,
    spec: { template: { spec: podFor(name, image).spec } },
  });

const cleanups = {
  'deck-1': async (oven, { api, log }) => {
    const message = 'waiting for the gas supply to be shut off';
    if (!oven.status?.message) await api.patch(oven, { status: { message } }, 'status');
    log({ object: oven, message: 'looking at oven' });
  },
  'deck-2': (oven, { log }) => log({ object: oven, message: 'not moving: blocked by a hold' }),
  'deck-3': async (oven, { api, log }) => {
    const job = jobFor('deck-3-cool-down', images.slow, ownedBy(oven));
    if (!(await api.get(job))) await api.create(job);
    log({ object: oven, message: 'Cool-down Job status' });
  },
  'deck-4': async (oven, { api }) => {
    const scraper = podFor('deck-4-scrape', images.failing, ownedBy(oven));
    if (!(await api.get(scraper))) await api.create(scraper);
    await setCondition(api, oven, {
      type: 'Ready',
      status: 'False',
      reason: 'ScrapeFailed',
      message: 'pod deck-4-scrape failed; see its output',
    });
  },
};

async function cleanup(oven, context) {
  if (!cleanups[oven.metadata.name]) return drain(oven, context);
  await cleanups[oven.metadata.name](oven, context);
  return false;
}

const project = sampleProject('bakery', 'Oven', {
  extraRules: [jobFor(), podFor()].map((type) => rule(type, ['get', 'create'])),
  controller: { cleanup, sync: (oven, { api }) => oven.spec.held && setCondition(api, oven, hold) },
});
const ovens = [
  project.object('deck-1'),
  project.object('deck-2', { held: true }),
  project.object('deck-3'),
  project.object('deck-4'),
];
const [stating, held, cooling, scraping] = ovens;
const sound = project.object('deck-5', slowly);

/**
 * Four places for the reason: a status message (with a routine log line), an old condition (with a vague log line), a
 * running Job, and the log of a failed pod. The twin also owns a Job, but that Job is older than the twin's deletion.
 */
export const controllerWaiting = defineScenario({
  name: 'controller-waiting',
  crds: project.crds,
  async install(cluster) {
    cluster.kubelet.images.set(images.failing, {
      state: 'failed',
      output: ['scraping the deck', 'error: the ash drawer is jammed', 'bye'],
    });
    await project.install(cluster, ...ovens, sound);
    await cluster.apply(jobFor('deck-5-bake', images.slow, ownedBy(await cluster.get(sound))));
    await cluster.waitCondition(held, 'Movable', 'False');
  },
  async trigger(cluster) {
    // Timestamps have whole seconds.
    await sleep(1500);
    for (const oven of [...ovens, sound]) await cluster.delete(oven);
    for (const words of ['looking at oven', 'not moving']) await project.operator.logged(cluster, words);
    await cluster.waitFor(jobFor('deck-3-cool-down'), ({ status }) => status?.ready > 0);
    await cluster.waitFor(podFor('deck-4-scrape'), ({ status }) => status.phase === 'Failed');
  },
  expected: [
    { code: 'controller-waiting', confidence: 'confirmed', objects: [stating], mentions: ['gas supply'] },
    { code: 'controller-waiting', objects: [held], mentions: ['HygieneAudit'] },
    {
      code: 'controller-waiting',
      confidence: 'confirmed',
      objects: [cooling],
      mentions: ['deck-3-cool-down'],
    },
    { code: 'controller-error', confidence: 'confirmed', objects: [scraping], mentions: ['ash drawer'] },
  ],
  twins: [sound],
  targets: ovens,
});
