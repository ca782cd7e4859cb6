import { expect } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { collectorCaughtUp } from '../cluster/control-plane/collector.ts';
import {
  configMap,
  createNamespace,
  manifest,
  pod,
  runPod,
  secret,
  serviceAccount,
  withMetadata,
} from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';

// Accidental deletions, each in its own namespace. Each has `args` for rescue, and a `check` of the state afterwards.

export const databases = customType('rescue.example.com', 'Database');
export const FINALIZER = 'rescue.example.com/cleanup';
/** A Database has no controller, but stuckctl cannot prove that for a CRD less than a minute old. */
export const STOPPED = '--controller-stopped';
export const PASSWORD = 'hunter2-not-for-files';

const uidOf = (object) => object.metadata.uid;

export async function diskInUse(cluster, namespace, metadata = {}) {
  await createNamespace(cluster, namespace);
  const disk = provisionedVolume(namespace, 'data');
  await disk.install(cluster);
  await cluster.patch(disk.claim, { metadata: { labels: { app: 'db' }, ...metadata } });
  if (metadata.ownerReferences)
    await collectorCaughtUp(cluster, provisionedVolume(namespace, 'canary').claim);
  const user = await runPod(cluster, pod(namespace, 'db-0', { volumes: [disk.mount] }));
  return { ...disk, user };
}

const storageAccident = (deleted, named) => async (cluster, namespace) => {
  const disk = await diskInUse(cluster, namespace);
  for (const part of deleted) await cluster.delete(disk[part]);
  return {
    ...disk,
    args: named === 'claim' ? ['pvc/data', '-n', namespace] : [`pv/${disk.volume.metadata.name}`],
    async check() {
      const claim = await cluster.waitFor(disk.claim, ({ status }) => status.phase === 'Bound');
      const [volume, user] = [await cluster.get(disk.volume), await cluster.get(disk.user)];
      expect([claim, volume, user].flatMap(({ metadata }) => metadata.deletionTimestamp ?? [])).toEqual([]);
      expect(claim.spec.volumeName).toBe(volume.metadata.name);
      expect(volume.spec).toMatchObject({
        claimRef: { uid: uidOf(claim) },
        csi: { volumeHandle: disk.handle },
        persistentVolumeReclaimPolicy: 'Retain',
      });
      expect([uidOf(user), user.status.phase]).toEqual([uidOf(disk.user), 'Running']);
    },
  };
};

export const claimAccident = storageAccident(['claim'], 'claim');
export const volumeAccident = storageAccident(['volume'], 'volume');
export const pairAccident = storageAccident(['claim', 'volume'], 'volume');

/** Gives an object a status, a ConfigMap and a Secret, and deletes it. */
export async function deleteWithDependents(cluster, object, options) {
  const old = await cluster.patch(object, { status: { instanceId: 'db-4711' } }, 'status');
  const { namespace } = old.metadata;
  const owned = { ownerReferences: [ownerReference(old, { controller: true })] };
  const dependents = [];
  for (const each of [configMap(namespace, 'settings'), secret(namespace, 'login', { password: PASSWORD })])
    dependents.push(await cluster.apply(withMetadata(each, owned)));
  await cluster.delete(object, options);
  return {
    object,
    old,
    dependents,
    args: [`${old.kind}/${old.metadata.name}`, '-n', namespace],
    async check() {
      const now = await cluster.get(object);
      expect(uidOf(now)).not.toBe(uidOf(old));
      expect(now.metadata.deletionTimestamp).toBeUndefined();
      expect(now).toMatchObject({
        spec: old.spec,
        status: old.status,
        metadata: { finalizers: old.metadata.finalizers },
      });
      const managers = ({ metadata }) => metadata.managedFields.map(({ manager }) => manager).sort();
      expect(managers(now)).toEqual(managers(old));
      for (const dependent of dependents)
        expect((await cluster.get(dependent)).metadata).toMatchObject({
          uid: uidOf(dependent),
          ownerReferences: [ownerReference(now, { controller: true })],
        });
    },
  };
}

export async function customAccident(cluster, namespace) {
  await createNamespace(cluster, namespace);
  const fields = { spec: { size: 3, seed: 'only-in-backups' }, metadata: { finalizers: [FINALIZER] } };
  const accident = await deleteWithDependents(
    cluster,
    await cluster.apply(databases.named('main', namespace, fields)),
  );
  return { ...accident, args: [...accident.args, STOPPED] };
}

/** Deletes a Database after applying `others(old)`, the manifests that refer to it. */
export async function deleteReferenced(cluster, namespace, others) {
  await createNamespace(cluster, namespace);
  const old = await cluster.apply(
    databases.named('main', namespace, { metadata: { finalizers: [FINALIZER] } }),
  );
  await cluster.apply(await others(old));
  await cluster.delete(old);
  return { old, args: ['database/main', '-n', namespace, STOPPED] };
}

export async function referencedAccident(cluster, namespace) {
  const [replica, standby] = ['replica', 'standby'].map((name) => databases.named(name, namespace));
  const { old, args } = await deleteReferenced(cluster, namespace, ({ metadata: { name, uid } }) => [
    { ...replica, spec: { sources: [{ name, uid }] } },
    { ...standby, spec: { source: { name, uid } } },
  ]);
  return {
    args,
    async check() {
      const uid = uidOf(await cluster.get(old));
      expect(uid).not.toBe(uidOf(old));
      expect((await cluster.get(replica)).spec.sources).toEqual([{ name: 'main', uid }]);
      expect((await cluster.get(standby)).spec.source.uid).toBe(uid);
    },
  };
}

/** A pod with a finalizer blocks the namespace, and from 1.33 all its content. The other objects have finalizers too. */
export async function namespaceAccident(cluster, name) {
  const withFinalizer = { finalizers: [FINALIZER] };
  const disk = await diskInUse(cluster, name);
  const second = provisionedVolume(name, 'logs');
  await second.install(cluster);
  await cluster.patch(disk.user, { metadata: withFinalizer });
  // The namespace controller deletes the PVC after five seconds. On a busy machine, a rescue takes longer.
  const { metadata } = await cluster.waitFor(second.claim, (claim) => claim.metadata.finalizers);
  await cluster.patch(second.claim, { metadata: { finalizers: [...metadata.finalizers, FINALIZER] } });
  const content = [
    configMap(name, 'settings', { data: { colour: 'blue' }, metadata: withFinalizer }),
    withMetadata(secret(name, 'login', { password: PASSWORD }), withFinalizer),
  ];
  const template = {
    spec: { restartPolicy: 'Never', containers: [{ name: 'reset', image: 'registry.example/db:v1' }] },
  };
  content.push(
    manifest('batch/v1', 'Job', name, 'reset', {
      metadata: withFinalizer,
      spec: { suspend: true, template },
    }),
  );
  content.push(
    withMetadata(serviceAccount(name, 'runner'), withFinalizer),
    pod(name, 'helper', { serviceAccountName: 'runner', metadata: withFinalizer }),
  );
  for (const each of content) await cluster.apply(each);
  const namespace = manifest('v1', 'Namespace', undefined, name);
  await cluster.delete(namespace);
  return {
    ...disk,
    namespace,
    blockers: [disk.user, second.claim, ...content],
    args: [`ns/${name}`],
    async check() {
      for (const { volume } of [disk, second])
        expect((await cluster.get(volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
      const copies = (await cluster.list(secret(name, 'login'), {})).filter(
        ({ metadata }) =>
          metadata.namespace.startsWith(`rescue-${name}-`) &&
          metadata.namespace.length === `rescue-${name}-`.length + 8,
      );
      expect(copies.map(({ data }) => data)).toEqual([{ password: btoa(PASSWORD) }]);
    },
  };
}
