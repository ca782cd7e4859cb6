// Each --image NAME:TAG=PATH is busybox with a folder laid over it, or with a static executable as its entrypoint. The
// printed enter script runs a command in the node's namespaces, where logs are in /var/log. The kubelet is stopped
// while /run/stop-kubelet exists, and containerd while /run/stop-containerd exists.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { launch } from './machine/launch.ts';

function parseImage(pair) {
  const [, name, path] = pair.match(/^([^=]+:[^=/]+)=(.+)$/) ?? [];
  if (!name) throw new Error(`--image takes NAME:TAG=PATH, not "${pair}".`);
  // npm runs a script in the package's directory, and not where it was typed.
  const absolute = resolve(process.env.INIT_CWD ?? '', path);
  if (!existsSync(absolute)) throw new Error(`${absolute} does not exist.`);
  return [name, absolute];
}

async function lab() {
  const { values } = parseArgs({
    options: { help: { type: 'boolean' }, image: { type: 'string', multiple: true } },
  });
  if (values.help) return console.log('Usage: npm run lab:node -- [--image NAME:TAG=PATH ...]');
  const images = JSON.stringify(Object.fromEntries((values.image ?? []).map(parseImage)));
  process.exitCode = await launch([process.execPath, '--import=tsx', 'test/node/lab-inside.ts', images]);
}

await lab().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
