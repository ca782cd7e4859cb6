import type { CatalogController, CatalogEntry, Release } from '../entry.ts';

const rook: CatalogController = {
  description: 'the Rook operator',
  runs: 'in-cluster',
  workloads: ['rook-ceph-operator'],
  labels: { app: 'rook-ceph-operator' },
  namespaces: ['rook-ceph'],
};

// The pools survive, but what was built on them does not, so this is no harmless retain switch.
function preservePools(what: string): Release {
  return {
    setting: { field: 'spec.preservePoolsOnDelete', value: true },
    effect: `Keeps the pools, but still removes the ${what}.`,
    destroys: true,
  };
}

export const storage: CatalogEntry[] = [
  {
    finalizer: 'longhorn.io',
    project: 'Longhorn',
    controller: {
      description: 'the longhorn-manager DaemonSet',
      runs: 'in-cluster',
      workloads: ['longhorn-manager'],
      namespaces: ['longhorn-system'],
    },
    cleansUp: 'the processes and data behind each volume, replica, engine or backup',
    loss: 'data',
    loses: 'Files stay on the nodes or in the backup store, and Longhorn no longer knows of them.',
    advice:
      'To remove all of Longhorn and its data, set deleting-confirmation-flag to true and run its uninstall Job.',
  },
  {
    finalizer: 'cephcluster.ceph.rook.io',
    project: 'Rook',
    controller: rook,
    cleansUp: 'the Ceph cluster, once its dependents and volumes are gone',
    loss: 'data',
    loses: 'The Ceph daemons go while volumes still use them.',
    releases: [
      {
        setting: { field: 'spec.cleanupPolicy.allowUninstallWithVolumes', value: true },
        effect: 'Skips the check for volumes, which then lose their storage.',
        destroys: true,
      },
    ],
    advice: 'Delete the dependents that the DeletionIsBlocked condition names first.',
  },
  {
    finalizer: 'cephblockpool.ceph.rook.io',
    project: 'Rook',
    controller: rook,
    cleansUp: 'the pool, once it is empty',
    loss: 'external',
    loses: 'The pool stays in Ceph.',
    releases: [
      {
        setting: { annotation: 'rook.io/force-deletion', value: 'true' },
        effect: 'Destroys the images and snapshots in the pool, then deletes it.',
        destroys: true,
      },
    ],
  },
  {
    finalizer: 'cephfilesystem.ceph.rook.io',
    project: 'Rook',
    controller: rook,
    cleansUp: 'the Ceph filesystem',
    loss: 'data',
    loses: 'The daemons that serve the filesystem can go while it is in use.',
    releases: [
      {
        setting: { field: 'spec.preserveFilesystemOnDelete', value: true },
        effect: 'Keeps the filesystem in Ceph.',
      },
      preservePools('filesystem'),
    ],
  },
  {
    finalizer: 'cephobjectstore.ceph.rook.io',
    project: 'Rook',
    controller: rook,
    cleansUp: 'the object store',
    loss: 'data',
    loses: 'The gateways can go while buckets are in use.',
    releases: [preservePools('object store')],
  },
  {
    finalizer: 'ceph.rook.io/disaster-protection',
    project: 'Rook',
    controller: rook,
    cleansUp: "nothing; it guards the monitors' Secret and ConfigMap until the CephCluster is gone",
    loss: 'data',
    loses: "The Ceph cluster's keys and monitor addresses are lost.",
  },
  {
    finalizer: 'strimzi.io/topic-operator',
    project: 'Strimzi',
    controller: {
      description: 'the topic operator, which runs beside its Kafka cluster',
      runs: 'in-cluster',
      workloads: ['*-entity-operator'],
      containers: ['topic-operator'],
    },
    cleansUp: 'the Kafka topic',
    loss: 'external',
    loses: 'The topic stays in Kafka.',
    releases: [
      {
        setting: { annotation: 'strimzi.io/managed', value: 'false' },
        effect: 'Keeps the topic in Kafka and releases the KafkaTopic.',
      },
    ],
    advice: 'STRIMZI_USE_FINALIZERS=false on the topic operator turns this finalizer off.',
  },
  {
    finalizer: 'deletion.finalizers.rabbitmqclusters.rabbitmq.com',
    project: 'RabbitMQ',
    controller: {
      description: 'the RabbitMQ cluster operator',
      runs: 'in-cluster',
      workloads: ['*rabbitmq-cluster-operator'],
      namespaces: ['rabbitmq-system'],
    },
    cleansUp: 'nothing; it labels the pods so that they skip their pre-stop checks',
    loss: 'none',
    loses: 'Nothing, but the pods may be slow to stop.',
    harmless: [{ label: 'rabbitmq.com/pauseReconciliation' }],
  },
  {
    finalizer: 'restores.velero.io/external-resources-finalizer',
    project: 'Velero',
    controller: {
      description: 'the Velero server',
      runs: 'in-cluster',
      workloads: ['velero'],
      namespaces: ['velero'],
    },
    cleansUp: "the restore's files in object storage",
    loss: 'external',
    loses: "The restore's files stay in object storage.",
  },
  {
    finalizer: 'velero.io/data-upload-download-finalizer',
    project: 'Velero',
    controller: {
      description: "Velero's node-agent DaemonSet",
      runs: 'in-cluster',
      workloads: ['node-agent'],
      namespaces: ['velero'],
    },
    loss: 'unknown',
  },
];
