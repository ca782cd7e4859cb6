import { describe, expect, test } from 'vitest';
import { ownerReference } from '../../cluster/api/ref.ts';
import {
  configMap,
  createNamespace,
  manifest,
  pod,
  runPod,
  secret,
  serviceAccount,
  withMetadata,
} from '../../cluster/manifests/core.ts';
import { customType } from '../../cluster/manifests/custom-type.ts';
import { manage } from '../../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../../cluster/manifests/storage.ts';
import { createManaged } from '../../cluster/operator/operator.ts';
import { sampleProject } from '../../cluster/operator/sample.ts';
import { allow, webhookConfiguration, webhookServer } from '../../cluster/operator/webhook.ts';
import { FINALIZER, namespaceAccident, PASSWORD } from '../rescue-cases.ts';
import { atTerminal } from '../terminal.ts';
import { asNobody, cluster, crds, direct, filesOf, rescue, shell, textOf } from './rig.ts';

const imports = customType('imports.example.com', 'Import');
const withFinalizer = { finalizers: [FINALIZER] };
const namespaceOf = (name) => manifest('v1', 'Namespace', undefined, name);

/** Defines an operator whose cleanup waits for `state.finish`, and then drops the database. */
function databaseProject(name, options) {
  const state = { finish: false, dropped: [] };
  const cleanup = (object) => state.finish && !!state.dropped.push(object.metadata.name);
  const project = sampleProject(name, 'Ledger', { elects: false, controller: { cleanup }, ...options });
  crds.push(project.type.crd);
  return { ...project, state };
}
const hook = webhookServer('books-system', 'webhook', { 'control-plane': 'controller-manager' }, allow);
const [books, tills] = [
  databaseProject('books', {
    webhook: hook,
    extraRules: [{ apiGroups: [''], resources: ['configmaps'], verbs: manage }],
  }),
  databaseProject('tills'),
];
const vaults = customType('vaults.example.com', 'Vault');
crds.push(imports.crd, vaults.crd);

async function release(...objects) {
  for (const each of objects) await cluster.patch(each, { metadata: { finalizers: null } });
}

/** Before 1.33 the default ServiceAccount may be deleted before the save. Admission refuses pods until it is back. */
async function restore(name, commands) {
  for (const command of commands) {
    if (command.endsWith('/content')) await cluster.waitFor(serviceAccount(name, 'default'));
    await shell(command);
  }
}

describe.concurrent('a namespace', () => {
  test('is restored by the printed commands, and its PVC is refused meanwhile', async () => {
    const accident = await namespaceAccident(cluster, 'shop');
    const { args, claim, volume } = accident;
    const refused = await rescue('shop', ['pvc/data', '-n=shop', '--yes']);
    expect(refused).toMatchObject({
      code: 2,
      writes: [],
      commands: expect.arrayContaining(['stuckctl rescue namespaces/shop']),
    });
    const byVolume = await direct('shop', [`pv/${volume.metadata.name}`, '--yes']);
    expect(byVolume).toMatchObject({ code: 2, stdout: expect.stringContaining('rescue namespaces/shop') });

    const kinds = [];
    const first = await rescue('shop', [...args, '--yes'], ({ kind }) => void kinds.push(kind));
    expect(kinds.findLastIndex((kind) => kind.startsWith('write'))).toBeLessThan(kinds.indexOf('scan pods'));
    await release(...accident.blockers);
    await cluster.waitGone(accident.namespace);
    // A user who lost the first run's output gets the commands again.
    const late = await rescue('shop', [...args, '--yes']);
    expect([late.code, late.commands]).toEqual([2, first.commands.slice(1)]);

    await restore('shop', first.commands);
    expect((await cluster.get(pod('shop', 'helper'))).spec.serviceAccountName).toBe('runner');
    const bound = await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
    expect(bound.spec.volumeName).toBe(volume.metadata.name);
    expect((await cluster.get(configMap('shop', 'settings'))).data).toEqual({ colour: 'blue' });
    expect((await cluster.get(secret('shop', 'login'))).data).toEqual({ password: btoa(PASSWORD) });
    expect(await cluster.exists(manifest('batch/v1', 'Job', 'shop', 'reset'))).toBe(false);
    await cluster.waitGone(namespaceOf(first.commands.at(-1).split(' ').at(-1)));
  });

  test('gets each Secret back as it was, and no value is in a file', async () => {
    await createNamespace(cluster, 'keys');
    const annotations = { note: 'a "b" }} {{.x}} ü\n', copy: `is ${PASSWORD}`, plain: 'x: y' };
    const secrets = [
      {
        ...withMetadata(secret('keys', 'odd', { true: PASSWORD, '0.1': '' }), {
          annotations,
          labels: { a: '1', token: PASSWORD },
        }),
        immutable: true,
      },
      {
        ...secret('keys', 'tls', { 'tls.crt': 'certificate', 'tls.key': PASSWORD }),
        type: 'kubernetes.io/tls',
      },
      secret('keys', 'empty'),
    ].map((each) => withMetadata(each, withFinalizer));
    const before = [];
    for (const each of secrets) before.push(await cluster.apply(each));
    await cluster.delete(namespaceOf('keys'));

    const noCopy = ({ verb, type }) => verb === 'write' && type === 'secrets' && asNobody;
    expect(await rescue('keys', ['ns/keys', '--yes'], noCopy)).toMatchObject({
      code: 2,
      results: ['unfinished'],
    });
    const { code, commands, outcome } = await rescue('keys', ['ns/keys', '--yes']);
    expect(code).toBe(0);
    for (const value of [PASSWORD, btoa(PASSWORD)])
      expect(textOf(filesOf('keys')) + JSON.stringify(outcome)).not.toContain(value);
    await release(...secrets);
    await shell(commands.join(' && '));
    for (const { data, type, immutable, metadata } of before) {
      const now = await cluster.get(secret('keys', metadata.name));
      expect([now.data, now.type, now.immutable]).toEqual([data, type, immutable]);
      expect(now.metadata.labels).toEqual(metadata.labels);
      expect(now.metadata.annotations).toMatchObject(metadata.annotations ?? {});
    }
  });

  test('is restored without its completed objects, and without the PVC of an ephemeral volume', async () => {
    await createNamespace(cluster, 'lots');
    const user = await runPod(cluster, pod('lots', 'app', { metadata: withFinalizer }));
    const disk = provisionedVolume('lots', 'app-scratch');
    await disk.install(cluster);
    const owned = { ownerReferences: [ownerReference(user, { controller: true })] };
    await cluster.patch(disk.claim, { metadata: { ...owned, finalizers: [FINALIZER] } });
    const [done, standing] = ['done', 'standing'].map((name) =>
      imports.named(name, 'lots', { metadata: { finalizers: ['imports.example.com/cleanup'] } }),
    );
    await cluster.apply(done, standing);
    await cluster.patch(done, { status: { phase: 'Completed' } }, 'status');
    await cluster.patch(standing, { status: { phase: 'Ready' } }, 'status');
    await cluster.delete(namespaceOf('lots'));

    const { code, adviceText, commands } = await rescue('lots', ['ns/lots', '--yes', '--controller-stopped']);
    expect([code, adviceText]).toEqual([
      0,
      expect.stringMatching(/run again.*Import lots\/done\..*lots\/app-scratch/),
    ]);
    await release(user, disk.claim);
    await restore('lots', commands);
    expect((await cluster.get(standing)).status).toEqual({ phase: 'Ready' });
    expect([await cluster.exists(done), await cluster.exists(disk.claim)]).toEqual([false, false]);
    expect((await cluster.get(disk.volume)).spec.claimRef).toEqual(disk.volume.spec.claimRef);
  });

  test('is not safe while its operator runs, and is restored with its database once the operator is stopped', async () => {
    const ledger = books.object('main', { size: 3 });
    const clientConfig = await hook.expose(cluster);
    await books.install(cluster, ledger);
    const webhook = { name: 'check.books.example.com', type: books.type, clientConfig, timeoutSeconds: 30 };
    const configuration = await cluster.apply(webhookConfiguration('Validating', 'books', webhook));
    await cluster.patch(ledger, { status: { instanceId: 'db-4711' } }, 'status');
    await cluster.apply(configMap('books', 'login', { metadata: { finalizers: [books.finalizer] } }));
    await createNamespace(cluster, 'books-too');
    const other = books.type.named('main', 'books-too');
    await createManaged(cluster, [other]);
    for (const name of ['books', 'books-too']) await cluster.delete(namespaceOf(name));

    const running = await rescue('books', ['ns/books', '--yes']);
    expect(running).toMatchObject({ code: 2, writes: [], results: ['unfinished'] });
    expect(running.adviceText).toMatch(
      /^Deployment books-system\/controller-manager .*Ledger books\/main.*db-4711.*check\.books/,
    );
    expect(running.commands[0]).toBe(
      'kubectl scale deployments/controller-manager -n books-system --replicas=0',
    );

    const { code, writes, commands } = await rescue('books', [
      'ns/books',
      'ns/books-too',
      '--yes',
      '--stop-operators',
    ]);
    expect([code, writes.length]).toEqual([0, 1]);
    books.state.finish = true;
    expect(commands.filter((each) => each.includes(' scale '))).toEqual([commands.at(-1)]);
    await shell(commands.join(' && '));
    await cluster.waitFor(books.operator.deployment, ({ status }) => status.readyReplicas > 0);
    const now = await cluster.get(ledger);
    expect([now.metadata.deletionTimestamp, now.spec, now.status.instanceId]).toEqual([
      undefined,
      { size: 3 },
      'db-4711',
    ]);
    expect((await cluster.get(configuration)).webhooks[0].failurePolicy).toBe('Fail');
    expect((await cluster.get(other)).metadata.deletionTimestamp).toBeUndefined();
    expect(books.state.dropped).toEqual([]);
  });

  test('gets a prompt to stop its operator first, and a later run reports a cleanup that ran', async () => {
    const ledger = tills.object('main');
    await tills.install(cluster, ledger);
    const keeper = await cluster.apply(configMap('tills', 'settings', { metadata: withFinalizer }));
    await cluster.delete(namespaceOf('tills'));
    const terminal = atTerminal(cluster, ['rescue', 'ns/tills']);
    await terminal.prompted();
    expect(terminal.screen()).toMatch(
      /Stop Deployment tills-system\/controller-manager\..*Ledger tills\/main.*Apply step 1\?/,
    );
    await terminal.answer('n\n');
    await terminal.answer('y\n');
    expect((await terminal.done).code).toBe(2);

    tills.state.finish = true;
    await cluster.waitGone(ledger);
    const { code, stdout } = await cluster.stuckctl(['rescue', 'ns/tills', '--yes', '-ojson']);
    expect([code, stdout]).toEqual([2, expect.stringContaining('Deleted since the save: Ledger tills/main')]);
    await release(keeper);
  });

  test('that was recreated is not reported as live while its Secrets are only in the holding namespace', async () => {
    await createNamespace(cluster, 'again');
    const login = await cluster.apply(
      withMetadata(secret('again', 'login', { password: PASSWORD }), withFinalizer),
    );
    await cluster.delete(namespaceOf('again'));
    expect((await rescue('again', ['ns/again', '--yes'])).code).toBe(0);
    await release(login);
    await cluster.waitGone(namespaceOf('again'));
    await cluster.apply(namespaceOf('again'), secret('again', 'login', { password: 'new' }));

    const taken = await rescue('again', ['ns/again', '--yes']);
    expect(taken).toMatchObject({
      code: 2,
      adviceText: expect.stringMatching(/names are in use.*Secret again\/login/),
    });
    await cluster.delete(login);
    await shell(taken.commands.join(' && '));
    expect((await cluster.get(login)).data).toEqual({ password: btoa(PASSWORD) });
    expect(await rescue('again', ['ns/again', '--yes'])).toMatchObject({
      code: 0,
      commands: [expect.stringMatching(/^kubectl delete namespace rescue-again-/)],
    });
  });

  test('that is already empty is not reported as saved', async () => {
    await cluster.apply(namespaceOf('emptied'));
    const settings = await cluster.apply(configMap('emptied', 'settings'));
    await cluster.apply(configMap('emptied', 'stray', { metadata: withFinalizer }));
    await cluster.waitFor(serviceAccount('emptied', 'default'));
    await cluster.delete(namespaceOf('emptied'));
    await cluster.waitGone(settings);
    await cluster.waitGone(serviceAccount('emptied', 'default'));
    expect(await rescue('emptied', ['ns/emptied', '--yes'])).toMatchObject({
      code: 2,
      results: ['refused'],
      writes: [],
    });
  });
});

export async function restoredCrd() {
  await createNamespace(cluster, 'vaults');
  const finalizers = ['vaults.example.com/cleanup'];
  const vault = await cluster.apply(vaults.named('main', 'vaults', { metadata: { finalizers } }));
  const owned = { ownerReferences: [ownerReference(vault, { controller: true })] };
  const key = await cluster.apply(withMetadata(secret('vaults', 'key', { password: PASSWORD }), owned));
  await cluster.delete(vaults.crd);
  await cluster.waitTerminating(vault);
  const { code, commands } = await rescue('vaults', [
    `crd/${vaults.crd.metadata.name}`,
    '--yes',
    '--controller-stopped',
  ]);
  expect(code).toBe(0);
  await shell(commands.join(' && '));
  expect((await cluster.get(vault)).metadata.deletionTimestamp).toBeUndefined();
  const { uid, ownerReferences } = (await cluster.get(key)).metadata;
  expect([uid, ownerReferences]).toEqual([key.metadata.uid, undefined]);
}
