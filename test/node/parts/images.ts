import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

export const BUSYBOX = 'registry.example/busybox:v1';
export const PAUSE = 'registry.example/pause:v1';

async function busyboxRoot(busybox, root) {
  for (const folder of ['bin', 'tmp', 'etc']) mkdirSync(join(root, folder), { recursive: true });
  copyFileSync(busybox, join(root, 'bin/busybox'));
  const { stdout } = await run(busybox, ['--list']);
  for (const applet of stdout.split('\n')) {
    if (applet && applet !== 'busybox') symlinkSync('busybox', join(root, 'bin', applet));
  }
}

/**
 * Builds the images and imports them, since the node reaches no registry. Each of `extra`, by name, is busybox with
 * a folder laid over it, or with one executable as its entrypoint.
 */
export async function importImages({ busybox, ctr }, extra) {
  const work = mkdtempSync(join(tmpdir(), 'images-'));
  const archive = join(work, 'archive');
  mkdirSync(archive);
  const store = (content) => {
    const digest = createHash('sha256').update(content).digest('hex');
    writeFileSync(join(archive, digest), content);
    return digest;
  };
  async function layer(folder, entry) {
    await run('tar', ['-cf', join(work, 'layer.tar'), '-C', folder, `./${entry}`]);
    return store(readFileSync(join(work, 'layer.tar')));
  }
  function image(name, Layers, config) {
    const description = {
      os: 'linux',
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      config: { Env: ['PATH=/usr/local/bin:/usr/bin:/bin'], ...config },
      rootfs: { type: 'layers', diff_ids: Layers.map((digest) => `sha256:${digest}`) },
    };
    return { RepoTags: [name], Layers, Config: store(JSON.stringify(description)) };
  }

  await busyboxRoot(busybox, join(work, 'root'));
  const base = await layer(join(work, 'root'), '');
  const images = [
    image(BUSYBOX, [base], { Cmd: ['sh'] }),
    image(PAUSE, [base], { Entrypoint: ['sleep', 'inf'] }),
  ];
  for (const [name, path] of Object.entries(extra)) {
    const [folder, file] = statSync(path).isFile() ? [dirname(path), basename(path)] : [path, ''];
    images.push(image(name, [base, await layer(folder, file)], file ? { Entrypoint: [`/${file}`] } : {}));
  }
  writeFileSync(join(archive, 'manifest.json'), JSON.stringify(images));
  await run('tar', ['-cf', join(work, 'images.tar'), '-C', archive, '.']);
  await run(ctr, ['--namespace=k8s.io', 'images', 'import', join(work, 'images.tar')]);
  rmSync(work, { recursive: true });
}
