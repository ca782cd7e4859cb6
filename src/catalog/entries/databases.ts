import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogEntry, CatalogSource } from '../entry.ts';

function rabbitMq(kind: 'queue' | 'vhost', what: string): CatalogEntry {
  return {
    finalizer: `deletion.finalizers.${kind}s.rabbitmq.com`,
    project: 'RabbitMQ',
    controller: {
      description: 'the RabbitMQ messaging topology operator',
      runs: 'in-cluster',
      workloads: ['*messaging-topology-operator'],
      namespaces: ['rabbitmq-system'],
    },
    cleansUp: `the ${kind}`,
    cleanup: destroys(what, { field: 'spec.deletionPolicy', value: 'retain' }),
    loss: 'external',
    loses: `The ${kind} is orphaned in RabbitMQ.`,
    sources: cite(
      'rabbitmq/messaging-topology-operator',
      `internal/controller/${kind}_controller.go`,
      'internal/controller/utils.go',
    ),
  };
}

type Effects = Pick<CatalogEntry, 'cleansUp' | 'cleanup' | 'loss' | 'loses'>;

const claims: Effects = {
  cleansUp: "the database's PVCs",
  cleanup: destroys("the database's PVCs and the data on them"),
  loss: 'in-cluster',
  loses: 'The PVCs are orphaned.',
};

const backup: Effects = {
  cleansUp: "the backup's files",
  cleanup: destroys('the backup in its storage'),
  loss: 'external',
  loses: 'The backup files are orphaned in their storage.',
};

/** Older releases set these finalizers without the domain. */
function percona(name: string, effects: Effects, sources: CatalogSource[], formerly = name): CatalogEntry[] {
  return [`percona.com/${name}`, formerly].map((finalizer) => ({
    finalizer,
    project: 'Percona',
    controller: { description: "Percona's operator for this database", runs: 'unknown' },
    ...effects,
    sources,
  }));
}

const XTRADB = 'percona/percona-xtradb-cluster-operator';

export const databases: CatalogEntry[] = [
  {
    finalizer: 'cnpg.io/deleteDatabase',
    project: 'CloudNativePG',
    controller: { description: 'the instance manager in the primary pod of its Cluster', runs: 'unknown' },
    cleansUp: 'the database, under reclaim policy delete',
    cleanup: destroys('the PostgreSQL database', { field: 'spec.databaseReclaimPolicy', value: 'retain' }),
    loss: 'external',
    loses: 'The database is orphaned in PostgreSQL.',
    sources: cite('cloudnative-pg/cloudnative-pg', 'internal/management/controller/database_controller.go'),
  },
  ...percona('delete-pxc-pvc', claims, cite(XTRADB, 'pkg/controller/pxc/controller.go')),
  ...percona(
    'delete-psmdb-pvc',
    claims,
    cite('percona/percona-server-mongodb-operator', 'pkg/controller/perconaservermongodb/finalizers.go'),
  ),
  ...percona(
    'delete-backup',
    backup,
    cite(XTRADB, 'pkg/controller/pxcbackup/controller.go'),
    'delete-s3-backup',
  ),
  rabbitMq('queue', 'the RabbitMQ queue and its messages'),
  rabbitMq('vhost', 'the RabbitMQ virtual host, with its queues and their messages'),
];
