import { setCondition } from '../operator/controller.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { sleep } from '../wait.ts';

const revoked = {
  type: 'Synced',
  status: 'False',
  reason: 'SyncFailed',
  message: 'the cellar key was revoked',
};

async function cleanup(object, { api }) {
  if (object.spec.leaking && !object.status?.lastFailure) {
    const lastFailure = { description: 'the bung will not come out', occurredAt: new Date().toISOString() };
    await api.patch(object, { status: { lastFailure } }, 'status');
  }
  return false;
}

const sync = (object, { api }) =>
  setCondition(
    api,
    object,
    object.spec.locked ? revoked : { ...revoked, status: 'True', reason: 'Synced', message: 'in step' },
  );
const project = sampleProject('cellar', 'Cask', { controller: { cleanup, sync } });
const casks = [
  project.object('port', { leaking: true }),
  project.object('sherry', { locked: true }),
  project.object('cider'),
];
const [leaking, locked, sound] = casks;

/** One error is in a plain status field, and one in a condition that has not changed since before the deletion. */
export const statusError = defineScenario({
  name: 'status-error',
  crds: project.crds,
  async install(cluster) {
    await project.install(cluster, ...casks);
    await cluster.waitCondition(locked, 'Synced', 'False');
  },
  async trigger(cluster) {
    // Timestamps have whole seconds.
    await sleep(1500);
    for (const cask of casks) await cluster.delete(cask);
    await cluster.waitFor(leaking, ({ status }) => status?.lastFailure);
  },
  expected: [
    { code: 'controller-error', confidence: 'confirmed', objects: [leaking], mentions: ['bung'] },
    { code: 'controller-error', confidence: 'possible', objects: [locked], mentions: ['revoked'] },
  ],
  twins: [sound],
  targets: [leaking, locked],
});
