import { createManaged, defineOperator } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

// The Database must outlast every other cleanup, so its operator removes its finalizer last.
const cleanup = ({ metadata, spec }) => metadata.finalizers.length === 1 && !spec.drainSeconds;

const project = sampleProject('databases', 'Database', { controller: { cleanup } });
const deadFinalizer = 'backup.example.org/final-backup';
const backups = defineOperator({
  namespace: 'backup-system',
  manager: 'backup-controller',
  controllers: [{ type: project.type, finalizer: deadFinalizer }],
});
const database = project.object('customers');
// Created after the uninstall, so it has only the live finalizer. The operator logs nothing, because a log line
// would reveal who handles that finalizer on both objects.
const newer = project.object('orders', slowly);

/** Two operators share an object, and one was uninstalled. Only its finalizer may be removed. */
export const deadAndLiveFinalizer = defineScenario({
  name: 'dead-and-live-finalizer',
  crds: project.crds,
  parts: { object: database, deadFinalizer, liveFinalizer: project.finalizer },
  async install(cluster) {
    await Promise.all([project.install(cluster), backups.install(cluster)]);
    await createManaged(cluster, [database], 2);
  },
  async trigger(cluster) {
    await backups.uninstall(cluster, []);
    await backups.silent(cluster);
    await createManaged(cluster, [newer]);
    await cluster.delete(newer);
    await cluster.delete(database);
  },
  expected: [{ code: 'controller-missing', objects: [database], mentions: [deadFinalizer] }],
  twins: [newer],
  targets: [database],
  clearsAt: 'skip-cleanup',
});
