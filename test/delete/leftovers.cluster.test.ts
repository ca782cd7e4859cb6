import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { provideHelm } from '../cluster/binaries.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, secret, withMetadata } from '../cluster/manifests/core.ts';
import { hasExpired } from '../cluster/manifests/lease.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { helmOn } from '../preflight/helm.ts';

const untidy = sampleProject('untidy', 'Unit');
const tidy = sampleProject('tidy', 'Unit', { elects: false });
const shared = sampleProject('shared', 'Unit');
let cluster = null;
let helm = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [untidy, tidy, shared].flatMap(({ crds }) => crds) });
  helm = helmOn(cluster);
});
afterAll(() => cluster?.stop());

async function remove(args, manifests = []) {
  const { code, stdout, stderr } = await cluster.stuckctl(
    ['delete', ...args, '--yes', '--fail-on-leftovers', '-ojson'],
    {
      stdin: manifests.map((each) => JSON.stringify(each)).join('\n---\n'),
      env: { PATH: `${dirname(provideHelm())}:${process.env.PATH}` },
    },
  );
  const { leftovers } = JSON.parse(stdout);
  expect(leftovers, stdout + stderr).toBeDefined();
  return { code, leftovers, names: leftovers.map(({ kind, name }) => `${kind}/${name}`) };
}

const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const existing = async (objects) =>
  (await Promise.all(objects.map((each) => cluster.exists(each)))).filter(Boolean).length;

test.concurrent('--fail-on-leftovers fails an incomplete uninstall, and the printed commands delete the leftovers', async () => {
  const { operator, type } = untidy;
  await untidy.install(cluster);
  const left = [type.crd, operator.lease, operator.binding, operator.role];
  const target = operator.manifests.filter(({ metadata }) => metadata.namespace);

  const foreseen = await remove(['-f', '-', '--dry-run'], target);
  expect(foreseen.names).toEqual(left.map(nameOf));
  const { code, names, leftovers } = await remove(['-f', '-'], target);
  expect({ code, names }).toEqual({ code: 2, names: left.map(nameOf) });
  expect(await existing(left)).toBe(left.length);
  await cluster.waitFor(operator.lease, hasExpired);
  expect(await remove(['-f', '-'], target)).toMatchObject({ code: 2, names });

  await helm.paste(leftovers.map(({ command }) => command));
  expect(await existing(left)).toBe(0);
  expect(await remove(['-f', '-'], target)).toMatchObject({ code: 0, names: [] });
});

test.concurrent('a clean uninstall leaves nothing', async () => {
  await tidy.install(cluster, tidy.object('main'));
  expect(await remove(['-f', '-'], [...tidy.crds, ...tidy.operator.manifests])).toMatchObject({
    code: 0,
    names: [],
  });
});

test.concurrent("the leftovers of an application's namespace do not include the operator that served it", async () => {
  await shared.install(cluster, shared.object('main'));
  expect(await remove(['ns/shared'])).toMatchObject({ code: 0, names: [] });
});

test.concurrent('a release leaves its CRD, its hook, its kept objects, and the Secret that its operator wrote', async () => {
  const { operator, crds } = sampleProject('chart', 'Unit', {
    manager: 'chart-operator',
    elects: false,
    extraRules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['create'] }],
  });
  const { namespace, manifests } = operator;
  const hook = configMap(namespace, 'shop-setup', {
    metadata: { annotations: { 'helm.sh/hook': 'pre-install' } },
  });
  const kept = withMetadata(secret(namespace, 'password', { a: 'b' }), {
    annotations: { 'helm.sh/resource-policy': 'keep' },
  });
  const install = () => helm.install('shop', namespace, [...manifests, hook, kept], crds);
  await operator.install({
    ...cluster,
    apply: (given) => (given === manifests ? install() : cluster.apply(given)),
  });
  const create = (name, manager) =>
    `kubectl create secret generic ${name} -n ${namespace} --from-literal=a=b --field-manager=${manager}`;
  await helm.paste([create('certificate', 'chart-operator'), create('other', 'someone')]);

  const { code, names, leftovers } = await remove(['--release', 'shop', '-n', namespace]);
  expect({ code, names }).toEqual({
    code: 2,
    names: [...[...crds, hook].map(nameOf), 'Secret/certificate', 'Secret/password'],
  });
  await helm.paste(leftovers.map(({ command }) => command));
  expect(await existing([...crds, hook, kept])).toBe(0);
});
