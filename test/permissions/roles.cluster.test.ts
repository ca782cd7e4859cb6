import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { viewOf } from '../../src/cli/session.ts';
import { reviewAccess } from '../../src/collect/access.ts';
import { connect } from '../../src/kube/connection.ts';
import { createReader } from '../../src/kube/reader.ts';
import { rolesAllow } from '../../src/rbac/grants.ts';
import { startCluster } from '../cluster/cluster.ts';
import { manifest, namespace } from '../cluster/manifests/core.ts';
import { binding, role } from '../cluster/manifests/rbac.ts';
import { until } from '../cluster/wait.ts';
import { json, readPiped } from '../dumps/samples.ts';
import { runs } from '../fuzz/runs.ts';

const rbac = 'rbac.authorization.k8s.io';
const spaces = ['east', 'west'];
const accounts = spaces.flatMap((space) =>
  ['a', 'b'].map((name) => `system:serviceaccount:${space}:${name}`),
);
const verbs = ['get', 'list', 'update', 'delete'];
const groups = ['', 'apps', 'example.com'];
const resources = ['pods', 'pods/status', 'widgets', 'widgets/status', 'widgets/finalizers'];

const oneOf = (...values) => fc.constantFrom(...values);
const some = (arbitrary, maxLength = 2) => fc.array(arbitrary, { minLength: 1, maxLength });

// Besides the real wildcards there are look-alikes, which the authorizer takes literally.
const rule = fc.record({
  verbs: some(oneOf(...verbs, '*', 'GET')),
  apiGroups: some(oneOf(...groups, '*', '*.com')),
  resources: some(oneOf(...resources, '*', '*/status', 'widgets/*', '*/*'), 3),
  resourceNames: fc.oneof(fc.constant([]), some(oneOf('x', 'y', '*', ''))),
});
const subject = fc.oneof(
  fc.record({ kind: oneOf('ServiceAccount'), name: oneOf('a', 'b'), namespace: oneOf(...spaces, undefined) }),
  fc.record({ kind: oneOf('User'), name: oneOf(...accounts, 'ann', 'a', 'system:authenticated') }),
  fc.record({
    kind: oneOf('Group'),
    name: oneOf('system:authenticated', 'system:serviceaccounts', 'system:serviceaccounts:east', 'ann'),
  }),
);
const grant = fc.record({
  rules: some(rule, 3),
  subjects: some(subject),
  boundIn: oneOf(...spaces, undefined),
  // A Role in another namespace than its binding's grants nothing.
  roleIn: oneOf(...spaces, undefined, undefined),
  builtIn: oneOf('view', ...Array(7).fill(undefined)),
});
const access = fc.record({
  user: oneOf(...accounts, 'ann'),
  verb: oneOf(...verbs),
  group: oneOf(...groups),
  resource: oneOf(...resources),
  namespace: oneOf(...spaces, undefined),
  name: oneOf('x', 'y', undefined),
});

function manifestsOf({ rules, subjects, boundIn, roleIn, builtIn }, index) {
  const own = role(boundIn && roleIn, `drawn-${index}`, rules);
  const { kind, metadata } = builtIn ? role(undefined, builtIn) : own;
  const fields = {
    roleRef: { apiGroup: rbac, kind, name: metadata.name },
    // Only a RoleBinding may leave out a ServiceAccount's namespace.
    subjects: subjects.map((each) =>
      each.kind === 'ServiceAccount' && !boundIn ? { ...each, namespace: each.namespace ?? 'east' } : each,
    ),
  };
  return [
    own,
    manifest(`${rbac}/v1`, boundIn ? 'RoleBinding' : 'ClusterRoleBinding', boundIn, `drawn-${index}`, fields),
  ];
}

let cluster = null;
let reader = null;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.apply(spaces.map((name) => namespace(name)));
  await cluster.waitFor(role(undefined, 'view'), ({ rules }) => rules?.length > 0);
  const connection = await connect({ kubeconfig: cluster.kubeconfig, env: {}, userAgent: 'test' });
  cluster.onStop(connection.close);
  reader = createReader(connection);
});
afterAll(() => cluster?.stop());

/** The authorizer watches each of the four kinds, in order, so a last write to each shows that it is up to date. */
async function awaitAuthorizer(user) {
  const rules = (verb) => [{ apiGroups: [''], resources: [user], verbs: [verb] }];
  for (const [space, verb] of [
    [undefined, 'get'],
    ['east', 'list'],
  ]) {
    const marker = role(space, user, rules(verb));
    await cluster.apply(marker, binding(user, marker, user));
    const request = { user, verb, group: '', resource: user, namespace: space };
    await until('the authorizer', async () => (await reviewAccess(reader, request)).allowed);
  }
}

async function viewOfRoles() {
  const kinds = ['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'];
  const lists = await Promise.all(kinds.map((kind) => cluster.list({ apiVersion: `${rbac}/v1`, kind })));
  return viewOf(
    await readPiped(json({ apiVersion: 'v1', kind: 'List', items: lists.flat() })),
    builtInCatalog,
  );
}

test('the roles in a dump allow the same requests as the API server does', async () => {
  const verdicts = [];
  let worlds = 0;
  const grants = fc.array(grant, { minLength: 12, maxLength: 12 });
  const requests = fc.array(access, { minLength: 150, maxLength: 150 });
  const property = fc.asyncProperty(grants, requests, async (drawn, asked) => {
    const manifests = drawn.flatMap(manifestsOf);
    await cluster.apply(manifests);
    await awaitAuthorizer(`marker-${worlds++}`);
    const view = await viewOfRoles();
    const reviews = await Promise.all(asked.map((request) => reviewAccess(reader, request)));
    for (const each of manifests) await cluster.delete(each);
    verdicts.push(...reviews.map(({ allowed }) => allowed));
    expect(asked.filter((request, index) => rolesAllow(view, request) !== reviews[index].allowed)).toEqual(
      [],
    );
  });
  await fc.assert(property, {
    ...runs,
    numRuns: Math.ceil(runs.numRuns / 20),
    unbiased: true,
    endOnFailure: true,
  });

  // Agreement would say little if nearly all were denied.
  expect(verdicts.filter(Boolean).length / verdicts.length).toBeGreaterThan(0.05);
});
