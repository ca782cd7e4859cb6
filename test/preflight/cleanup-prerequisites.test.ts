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
const held = (path, fields = {}, metadata = {}) =>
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
const user = held('shop/w1', uses);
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

describe('what a cleanup may need', () => {
  test.each([
    ['Secret', uses.spec],
    ['ConfigMap', { settings: { configMapRef: { name: 'login' } } }],
    ['ServiceAccount', { serviceAccountName: 'login' }],
    ['Vault', { source: { kind: 'Vault', name: 'login' } }],
  ])('a %s that goes with the object that names it is a hazard, which the order averts', (kind, spec) => {
    const needed = object(kind === 'Vault' ? 'example.com/v1' : 'v1', kind, 'shop/login');
    const result = preflight([held('shop/w1', { spec }), needed], [SHOP]);
    expect([brief(result.hazards), result.doubts]).toEqual([['prerequisite-missing w1'], []]);
    expect(result.hazards[0].subject).toMatchObject({ kind, name: 'login' });
    expect(steps(result)).toEqual(['w1', 'shop']);
    expect(result.text).toMatch(/instead:.*\n {3}stuckctl delete TARGET\n$/s);
  });

  const parent = held('shop/parent');
  const plain = object('example.com/v1', 'Suite', 'shop/suite');
  const marked = { labels: { 'olm.owner': 'w1' } };
  test.each([
    ['stays', [user, secret()], [WIDGET]],
    ['is held by a finalizer', [user, secret({ finalizers: [FINALIZER] })], [SHOP]],
    ['is its dependent', [user, secret(ownedBy(user))], [WIDGET]],
    ['is pruned by its own cleanup', [user, secret(marked)], [SHOP]],
    ['is named only by its status', [held('shop/w1', { status: uses.spec }), secret()], [SHOP]],
    ['is a namesake in another namespace', [held('far/w1', uses), secret()], [SHOP, 'Namespace:far']],
    [
      'is named by an object with no finalizer',
      [object('example.com/v1', 'Widget', 'shop/w1', uses), secret()],
      [SHOP],
    ],
    [
      'is taken down by the operator that made both',
      [parent, held('shop/w1', uses, ownedBy(parent)), secret(ownedBy(parent))],
      ['Widget:shop/parent'],
    ],
  ])('a Secret that %s is none', (_, manifests, targets) => {
    const { hazards, doubts, noSafeOrder } = preflight(manifests, targets);
    expect(brief([...hazards, ...doubts]).join()).not.toContain('prerequisite');
    expect(noSafeOrder ?? '').not.toContain('may need');
  });

  test('the garbage collector takes two dependents at once', () => {
    const manifests = [plain, held('shop/w1', uses, ownedBy(plain)), secret(ownedBy(plain))];
    const result = preflight(manifests, ['Suite:shop/suite']);
    expect([brief(result.hazards), steps(result)]).toEqual([['prerequisite-missing w1'], ['w1', 'suite']]);
  });

  test('the user of a Secret goes before the object that owns it', () => {
    const result = preflight([parent, user, secret(ownedBy(parent))], [SHOP]);
    expect([brief(result.hazards), steps(result)[0]]).toEqual([['prerequisite-missing w1'], 'w1']);
  });

  test.each([
    ['the account that it acts as', marked, {}],
    ["that account's binding", {}, marked],
  ])('an object goes before its manager, if that prunes %s', (_, ofAccount, ofBinding) => {
    const child = held('shop/child', { spec: { serviceAccountName: 'login' } }, marked);
    const account = object('v1', 'ServiceAccount', 'shop/login', { metadata: ofAccount });
    const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'shop/login', {
      metadata: ofBinding,
      roleRef: { kind: 'ClusterRole', name: 'edit' },
      subjects: [{ kind: 'ServiceAccount', name: 'login', namespace: 'shop' }],
    });
    expect(steps(preflight([held('shop/w1'), child, account, binding], [SHOP]))).toEqual([
      'child',
      'w1',
      'shop',
    ]);
    const unmarked = object('v1', 'ServiceAccount', 'shop/login');
    expect(steps(preflight([held('shop/w1'), child, unmarked], [SHOP]))).toEqual(['w1', 'child', 'shop']);
  });

  test("an object that owns only Secrets goes after another operator's, whose cleanup may need those", () => {
    const vault = (kind, path, spec) =>
      object('vault.io/v1', kind, path, { spec, metadata: { finalizers: ['vault.io/sync'] } });
    const supplier = vault('Sync', 'shop/sync', { storeRef: { name: 'store' } });
    const orderWith = (owner, ...others) =>
      steps(preflight([owner, secret(ownedBy(owner)), held('shop/w1'), ...others], [SHOP]));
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

  test('but not after one that owns a Service, which its own cleanup may call, unless that names the Secret', () => {
    const login = object('sql.io/v1', 'User', 'shop/app', { metadata: { finalizers: ['sql.io/drop'] } });
    const orderWith = (server) => {
      const service = object('v1', 'Service', 'shop/db', { metadata: ownedBy(server) });
      return steps(preflight([login, secret(ownedBy(login)), server, service], [SHOP]));
    };
    expect(orderWith(held('shop/w1'))).toEqual(['app,w1', 'shop']);
    expect(orderWith(held('shop/w1', { spec: { backup: { via: 'login' } } }))).toEqual(['w1', 'app', 'shop']);
  });

  test("a workload that may update an object outlasts it only if it has the known controller's image", () => {
    const orderWith = (image) => {
      const notebook = object('lab.io/v1', 'Notebook', 'shop/nb', {
        metadata: { finalizers: ['lab.io/stop'] },
      });
      const editor = operator('shop/editor', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
      const workload = editor.find(({ kind }) => kind === 'Deployment');
      Object.assign(workload.metadata, ownedBy(notebook));
      workload.spec.template.spec.containers[0].image = image;
      return steps(preflight([notebook, ...editor, held('shop/w1')], [SHOP]));
    };
    const [{ image }] = controller().find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    expect(orderWith(`mirror.example/${image}`)).toEqual(['w1', 'nb', 'shop']);
    expect(orderWith('jupyter:7')).toEqual(['nb,w1', 'shop']);
  });

  test('the owner of a Secret that is named through a configuration goes after its user', () => {
    const vault = object('example.com/v1', 'Vault', 'shop/aws', uses);
    const other = object('v1', 'Service', 'shop/api', { metadata: ownedBy(parent) });
    const bucket = held('shop/w1', { spec: { source: { kind: 'Vault', name: 'aws' } } });
    const result = preflight([parent, secret(ownedBy(parent)), other, vault, bucket], [SHOP]);
    expect(steps(result)).toEqual(['w1', 'parent', 'shop']);
  });

  test('an object that stays and names one with a finalizer is a doubt', () => {
    const namer = held('shop/w1', { spec: { source: { kind: 'Widget', name: 'parent' } } });
    expect(brief(preflight([parent, namer], ['Widget:shop/parent']).doubts)).toEqual([
      'prerequisite-missing w1',
    ]);
  });

  test('an object that stays is a doubt, and no order deletes it', () => {
    const result = preflight([user, secret()], [SECRET]);
    expect(result).toMatchObject({ hazards: [], safeOrder: [], alsoDeleted: [] });
    expect(result.deleteCommand).toBeUndefined();
    expect(result.doubts).toMatchObject([{ code: 'prerequisite-missing', deleteFirst: [] }]);
    expect(result.text).toMatch(/^This delete leaves 1 doubt\./);
  });
});

describe('what could not be foreseen', () => {
  const widgets = [held('shop/w1'), held('shop/w2')];

  test('cleanups in a namespace that goes are one doubt, which offers stuckctl delete', () => {
    const { hazards, doubts, text } = preflight(widgets, [SHOP], { cascade: 'foreground' });
    const command = 'stuckctl delete TARGET --cascade=foreground';
    expect([hazards, brief(doubts)]).toEqual([[], ['cleanup-unforeseen w1,w2']]);
    expect(doubts[0].remedies).toMatchObject([{ command }]);
    expect(text).toMatch(/^This delete may hang: its operators' cleanup could not be foreseen/);
    expect(text).toContain('create a Job or a pod in Namespace shop');
    expect(text).not.toMatch(/no hazard|should finish|instead/i);
    expect(text.endsWith(`${command}\n`)).toBe(true);
  });

  test('so is a cleanup that goes with an object that it does not name', () => {
    const { doubts } = preflight([...widgets, secret()], [WIDGET, SECRET]);
    expect(doubts).toMatchObject([{ code: 'cleanup-unforeseen', subject: { kind: 'Secret' } }]);
  });

  test('an object that goes before all else is none, and the text says what was not checked', () => {
    const { doubts, text } = preflight([...widgets, secret(ownedBy(widgets[0]))], [WIDGET]);
    expect(doubts).toEqual([]);
    expect(text).toContain('but not the cleanup itself');
  });

  test("with no operator's finalizer, the text says what was checked", () => {
    const result = preflight([secret()], [SHOP]);
    expect(result).toMatchObject({ doubts: [], cleanups: 0 });
    expect(result.deleteCommand).toBeUndefined();
    expect(result.text).toMatch(/^This delete has no hazard.*Checked +No object that would go carries/s);
  });

  test('stuckctl delete is not offered where no order helps, and needs a flag for what is stranded', () => {
    expect(preflight(widgets, [SHOP], { replicas: 0 }).deleteCommand).toBeUndefined();
    expect(preflight(widgets, ['Namespace:ops']).deleteCommand).toBe(
      'stuckctl delete TARGET --include-stranded',
    );
  });
});
