import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../api/client.ts';
import { gateway } from '../node/pod-addresses.ts';
import { until } from '../wait.ts';
import { auditPolicy } from './audit.ts';
import { freePort } from './ports.ts';
import { startProcess } from './process.ts';

const staticUsers = {
  admin: 'system:masters',
  harness: 'system:masters',
  'system:kube-controller-manager': '',
};

/** These metrics are nine tenths of /metrics, and serving them would be much of a test server's work. */
const HISTOGRAMS = [
  'apiserver_request_duration_seconds',
  'apiserver_request_sli_duration_seconds',
  'apiserver_request_slo_duration_seconds',
  'apiserver_request_body_size_bytes',
  'apiserver_response_sizes',
  'apiserver_watch_cache_read_wait_seconds',
  'apiserver_watch_events_sizes',
  'apiserver_watch_list_duration_seconds',
  'etcd_request_duration_seconds',
];

const newTokens = () => Object.fromEntries(Object.keys(staticUsers).map((user) => [user, randomUUID()]));

/**
 * With any `flags`, it keeps all its metrics. A second server for the same etcd takes the `tokens` of the first,
 * and a directory of its own. With a `serviceAddress`, the first of its range, it serves there on port 443, where
 * real pods look for it.
 */
export async function createApiServer({
  binaries,
  directory,
  goRuntime,
  authority,
  etcd,
  flags = [`--disabled-metrics=${HISTOGRAMS.join()}`],
  tokens = newTokens(),
  serviceAddress,
}) {
  const [address, port] = serviceAddress ? [serviceAddress, 443] : ['127.0.0.1', await freePort()];
  const url = `https://${address}:${port}`;
  const serving = await authority.server('localhost', serviceAddress ?? gateway);
  const write = (name, text) => {
    writeFileSync(join(directory, name), text, { mode: 0o600 });
    return join(directory, name);
  };
  const tokenRows = Object.entries(staticUsers).map(([user, group]) =>
    [tokens[user], user, user, group].filter(Boolean).join(','),
  );
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const auditLog = write('audit.log', '');
  const args = [
    `--etcd-servers=${etcd.url}`,
    `--secure-port=${port}`,
    `--bind-address=${address}`,
    `--advertise-address=${address}`,
    '--endpoint-reconciler-type=none',
    // The API server dials ClusterIPs for webhooks; the default range keeps those dials on loopback.
    `--service-cluster-ip-range=${serviceAddress ?? '127.96.0.0'}/16`,
    '--kubelet-preferred-address-types=InternalIP',
    '--authorization-mode=RBAC',
    `--tls-cert-file=${serving.certFile}`,
    `--tls-private-key-file=${serving.keyFile}`,
    `--client-ca-file=${authority.certFile}`,
    `--token-auth-file=${write('tokens.csv', tokenRows.join('\n'))}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    `--audit-policy-file=${write('audit-policy.json', JSON.stringify(auditPolicy))}`,
    `--audit-log-path=${auditLog}`,
    // Positions in the audit log are byte offsets, so it must never rotate.
    '--audit-log-maxsize=100000',
    ...flags,
  ];
  const api = connect({ url, ca: authority.cert, token: tokens.harness });
  let running = null;

  const apiServer = {
    url,
    tokens,
    signingKey,
    auditLog,
    api,
    async start() {
      running = startProcess(
        binaries['kube-apiserver'],
        args,
        join(directory, 'kube-apiserver.log'),
        goRuntime,
        { hasChildren: false },
      );
      await apiServer.ready();
    },
    ready: () =>
      until('the API server', () => {
        running.assertRunning();
        return api.request('GET', '/readyz').catch(() => false);
      }),
    stop: async () => running?.stop(),
    async restart() {
      await apiServer.stop();
      await apiServer.start();
    },
  };
  return apiServer;
}
