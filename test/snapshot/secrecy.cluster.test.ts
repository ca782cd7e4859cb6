import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';

const SECRET = 'hunter2-c0rrect-h0rse';
const forms = [SECRET, Buffer.from(SECRET).toString('base64')];

const samples = [
  `DB_PASSWORD_PROD=${SECRET}`,
  `<password>${SECRET}</password>`,
  `"password"=>"${SECRET}"`,
  `"password":["${SECRET}"]`,
  `Server=db;Password=a&${SECRET};`,
  `encryptionKey: ${SECRET}`,
  `jdbc:oracle:thin:teller/${SECRET}@db:1521:ledger`,
];
const masked = [
  'DB_PASSWORD_PROD=***',
  '<password>***</password>',
  '"password"=>"***"',
  '"password":[***]',
  'Server=db;Password=***;',
  'encryptionKey: ***',
  'jdbc:oracle:thin:teller/***@db:1521:ledger',
];

function cleanup(object, { log }) {
  log({
    object: { ...object, metadata: { name: 'unrelated', namespace: 'bank' } },
    message: `customer ${SECRET} signed in`,
  });
  throw new Error(
    `cannot reach postgres://admin:${SECRET}@db/ledger with password=${SECRET} and ${samples.join(' and ')}`,
  );
}
const project = sampleProject('bank', 'Account', {
  elects: false,
  controller: { cleanup },
  env: { DB_PASSWORD: SECRET },
  args: [`--api-key=${SECRET}`],
});
const account = project.object(
  'savings',
  { pin: SECRET, passwordRef: SECRET },
  {
    annotations: {
      'bank.example.com/note': SECRET,
      'bank.example.com/delete-code': SECRET,
      'bank.example.com/cleanup-policy': SECRET,
    },
  },
);
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: project.crds });
  await project.install(cluster, account);
  const metadata = { namespace: 'bank', name: 'login', finalizers: ['elsewhere.example.net/keep'] };
  const stuck = [
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: SECRET } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { password: SECRET } },
  ];
  // A client-side apply copies the data into an annotation, which even a metadata-only list returns.
  const file = join(cluster.directory, 'held.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: stuck }));
  await cluster.kubectl('apply', '-f', file);
  for (const object of [account, ...stuck]) await cluster.delete(object);
  await project.operator.logged(cluster, 'postgres://');
});
afterAll(() => cluster?.stop());

function expectNoSecret(text) {
  for (const form of forms) expect(text).not.toContain(form);
  expect(text).not.toContain('last-applied-configuration');
}

test('a snapshot, the report and --verbose contain no secret, and the error is still quoted', async () => {
  const file = join(cluster.directory, 'snapshot.json');
  const { stdout, stderr } = await cluster.stuckctl([
    'diagnose',
    '--stuck-after=0s',
    '--verbose',
    '-oyaml',
    `--report=snapshot=${file}`,
  ]);
  expect(stdout).toContain('postgres://***@db');
  expect(stderr).toContain('GET /api/v1/secrets');
  expectNoSecret(stdout + stderr + readFileSync(file, 'utf8'));
  const { objects, causes } = await diagnose(cluster, ['--from', file]);
  expect(objects).toHaveLength(3);
  const quoted = causes.flatMap(({ evidence }) => evidence.map(({ text }) => text)).join('\n');
  for (const sample of masked) expect(quoted).toContain(sample);
});

test('the journal contains no secret', async () => {
  const { code, journal } = await unblock(cluster, [
    'secret/login',
    'cm/login',
    '-n=bank',
    '--yes',
    '--force-finalizer=elsewhere.example.net/keep',
  ]);
  expect(code).toBe(0);
  expectNoSecret(readFileSync(journal, 'utf8'));
});
