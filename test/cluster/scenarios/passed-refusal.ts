import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, allow, deny, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

let frozen = false;
const project = sampleProject('theatre', 'Booking', { controller: { retries: false } });
const backend = webhookBackend('box-office', 'freeze', () =>
  frozen ? deny('changes are frozen tonight') : allow(),
);
const booking = project.object('matinee');
const later = project.object('premiere', slowly);

/** A webhook refused the finalizer update once, and the controller never tried again. */
export const passedRefusal = defineScenario({
  name: 'passed-refusal',
  crds: project.crds,
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, booking, later),
    ]);
    const webhook = { name: 'freeze.box-office.example.org', type: project.type, clientConfig };
    await cluster.apply(webhookConfiguration('Validating', 'booking-freeze', webhook));
  },
  async trigger(cluster) {
    frozen = true;
    await admissionShows(cluster, booking, 'frozen');
    await cluster.delete(booking);
    await project.operator.logged(cluster, 'frozen');
    frozen = false;
    await cluster.delete(later);
  },
  expected: [{ code: 'controller-error', objects: [booking], mentions: ['has not retried', 'frozen'] }],
  twins: [later],
  targets: [booking],
  clearsAt: 'repair',
});
