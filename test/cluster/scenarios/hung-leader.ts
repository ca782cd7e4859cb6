import { hasExpired } from '../manifests/lease.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('licences', 'Licence');
const { operator } = project;
const licence = project.object('trial');

/** The pod is Ready, and its process is deadlocked. Only the Lease shows it, and a restart fixes it. */
export const hungLeader = defineScenario({
  name: 'hung-leader',
  crds: project.crds,
  sibling: project.sibling('Seat'),
  install: (cluster) => project.install(cluster, licence),
  async trigger(cluster) {
    cluster.kubelet.freeze(operator.image);
    await cluster.delete(licence);
    await cluster.waitFor(operator.lease, hasExpired);
  },
  expected: [{ code: 'controller-down', objects: [licence], mentions: ['licences-system', 'Lease'] }],
  targets: [licence],
  clearsAt: 'repair',
});
