import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from '../machine/confine.ts';

export const CNI_DIRECTORY = '/run/cni-plugins';
export const CNI_ERROR = 'the address pool does not answer';

const marker = (namespace) => join(CNI_DIRECTORY, `refuse-${namespace}`);

/** The real bridge and host-local plugins, behind a script that can fail the teardown of a namespace's pods. */
export function installCni(plugins) {
  mkdirSync(CNI_DIRECTORY);
  for (const name of ['host-local', 'loopback']) symlinkSync(join(plugins, name), join(CNI_DIRECTORY, name));
  const script = `#!/bin/sh
namespace=\${CNI_ARGS#*K8S_POD_NAMESPACE=}
if [ "$CNI_COMMAND" = DEL ] && [ -e "${marker('')}\${namespace%%;*}" ]; then
  echo '${JSON.stringify({ cniVersion: '1.0.0', code: 11, msg: CNI_ERROR })}'
  exit 1
fi
exec ${quote(join(plugins, 'bridge'))}
`;
  writeFileSync(join(CNI_DIRECTORY, 'bridge'), script, { mode: 0o755 });
  const ipam = { type: 'host-local', subnet: '10.97.0.0/24', routes: [{ dst: '0.0.0.0/0' }] };
  const network = { cniVersion: '1.0.0', name: 'pods', plugins: [{ type: 'bridge', isGateway: true, ipam }] };
  writeFileSync(join(CNI_DIRECTORY, 'pods.conflist'), JSON.stringify(network));

  return {
    /** Makes the network teardown fail in a namespace. Returns a function that repairs it. */
    failTeardown(namespace) {
      writeFileSync(marker(namespace), '');
      return () => rmSync(marker(namespace), { force: true });
    },
  };
}
