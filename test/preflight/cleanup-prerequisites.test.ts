import { describe, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { forecast } from '../../src/preflight/forecast.ts';
import { addDeleteCommand } from '../../src/preflight/offer.ts';
import { forecastText } from '../../src/report/forecast.ts';
import { styleOf } from '../../src/report/style.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { printed } from '../report/printed.ts';
import { addedBy, object, operator, rule, snapshotOf } from '../snapshot/build.ts';

const FINALIZER = 'example.com/cleanup';
const node = object('v1', 'Node', 'node', { status: { conditions: [{ type: 'Ready', status: 'True' }] } });
const controller = (options) =>
  operator(
    'ops/widget-operator',
    [rule('example.com', ['widgets'], ['get', 'list', 'watch', 'update'])],
    options,
  );
const widgetAt = (path, fields = {}, metadata = {}) =>
  object('example.com/v1', 'Widget', path, {
    ...fields,
    metadata: {
      ...metadata,
      finalizers: [FINALIZER],
      managedFields: [addedBy('widget-operator', FINALIZER)],
    },
  });
const ownedBy = (owner) => ({ ownerReferences: [ownerReference(owner)] });
const secret = (metadata) => object('v1', 'Secret', 'shop/login', { metadata });
const uses = { spec: { secretRef: { name: 'login' } } };
const user = widgetAt('shop/w1', uses);
const [SHOP, WIDGET, SECRET] = ['Namespace:shop', 'Widget:shop/w1', 'Secret:shop/login'];

function preflight(manifests, targets, { cascade = 'background', replicas, ...options } = {}) {
  const snapshot = snapshotOf([node, ...controller({ replicas }), ...manifests], options);
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const roots = targets.map((target) => snapshot.objects.find(({ uid }) => uid === target));
  const result = addDeleteCommand(forecast(view, roots, [], cascade), ['TARGET']);
  return { ...printed(result), text: forecastText(result, styleOf(false, NO_ROUTE, 400)) };
}

const brief = (hazards) => hazards.map(({ code, objects }) => `${code} ${objects.map(({ name }) => name)}`);
const steps = ({ safeOrder }) => safeOrder.map((command) => command.match(/(?<=\/)\S+/g).join());

describe('objects that a cleanup may need', () => {
  test.each([
    ['Secret', uses.spec],
    ['ConfigMap', { settings: { configMapRef: { name: 'login' } } }],
    ['ServiceAccount', { serviceAccountName: 'login' }],
    ['Vault', { source: { kind: 'Vault', name: 'login' } }],
  ])('a %s that is deleted along with its user is a hazard, which the order prevents', (kind, spec) => {
    const needed = object(kind === 'Vault' ? 'example.com/v1' : 'v1', kind, 'shop/login');
    const result = preflight([widgetAt('shop/w1', { spec }), needed], [SHOP]);
    expect([brief(result.hazards), result.doubts]).toEqual([['prerequisite-missing w1'], []]);
    expect(result.hazards[0].subject).toMatchObject({ kind, name: 'login' });
    expect(steps(result)).toEqual(['w1', 'shop']);
    expect(result.text).toMatch(/instead:.*\n {3}stuckctl delete TARGET\n$/s);
  });

  const parent = widgetAt('shop/parent');
  const plain = object('example.com/v1', 'Suite', 'shop/suite');
  const marked = { labels: { 'olm.owner': 'w1' } };
  test.each([
    ['is not deleted', [user, secret()], [WIDGET]],
    ['has a finalizer', [user, secret({ finalizers: [FINALIZER] })], [SHOP]],
    ['is a dependent of its user', [user, secret(ownedBy(user))], [WIDGET]],
    ["is pruned by its user's cleanup", [user, secret(marked)], [SHOP]],
    ['is referenced only in a status', [widgetAt('shop/w1', { status: uses.spec }), secret()], [SHOP]],
    [
      'has the referenced name in another namespace',
      [widgetAt('far/w1', uses), secret()],
      [SHOP, 'Namespace:far'],
    ],
    [
      'is referenced by an object with no finalizer',
      [object('example.com/v1', 'Widget', 'shop/w1', uses), secret()],
      [SHOP],
    ],
    [
      'is deleted by the operator that created it and its user',
      [parent, widgetAt('shop/w1', uses, ownedBy(parent)), secret(ownedBy(parent))],
      ['Widget:shop/parent'],
    ],
  ])('a Secret that %s is not a hazard', (_, manifests, targets) => {
    const { hazards, doubts, noSafeOrder } = preflight(manifests, targets);
    expect(brief([...hazards, ...doubts]).join()).not.toContain('prerequisite');
    expect(noSafeOrder ?? '').not.toContain('may need');
  });

  test('a Secret and its user with one owner are a hazard, since the garbage collector deletes both at once', () => {
    const manifests = [plain, widgetAt('shop/w1', uses, ownedBy(plain)), secret(ownedBy(plain))];
    const result = preflight(manifests, ['Suite:shop/suite']);
    expect([brief(result.hazards), steps(result)]).toEqual([['prerequisite-missing w1'], ['w1', 'suite']]);
  });

  test("the user of a Secret is deleted before the Secret's owner", () => {
    const result = preflight([parent, user, secret(ownedBy(parent))], [SHOP]);
    expect([brief(result.hazards), steps(result)[0]]).toEqual([['prerequisite-missing w1'], 'w1']);
  });

  test.each([
    ["the object's ServiceAccount", marked, {}],
    ["the ServiceAccount's RoleBinding", {}, marked],
  ])(
    'an object is deleted before the object that manages it, if that one prunes %s',
    (_, ofAccount, ofBinding) => {
      const child = widgetAt('shop/child', { spec: { serviceAccountName: 'login' } }, marked);
      const account = object('v1', 'ServiceAccount', 'shop/login', { metadata: ofAccount });
      const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'shop/login', {
        metadata: ofBinding,
        roleRef: { kind: 'ClusterRole', name: 'edit' },
        subjects: [{ kind: 'ServiceAccount', name: 'login', namespace: 'shop' }],
      });
      expect(steps(preflight([widgetAt('shop/w1'), child, account, binding], [SHOP]))).toEqual([
        'child',
        'w1',
        'shop',
      ]);
      const unmarked = object('v1', 'ServiceAccount', 'shop/login');
      expect(steps(preflight([widgetAt('shop/w1'), child, unmarked], [SHOP]))).toEqual([
        'w1',
        'child',
        'shop',
      ]);
    },
  );

  test("an object that owns only Secrets is deleted after another operator's objects, which may need them", () => {
    const vault = (kind, path, spec) =>
      object('vault.io/v1', kind, path, { spec, metadata: { finalizers: ['vault.io/sync'] } });
    const supplier = vault('Sync', 'shop/sync', { storeRef: { name: 'store' } });
    const orderWith = (owner, ...others) =>
      steps(preflight([owner, secret(ownedBy(owner)), widgetAt('shop/w1'), ...others], [SHOP]));
    expect(orderWith(supplier)).toEqual(['w1', 'sync', 'shop']);
    expect(orderWith(supplier, vault('Store', 'shop/store'))).toEqual(['w1', 'sync', 'store', 'shop']);
    expect(orderWith(supplier, vault('Sync', 'shop/merged'))).toEqual([
      'merged',
      'w1',
      'merged,sync',
      'shop',
    ]);
    expect(orderWith(parent)).toEqual(['parent,w1', 'shop']);
  });

  test("a Secret's owner does not wait for a Service's owner, unless that owner refers to the Secret", () => {
    const login = object('sql.io/v1', 'User', 'shop/app', { metadata: { finalizers: ['sql.io/drop'] } });
    const orderWith = (server) => {
      const service = object('v1', 'Service', 'shop/db', { metadata: ownedBy(server) });
      return steps(preflight([login, secret(ownedBy(login)), server, service], [SHOP]));
    };
    expect(orderWith(widgetAt('shop/w1'))).toEqual(['app,w1', 'shop']);
    expect(orderWith(widgetAt('shop/w1', { spec: { backup: { via: 'login' } } }))).toEqual([
      'w1',
      'app',
      'shop',
    ]);
  });

  test("a workload that can update an object is deleted after it only if it has the controller's image", () => {
    const orderWith = (image) => {
      const notebook = object('lab.io/v1', 'Notebook', 'shop/nb', {
        metadata: { finalizers: ['lab.io/stop'] },
      });
      const editor = operator('shop/editor', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
      const workload = editor.find(({ kind }) => kind === 'Deployment');
      Object.assign(workload.metadata, ownedBy(notebook));
      workload.spec.template.spec.containers[0].image = image;
      return steps(preflight([notebook, ...editor, widgetAt('shop/w1')], [SHOP]));
    };
    const [{ image }] = controller().find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    expect(orderWith(`mirror.example/${image}`)).toEqual(['w1', 'nb', 'shop']);
    expect(orderWith('jupyter:7')).toEqual(['nb,w1', 'shop']);
  });

  test("a Secret's owner is deleted after an object that uses the Secret through a configuration object", () => {
    const vault = object('example.com/v1', 'Vault', 'shop/aws', uses);
    const other = object('v1', 'Service', 'shop/api', { metadata: ownedBy(parent) });
    const bucket = widgetAt('shop/w1', { spec: { source: { kind: 'Vault', name: 'aws' } } });
    const result = preflight([parent, secret(ownedBy(parent)), other, vault, bucket], [SHOP]);
    expect(steps(result)).toEqual(['w1', 'parent', 'shop']);
  });

  test('deleting an object with a finalizer is a doubt if a remaining object refers to it', () => {
    const referrer = widgetAt('shop/w1', { spec: { source: { kind: 'Widget', name: 'parent' } } });
    expect(brief(preflight([parent, referrer], ['Widget:shop/parent']).doubts)).toEqual([
      'prerequisite-missing w1',
    ]);
  });

  test("deleting a remaining object's Secret is a doubt, and no order deletes that object", () => {
    const result = preflight([user, secret()], [SECRET]);
    expect(result).toMatchObject({ hazards: [], safeOrder: [], alsoDeleted: [] });
    expect(result.deleteCommand).toBeUndefined();
    expect(result.doubts).toMatchObject([{ code: 'prerequisite-missing', deleteFirst: [] }]);
    expect(result.text).toMatch(/^This delete leaves 1 doubt\./);
  });
});

describe('cleanups that cannot be predicted', () => {
  const widgets = [widgetAt('shop/w1'), widgetAt('shop/w2')];

  test('cleanups in a deleted namespace are one doubt, which offers stuckctl delete', () => {
    const { hazards, doubts, text } = preflight(widgets, [SHOP], { cascade: 'foreground' });
    const command = 'stuckctl delete TARGET --cascade=foreground';
    expect([hazards, brief(doubts)]).toEqual([[], ['cleanup-unforeseen w1,w2']]);
    expect(doubts[0].remedies).toMatchObject([{ command }]);
    expect(text).toMatch(/^This delete may hang: stuckctl cannot predict the operators' cleanup/);
    expect(text).toContain('create a Job or pod in Namespace shop');
    expect(text).not.toMatch(/no hazard|should finish|instead/i);
    expect(text.endsWith(`${command}\n`)).toBe(true);
  });

  test('deleting an object together with an unrelated Secret is a doubt', () => {
    const { doubts } = preflight([...widgets, secret()], [WIDGET, SECRET]);
    expect(doubts).toMatchObject([{ code: 'cleanup-unforeseen', subject: { kind: 'Secret' } }]);
  });

  test('an object that is deleted before everything else is not a doubt, and the text says what was not checked', () => {
    const { doubts, text } = preflight([...widgets, secret(ownedBy(widgets[0]))], [WIDGET]);
    expect(doubts).toEqual([]);
    expect(text).toContain('but not the cleanup itself');
  });

  test("with no operator's finalizer, the text says what was checked", () => {
    const result = preflight([secret()], [SHOP]);
    expect(result).toMatchObject({ doubts: [], cleanups: 0 });
    expect(result.deleteCommand).toBeUndefined();
    expect(result.text).toMatch(
      /^This delete has no hazard.*Checked +None of these objects has an operator's finalizer/s,
    );
  });

  test('stuckctl delete is not offered if no order helps, and needs a flag for stranded objects', () => {
    expect(preflight(widgets, [SHOP], { replicas: 0 }).deleteCommand).toBeUndefined();
    expect(preflight(widgets, ['Namespace:ops']).deleteCommand).toBe(
      'stuckctl delete TARGET --include-stranded',
    );
  });
});
