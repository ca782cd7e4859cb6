import { expect, test } from 'vitest';
import { mask } from '../../src/snapshot/mask.ts';
import { message } from '../messages/samples.ts';

// Joined here, so that no secret scanner takes this file for a leak.
const made = (...parts) => parts.join('');

test.each([
  ['Authorization: Bearer %', 'abc123def456'],
  ['map[Authorization:[Basic %]]', 'dXNlcjpwYXNz'],
  ['{\\"authorization\\":\\"token %\\"}', 'plainwords'],
  ['rejected %', made('eyJ', 'hbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln')],
  ['dial postgres://app:%@db:5432/shop', 'hunter2'],
  ['dial redis://:%@cache:6379', 'p@ss'],
  ['dial postgres://app:%@db/shop', 'hun/ter2'],
  ['clone https://%@git.example/x.git', '0123456789abcdef0123456789abcdef'],
  ['GET https://api.example/x?key=%&page=2', '0123456789abcdef'],
  ['Post "https://hooks.slack.com/%": timeout', made('services/T0/', 'B0/abcdef')],
  ['env: [{"name":"DB_PASSWORD","value":"%"}]', 'hunter2'],
  ['EnvVar{Name:API_TOKEN,Value:%,ValueFrom:nil,}', 'hunter2'],
  ['{"auths":{"r":{"auth":"%"}}}', 'dXNlcjpwYXNz'],
  ['map[string]string{"tls.key":"%"}', 'hunter2'],
  ["ALTER USER app IDENTIFIED BY '%' failed", 'hunter2'],
  ['curl -u admin:% https://x.example', 'hunter2'],
  ['mysql -uroot -p% failed', 'hunter2'],
  ['redis-cli -h cache -a % ping', 'hunter2'],
  ['open app:%@tcp(db:3306)/shop', 'hunter2'],
  ['host=db password=% sslmode=off', 'hunter2'],
  ['Map(password -> %, user -> app)', 'hunter2'],
  ['password = % in config', 'hunter2'],
  ['{"password":"%","user":"app"}', 'two words'],
  ['{\\"client_secret\\": \\"%\\"}', 'hunter2'],
  ["{'api_key': '%'}", 'hunter2'],
  ['{User:app Password:% Host:db}', 'hunter2'],
  ['login with password: % failed', 'hunter'],
  ['login with password: % "app" failed', 'hunter2'],
  ['AWS_SECRET_ACCESS_KEY=%', 'abc/def+ghi'],
  ['GET https://blob.example/c?sv=1&sig=%&se=2', 'abc%2Fdef'],
  ['ran: cli --db-password % --force', 'hunter'],
  ['invalid token "%"', 'hunter'],
  ['the password is %', 'hunter22'],
  ['key %', made('AKIA', 'ABCDEFGHIJKLMNOP')],
  ['clone with %', made('ghp', '_abcdefghij0123456789')],
  ['bad key %', 'Zk3PqL9xW2mNv8RtY5bHc7JdA4sGe6Uf'],
  ['DB_PASSWORD_PROD=%', 'hunter'],
  ['<password>%</password>', 'two words'],
  ['<entry key="db.password">%</entry>', 'hunter'],
  ['<password><![CDATA[a</b>%]]></password>', 'hunter'],
  ['{"password"=>"%"}', 'hunter'],
  ['{"password":["%"]}', 'hunter'],
  ['Server=db;Password=a&%;', 'hunter'],
  ['Server=db;Password=%;Database=shop', 'two words'],
  ['Driver=x;PWD={a;%};UID=app', 'hunter'],
  ['encryptionKey: %', 'hunter'],
  ['bad api key: %', 'hunter'],
  ['Cookie: theme=dark; session=%', 'hunter'],
  ['db:\n  password: %\n  user: app', 'two words'],
  ['map[example.com/token:%]', 'hunter'],
  ['jdbc:oracle:thin:app/%@db:1521:shop', 'hunter'],
  ['url=jdbc:oracle:thin:app/"%"@shop', 'two words'],
  ['connect app/%@//db:1521/shop', 'hun@ter'],
  ['sqlplus app/%@shop', 'hunter'],
  ['dial app:%@db:5432', 'hunter'],
  [made('tls.key: -----BEGIN ', 'PRIVATE KEY-----\n%\n'), 'abcdef'],
  [made('-----BEGIN RSA ', 'PRIVATE KEY-----\n%\n'), 'abcdef'],
  ['Safe.example.io "a" is invalid: spec.password: Invalid value: "%": too short', 'hunter'],
  ['spec.users[0].tokens[1]: Invalid value: "%": must be of type integer: "%"', 'hunter'],
  ['spec.containers[0].env[2].value: Invalid value: "%": bad', 'hunter'],
  ['data[conn]: Invalid value: "%": immutable', 'hunter'],
  ['parse "postgres://app:%/x@db/shop": invalid port ":%" after host', 'hunter'],
  ['open: invalid port \\":%\\" after host', 'hunter'],
  ['~ master_password = "before" -> "%" # forces replacement', 'hunter'],
  ['~ connection = "before" -> "%"', 'hunter'],
  ['~ connection   = "%" -> "after"', 'hunter'],
  ['~ password = (sensitive value) -> "%"', 'hunter'],
  ['spec.login.value: Invalid value: "%": too short', 'hunter'],
  ["SET x = PASSWORD('%')", 'hunter'],
  ['Post "https://api.example/v1/token/%/revoke": EOF', 'hunter22'],
  ['+ token = null -> "%"', 'hunter'],
  ['~ \\"apiKey\\" = \\"\\" -> \\"%\\"', 'hunter'],
  ['clone https://%@git.example/x.git', 'hunter'],
  ['clone https://%:x-oauth-basic@git.example/x.git', 'hunter'],
  ['Post "https://chat.example/bot1234:%/send": EOF', 'AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw'],
  ['Get "https://ping.example/v1/%/fail": EOF', '5f4dcc3b5aa765d61d8327deb882cf99'],
  ['Post "https://ci.example/hooks/%": EOF', 'q7w2k9x4m1z8c5v3b6n0j2h4'],
  ['rejected %', 'wJalrXUtnFEMI/K7MDENG/bPxRfiCYzQ3kLm9Tx2'],
  ['rejected %', 'c3VwZXIgc2VjcmV0IHZhbHVlIDEyMw=='],
  ['rejected %', 'shop_5f4dcc3b5aa765d61d8327deb882cf99'],
  ['registry login -u app -p % failed', 'hunter'],
  ['exec ["dbtool","-P","%"]', 'hunter'],
  ['CREATE USER app IDENTIFIED BY % failed', 'hunter'],
  ['alter user app identified with sha2 by \\"%\\"', 'two words'],
  ["CREATE ROLE app WITH PASSWORD '%'", 'two words'],
  ['invalid API key "%"', 'hunter'],
  ['could not use secret: %', 'hunter2'],
  ['client_secret=%', 'correct-horse'],
  ['password=%', 'correct/horse'],
])('hides the secret in %j', (text, secret) => {
  const masked = mask(text.replaceAll('%', secret));
  expect(masked).toContain('***');
  for (const word of secret.split(/[ @]|(?<=\w{5})\//))
    expect(masked.replace(/password/gi, '')).not.toContain(word);
});

test.each([
  message,
  'secrets "db-credentials" not found',
  'Secret "db-password" not found',
  'cannot read token: secrets "x" not found',
  'failed to get secret: Secret "cloud-creds" not found',
  'failed to get credentials: secrets "x" is forbidden: User "u" cannot get resource "secrets" in API group ""',
  'failed to get secret: failed to reach the API server',
  'cannot load credentials: context deadline exceeded',
  'waiting for secret shop/db-credentials-7f9c',
  'secrets.example.io/finalizer on ExternalSecret shop/api-token',
  'User "system:serviceaccount:external-secrets:controller" cannot delete resource "secrets"',
  'User "system:serviceaccount:sealed-secret:controller" cannot delete resource "secrets"',
  'User "system:serviceaccount:token:refresher" cannot delete resource "secrets"',
  'pod kube-system/cloud-controller-manager-7d9f8b6c5d-x2x7k',
  'uid 3f2b8c1e-9a4d-4e7b-8c55-0d1e2f3a4b5c',
  'volume pvc-3f2b8c1e-9a4d-4e7b-8c55-0d1e2f3a4b5c is vol-0a1b2c3d4e5f67890',
  'projects/acme-prod/zones/europe-west1-b/disks/pvc-3f2b8c1e',
  '/subscriptions/3f2b8c1e/resourceGroups/MC_prod_aks01_westeurope/providers/Microsoft.Compute/disks/pvc-1',
  `attachment csi-${'0a1b2c3d'.repeat(8)}`,
  'Post "https://hook.ops.svc:443/validate?timeout=10s": connection refused',
  'token has expired',
  'secret "x" not found',
  'cannot delete shop/api-token-1: bucket is not empty',
  'deleting Widget "password-reset": bucket is not empty',
  'syncing key="shop/web-1" secretName="db-login" objectKey=shop/web-1',
  'cannot list ["secrets", "pods"]',
  'Post "https://token-hook.ops.svc:443/validate": EOF',
  'image ghcr.io/external-secrets/external-secrets:v0.9.1',
  `image example/operator@sha256:${'0a1b2c3d'.repeat(8)}`,
  'User "oidc:jane@example.com" cannot delete resource "secrets"',
  'arn:aws:sts::1:assumed-role/ops/jane@example.com may not perform secretsmanager:DeleteSecret',
  'arn:aws:secretsmanager:eu-west-1:1:secret:shop-db',
  'sigs.k8s.io/controller-runtime@v0.19.0/pkg/internal/controller.go:316',
  'AuthorizationFailed: client lacks a role',
  'could not read secret: "depot/gate-login"',
  'could not read secret: gate-login',
  '"Reconciler error" Secret="depot/gate-login" tlsSecret=depot/gate-tls',
  'failed to get token: Unauthorized',
  'Post "https://login.example/oauth/token": EOF',
  'failed to list *v1.Secret: secrets is forbidden',
  'failed to delete secrets: client rate limiter returned an error',
  '{"Secret":{"name":"gate-login","namespace":"depot"}}',
  '{"secret":"gate1","error":"secrets \\"gate1\\" not found"}',
  'failed to refresh token: oauth2: cannot fetch token: 401 Unauthorized',
  'failed to load credentials: NoCredentialProviders: no valid providers in chain',
  'spec.storageClassName: Invalid value: "fast": field is immutable',
  'kubectl patch -p \'{"spec":{}}\'; mkdir -p /data; ssh -p 2222 host',
  'the volume identified by the claim is in use',
  'FailedToDeleteEC2LaunchTemplateV2 InvalidDBClusterSnapshotStateFault DeleteIPv6CIDRBlockAssociation',
  `failed to stop container "${'0a1b2c3d'.repeat(8)}": wait for "${'0a1b2c3d'.repeat(8)}": timeout`,
  `applied revision main@sha1:${'0a1b2c3d'.repeat(5)}`,
  `load balancer ${'a0b1c2d3'.repeat(4)} at ${'b0a1c2d3'.repeat(4)}-12.eu-west-1.elb.example.com`,
  `umount /var/lib/kubelet/plugins/kubernetes.io/csi/disk.example.io/${'0a1b2c3d'.repeat(8)}/globalmount: busy`,
  'arn:aws:iam::1:role/stack-NodeRole-1aB2cD3eF4gH5iJ6kL7m',
  `arn:aws:ecs:eu-west-1:1:container-instance/shop/prod/${'a0b1c2d3'.repeat(4)}`,
  'ocid1.volume.oc1.phx.abyhqljr7k2m4n6p8q1s3t5v7w9x2y4z6a8b1c3d5e7f9g2h4j6k',
  `pull oci://registry.example:5000/charts/shop@sha256:${'0a1b2c3d'.repeat(8)}`,
])('keeps %j', (text) => {
  expect(mask(text)).toBe(text);
});

test('a secret that straddles the cut is hidden, not halved', () => {
  const masked = mask(`${'x '.repeat(735)}postgres://app:correct-horse-battery@db ${'y '.repeat(100)}`);
  expect(masked).not.toContain('correct');
  expect(masked.length).toBeLessThanOrEqual(1503);
});

test.each([
  'Invalid value: map[string]interface {}{"DSN":"hunter2"}',
  'applying {"stringData":{"conn":"hunter2"}} failed',
])('the content of a quoted manifest is hidden in %s', (text) => {
  expect(mask(text)).not.toContain('hunter2');
});

test('the name of an object stays after a key that may name a Secret, and never after a password', () => {
  const isName = (word) => word === 'postgres';
  expect(mask('secret=postgres password=postgres', isName)).toBe('secret=postgres password=***');
  expect(mask('secret=postgres')).toBe('secret=***');
});
