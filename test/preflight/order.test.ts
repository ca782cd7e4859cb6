import { describe, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { addedBy, object, operator, rule } from '../snapshot/build.ts';
import { deleting, FINALIZER, forecastOf, operatorIn, widget } from './forecasting.ts';

describe('the order', () => {
  const OPERATOR = 'Deployment:ops/widget-operator';
  const controller = operator('ops/widget-operator', [
    rule('example.com', ['widgets'], ['get', 'list', 'watch', 'update']),
  ]);
  const widgetAt = (path, spec = {}, metadata = {}) =>
    object('example.com/v1', 'Widget', path, {
      spec,
      metadata: { ...metadata, finalizers: [FINALIZER], managedFields: widget.metadata.managedFields },
    });
  const ownedBy = (owner) => ({ ownerReferences: [ownerReference(owner)] });
  const disk = (metadata) => [
    object('v1', 'PersistentVolumeClaim', 'shop/data', { metadata, spec: { volumeName: 'disk' } }),
    object('v1', 'PersistentVolume', 'disk', {
      spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace: 'shop', name: 'data' } },
    }),
  ];
  const orderOf = (manifests, targets = [], options = {}) =>
    forecastOf([...controller, ...manifests], [OPERATOR, ...targets], options);
  /** The names in each command, with `&` where it does not wait. */
  const steps = ({ safeOrder }) =>
    safeOrder.map((command) => command.match(/(?<=\/)\S+/g).join() + (command.endsWith('=false') ? '&' : ''));
  const refusalOf = ({ safeOrder, hazards, noSafeOrder }) => {
    expect([...safeOrder, ...hazards.flatMap(({ deleteFirst }) => deleteFirst)]).toEqual([]);
    return noSafeOrder;
  };

  test('deletes users first, whatever the field, and starts unrelated objects early but waits for them last', () => {
    const result = orderOf([
      widgetAt('shop/a'),
      widgetAt('shop/b', { x: ['a'] }),
      widgetAt('shop/c', { y: 'b' }),
      widgetAt('shop/d'),
    ]);
    expect(steps(result)).toEqual(['d&', 'c', 'b', 'a,d', 'widget-operator']);
    expect(result.hazards[0].deleteFirst).toEqual(result.safeOrder.slice(0, -1));
  });

  test('follows a chain of users through one that has no finalizer', () => {
    const link = object('example.com/v1', 'Link', 'shop/b', { spec: { to: 'a' } });
    const result = orderOf([widgetAt('shop/a'), link, widgetAt('shop/c', { via: 'b' })], ['Link:shop/b']);
    expect(steps(result)).toEqual(['c', 'b', 'a', 'widget-operator']);
  });

  test('deletes objects that refer to each other together, and owners before their dependents', () => {
    const owner = widgetAt('shop/z');
    const result = orderOf([
      widgetAt('shop/a', { x: 'b' }, ownedBy(owner)),
      widgetAt('shop/b', { x: 'a' }),
      owner,
    ]);
    expect(steps(result)).toEqual(['z', 'a,b', 'widget-operator']);
  });

  test('starts every delete of a stage before it waits', () => {
    expect(steps(orderOf([widgetAt('east/a'), widgetAt('west/b')]))).toEqual([
      'a&',
      'b',
      'a',
      'widget-operator',
    ]);
  });

  test('deletes an owner first if it is in the delete, and is withheld if the owner remains', () => {
    const owner = object('batch/v1', 'Job', 'shop/job');
    const manifests = [owner, widgetAt('shop/a', {}, ownedBy(owner))];
    expect(steps(orderOf(manifests, ['Job:shop/job']))).toEqual(['job', 'a', 'widget-operator']);
    for (const targets of [[], ['Widget:shop/a']])
      expect(refusalOf(orderOf(manifests, targets))).toContain(
        'Job shop/job is not being deleted, and may recreate',
      );
  });

  test("deletes an object that a remaining owner refers to after that owner's indirect dependents", () => {
    const site = object('other.org/v1', 'Site', 'shop/site', { spec: { network: 'net' } });
    const host = object('other.org/v1', 'Host', 'shop/host', { metadata: ownedBy(site) });
    const parts = [widgetAt('shop/net', {}, ownedBy(site)), widgetAt('shop/vm', {}, ownedBy(host))];
    const result = forecastOf([...controller, site, host, ...parts], ['Widget:shop/net', 'Widget:shop/vm']);
    expect(steps(result)).toEqual(['vm', 'net']);
  });

  test("deletes the controller's owner only after that owner's other dependents", () => {
    const owner = object('example.com/v1', 'Suite', 'ops/suite');
    const owned = controller.map((each) =>
      each.kind === 'Deployment' ? { ...each, metadata: { ...each.metadata, ...ownedBy(owner) } } : each,
    );
    const result = forecastOf([owner, ...owned, widgetAt('ops/a', {}, ownedBy(owner))], ['Suite:ops/suite']);
    expect(steps(result)).toEqual(['a', 'suite']);
  });

  test('drops --cascade=foreground only if it would delete the controller too soon', () => {
    const owner = widgetAt('ops/a');
    const owned = controller.map((each) =>
      each.kind === 'Deployment' ? { ...each, metadata: { ...each.metadata, ...ownedBy(owner) } } : each,
    );
    const options = { cascade: 'foreground' };
    expect(forecastOf([owner, ...owned], ['Widget:ops/a'], options).safeOrder).toEqual([
      deleting('widgets.example.com/a -n ops'),
    ]);
    expect(orderOf([owner], [], options).safeOrder[0]).toContain('--cascade=foreground');
  });

  test('deletes a named custom resource with --cascade=orphan first, since deleting its CRD would not orphan', () => {
    const gadget = object('other.io/v1', 'Gadget', 'shop/g');
    const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gadgets.other.io');
    const result = orderOf(
      [widget, gadget, crd, ...disk(ownedBy(gadget))],
      [gadget, crd].map(({ metadata }) => metadata.uid),
      { cascade: 'orphan' },
    );
    expect(result.safeOrder[0]).toMatch(/gadgets.other.io\/g .*--cascade=orphan/);
    expect(result).toMatchObject({ destroyedVolumes: [], orderDestroys: [] });
  });

  test('names a disk that a cleanup prunes, and is withheld if --cascade=orphan would keep the disk', () => {
    const manifests = [widget, ...disk({ labels: { 'olm.owner': 'w1' } })];
    expect(orderOf(manifests)).toMatchObject({
      orderRisk: 'data-loss',
      orderDestroys: [{ volume: 'disk' }],
      destroyedVolumes: [],
    });
    expect(orderOf(manifests, ['Widget:shop/w1'])).toMatchObject({
      orderRisk: 'repair',
      destroyedVolumes: [{ volume: 'disk' }],
    });
    expect(refusalOf(orderOf(manifests, [], { cascade: 'orphan' }))).toContain('--cascade=orphan keeps');
  });

  test('is withheld if a cleanup prunes its own controller, until pruning is turned off', () => {
    const [group, finalizer] = ['kustomize.toolkit.fluxcd.io', 'finalizers.fluxcd.io'];
    const labels = { [`${group}/name`]: 'self', [`${group}/namespace`]: 'ops' };
    const flux = operator('ops/applier', [rule(group, ['kustomizations'], ['list', 'watch', 'update'])]).map(
      (each) => (each.kind === 'Deployment' ? { ...each, metadata: { ...each.metadata, labels } } : each),
    );
    const forecastWith = (spec, target = 'Namespace:ops') => {
      const metadata = { finalizers: [finalizer], managedFields: [addedBy('applier', finalizer)] };
      const self = object(`${group}/v1`, 'Kustomization', 'ops/self', { spec, metadata });
      return forecastOf([...flux, self], [target]);
    };
    expect(refusalOf(forecastWith({ prune: true }))).toMatch(
      /needs Deployment ops\/applier but may prune it.*spec.suspend: true/,
    );
    expect(forecastWith({ prune: true }, 'Kustomization:ops/self').doubts).toMatchObject([
      { code: 'controller-goes-first' },
    ]);
    expect(steps(forecastWith({ prune: true, suspend: true }))).toEqual(['self', 'ops']);
  });

  test('is withheld if it would delete a hands-off object', () => {
    const metadata = { ...ownedBy(widget), annotations: { 'stuckctl.io/hands-off': 'audit' } };
    expect(refusalOf(orderOf([widget, ...disk(metadata)]))).toContain(
      'shop/data is marked stuckctl.io/hands-off',
    );
  });

  test('is withheld if it would wait on a controller that is down', () => {
    const result = forecastOf([widget, ...operatorIn('ops', { replicas: 0 })], [OPERATOR]);
    expect(refusalOf(result)).toContain('Widget shop/w1 would get stuck in any order');
  });

  test('is withheld if it cannot tell whether a pod uses a VolumeAttachment', () => {
    const finalizer = 'external-attacher/disk-example-com';
    const attachment = object('storage.k8s.io/v1', 'VolumeAttachment', 'csi-1', {
      metadata: { finalizers: [finalizer], managedFields: [addedBy('attacher', finalizer)] },
      spec: { attacher: 'disk.example.com', nodeName: 'node', source: { persistentVolumeName: 'disk' } },
    });
    const attacher = operator('ops/attacher', [
      rule('storage.k8s.io', ['volumeattachments'], ['get', 'list', 'watch', 'patch']),
    ]);
    const without = (...unread) =>
      forecastOf([attachment, ...attacher, ...disk()], ['Deployment:ops/attacher'], { unread });
    expect(steps(without())).toEqual(['csi-1', 'attacher']);
    expect(refusalOf(without('persistentvolumes'))).toContain('may be in use');
  });
});
