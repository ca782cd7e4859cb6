import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogEntry, Setting } from '../entry.ts';

const longhorn: CatalogEntry = {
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
  loses: 'Files are orphaned on the nodes or in the backup store. Longhorn no longer tracks them.',
  advice:
    'To remove all of Longhorn and its data, set deleting-confirmation-flag to true and run its uninstall Job.',
  adviceRisk: 'data-loss',
  sources: cite('longhorn/longhorn-manager', 'controller/volume_controller.go'),
};

const unmanaged: Setting = { annotation: 'strimzi.io/managed', value: 'false' };

export const storage: CatalogEntry[] = [
  { ...longhorn, cleanup: destroys('its volume, replica, snapshot, image or backup data') },
  // The kinds below represent processes and tickets, and store no data.
  { ...longhorn, kinds: ['Engine', 'EngineImage', 'ShareManager', 'SupportBundle', 'VolumeAttachment'] },
  {
    finalizer: 'objectbucket.io/finalizer',
    project: 'Object bucket claims',
    kinds: ['ObjectBucketClaim'],
    controller: { description: 'the provisioner of its StorageClass, such as Rook', runs: 'unknown' },
    cleansUp: 'the bucket under reclaim policy Delete, and otherwise the access to it',
    cleanup: destroys('the bucket and its objects, unless its reclaim policy is Retain'),
    loss: 'external',
    loses: 'The bucket and the access to it are orphaned in the object store.',
    sources: cite('kube-object-storage/lib-bucket-provisioner', 'pkg/provisioner/controller.go'),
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
    cleanup: destroys('the Kafka topic and its messages', unmanaged),
    loss: 'external',
    loses: 'The topic is orphaned in Kafka.',
    releases: [
      {
        setting: unmanaged,
        effect: 'Keeps the topic in Kafka and lets the KafkaTopic finish deleting.',
      },
    ],
    sources: cite(
      'strimzi/strimzi-kafka-operator',
      'documentation/modules/operators/con-deleting-managed-topics.adoc',
      'documentation/modules/operators/proc-converting-managed-topics.adoc',
    ),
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
    cleansUp: 'the StatefulSet, after labelling the pods so that they skip their pre-stop checks',
    loss: 'none',
    loses: 'Nothing is lost, but the pods may be slow to stop.',
    harmless: [{ label: 'rabbitmq.com/pauseReconciliation' }],
    sources: cite('rabbitmq/cluster-operator', 'controllers/reconcile_finalizer.go'),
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
    loses: "The restore's files are orphaned in object storage.",
    sources: cite('vmware-tanzu/velero', 'pkg/controller/restore_controller.go'),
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
    cleansUp: 'the temporary pod, PVC and snapshot of a transfer, after cancelling it',
    loss: 'in-cluster',
    loses: 'The transfer is not cancelled, and its temporary objects may be orphaned.',
    sources: cite('vmware-tanzu/velero', 'pkg/controller/data_upload_controller.go'),
  },
];
