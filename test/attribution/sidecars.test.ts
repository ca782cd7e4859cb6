import { expect, test } from 'vitest';
import { addedBy, object, rule, terminating } from '../snapshot/build.ts';
import { account, deleted, judge, lease, operator, podOf, removals, sceneOf } from './parts.ts';

const [BLOCK, FILE] = ['blk.csi.acme.io', 'nfs.csi.acme.io'];
const FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';
const rules = [rule('', ['persistentvolumes'], ['get', 'list', 'watch', 'update', 'patch'])];

const scene = (...others) =>
  sceneOf([
    object('storage.k8s.io/v1', 'CSIDriver', FILE),
    terminating(object('v1', 'PersistentVolume', 'pv-1', { spec: { csi: { driver: BLOCK } } }), [FINALIZER], {
      managedFields: [addedBy('csi-provisioner', FINALIZER)],
    }),
    ...others,
  ]);
const sidecar = (path, options) => operator(path, rules, { program: 'csi-provisioner', ...options });
const elected = (path, driver, options) =>
  lease(
    `${path.split('/')[0]}/external-attacher-leader-${driver.replaceAll('.', '-')}`,
    podOf(path),
    options,
  );
const found = (...others) =>
  judge(scene(...others)).causes.map(({ code, confidence, subject }) => [code, confidence, subject.name]);

test("the sidecar of the vendor's other driver is not the controller", () => {
  expect(found(sidecar('csi/acme-nfs'))).toEqual([['controller-missing', 'possible', FINALIZER]]);
  expect(found(sidecar('csi/acme-nfs'), sidecar('csi/acme-blk', { replicas: 0 }))).toEqual([
    ['controller-down', 'confirmed', 'acme-blk'],
  ]);
});

test('a Lease tells the driver, whatever the workload is called', () => {
  expect(found(sidecar('csi/acme-blk'), elected('csi/acme-blk', FILE))[0][0]).toBe('controller-missing');
  expect(found(sidecar('csi/acme-nfs'), elected('csi/acme-nfs', BLOCK))).toEqual([
    ['unknown', 'possible', 'acme-nfs'],
  ]);
});

test("only the departure of this driver's sidecar permits a removal", () => {
  const left = (driver) => [
    account('csi/plugin', rules),
    deleted('csi/plugin'),
    elected('csi/plugin', driver, { by: 'csi-provisioner', renewed: 900 }),
  ];
  expect(removals(scene(...left(BLOCK)))).toHaveLength(1);
  expect(removals(scene(...left(FILE)))).toEqual([]);
});
