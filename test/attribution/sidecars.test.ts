import { expect, test } from 'vitest';
import { addedBy, object, rule, terminating } from '../snapshot/build.ts';
import {
  account,
  deletionEvents,
  diagnoseAndPlan,
  lease,
  operator,
  podOf,
  removals,
  widgetSnapshot,
} from './builders.ts';

const [BLOCK, FILE] = ['blk.csi.acme.io', 'nfs.csi.acme.io'];
const FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';
const rules = [rule('', ['persistentvolumes'], ['get', 'list', 'watch', 'update', 'patch'])];

const scene = (...others) =>
  widgetSnapshot([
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
  diagnoseAndPlan(scene(...others)).causes.map(({ code, confidence, subject }) => [
    code,
    confidence,
    subject.name,
  ]);

test("the sidecar of the vendor's other driver is not the controller", () => {
  expect(found(sidecar('csi/acme-nfs'))).toEqual([['controller-missing', 'possible', FINALIZER]]);
  expect(found(sidecar('csi/acme-nfs'), sidecar('csi/acme-blk', { replicas: 0 }))).toEqual([
    ['controller-down', 'possible', 'acme-blk'],
  ]);
});

test("a Lease identifies the driver, regardless of the workload's name", () => {
  expect(found(sidecar('csi/acme-blk'), elected('csi/acme-blk', FILE))[0][0]).toBe('controller-missing');
  expect(found(sidecar('csi/acme-nfs'), elected('csi/acme-nfs', BLOCK))).toEqual([
    ['unknown', 'possible', 'acme-nfs'],
  ]);
});

test("only the deletion of this driver's own sidecar permits a removal", () => {
  const left = (driver) => [
    account('csi/plugin', rules),
    deletionEvents('csi/plugin'),
    elected('csi/plugin', driver, { by: 'csi-provisioner', renewed: 900 }),
  ];
  expect(removals(scene(...left(BLOCK)))).toHaveLength(1);
  expect(removals(scene(...left(FILE)))).toEqual([]);
});

test("the Lease of another, uninstalled driver is not a trace of this driver's sidecar", () => {
  const left = (driver) => [
    account('csi/acme-blk-old', rules),
    deletionEvents('csi/acme-blk-old'),
    lease(`csi/${driver.replaceAll('.', '-')}`, podOf('csi/acme-blk-old'), {
      by: 'csi-provisioner',
      renewed: 900,
    }),
  ];
  expect(removals(scene(...left(BLOCK)))).toHaveLength(1);
  expect(removals(scene(...left('blk.legacy.acme.io')))).toEqual([]);
  expect(found(...left('blk.legacy.acme.io'))).toEqual([['controller-missing', 'possible', FINALIZER]]);
});

/** A sidecar whose Deployment has one more container. */
function withContainer(path, container, options) {
  const parts = sidecar(path, options).flat();
  parts.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers.push(container);
  return parts;
}

test("among several drivers, only the driver's whole name confirms a sidecar", () => {
  const stopped = (...args) =>
    found(withContainer('csi/plugin', { name: 'plugin', image: 'plugin', args }, { replicas: 0 }));
  expect(stopped()).toEqual([['controller-down', 'possible', 'plugin']]);
  expect(stopped(`--drivername=${BLOCK}`)).toEqual([['controller-down', 'confirmed', 'plugin']]);
  expect(stopped(`--drivername=${FILE}`)[0][0]).toBe('controller-missing');
});

test('a generic word in its name does not assign a running sidecar to another driver', () => {
  const other = object('storage.k8s.io/v1', 'CSIDriver', 'driver.pebble.io');
  expect(found(other, sidecar('csi/cloud-csi-driver'))).toEqual([
    ['unknown', 'possible', 'cloud-csi-driver'],
  ]);
});

test("an image is not the sidecar just because its registry path contains the sidecar's name", () => {
  const stopped = (image) => {
    const parts = operator('csi/blk-helper', rules, { replicas: 0 }).flat();
    parts.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].image = image;
    return found(parts)[0][0];
  };
  expect(stopped('registry.example/external-provisioner/janitor:v1')).toBe('controller-missing');
  expect(stopped('registry.example/mirror/external-provisioner:v1')).toBe('controller-down');
});
