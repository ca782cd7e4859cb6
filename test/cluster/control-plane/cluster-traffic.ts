import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAuthority } from './certificates.ts';

/**
 * The API server's flags for reaching pods. It asks `socket` for each connection, as it would ask Konnectivity,
 * so a Service on port 443 needs no root, and a pod's address is never dialled on the machine's network.
 */
export async function clusterTrafficFlags(directory, socket) {
  const egress = join(directory, 'egress.json');
  const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: socket } } };
  writeFileSync(
    egress,
    JSON.stringify({
      apiVersion: 'apiserver.k8s.io/v1beta1',
      kind: 'EgressSelectorConfiguration',
      egressSelections: [{ name: 'cluster', connection }],
    }),
  );

  // An aggregated API server trusts the user name in a header only from a client with this certificate.
  const authority = await createAuthority(directory);
  const client = await authority.user('front-proxy-client');
  return [
    `--egress-selector-config-file=${egress}`,
    `--proxy-client-cert-file=${client.certFile}`,
    `--proxy-client-key-file=${client.keyFile}`,
    `--requestheader-client-ca-file=${authority.certFile}`,
    '--requestheader-allowed-names=front-proxy-client',
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  ];
}
