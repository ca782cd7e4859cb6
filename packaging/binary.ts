// Builds the single executable for this platform, and its archive: npm run binary -- [DIRECTORY]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { build } from 'esbuild';
import { inject } from 'postject';
import { pack } from 'tar-stream';
import { bundling } from '../esbuild.options.js';
import { archiveName, executableName } from './names.ts';

/** Node looks for this string to learn that a script was injected. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

const root = dirname(import.meta.dirname);
const out = resolve(process.argv[2] ?? join(root, 'build'));
const os = process.platform === 'win32' ? 'windows' : process.platform;
const arch = process.arch === 'x64' ? 'amd64' : process.arch;
const executable = join(out, executableName(os));

/** Finds Node's licence file in the layouts of the official archives, Windows and Debian. */
function nodeLicence(): string {
  const places = ['../LICENSE', 'LICENSE', '../share/doc/nodejs/LICENSE'];
  const found = places.map((place) => join(dirname(process.execPath), place)).find(existsSync);
  if (!found) throw new Error(`There is no LICENSE beside ${process.execPath}. Build with an official Node.`);
  return found;
}

async function blobIn(scratch: string): Promise<Buffer> {
  const [main, output, config] = ['main.cjs', 'main.blob', 'sea.json'].map((name) => join(scratch, name));
  // A single executable runs one CommonJS script, which cannot import() anything.
  await build({
    absWorkingDir: root,
    entryPoints: ['src/cli/executable.ts'],
    outfile: main,
    ...bundling,
    minify: true,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    logLevel: 'warning',
  });
  await writeFile(
    config,
    JSON.stringify({ main, output, useCodeCache: true, disableExperimentalSEAWarning: true }),
  );
  execFileSync(process.execPath, ['--experimental-sea-config', config], { stdio: 'pipe' });
  return readFile(output);
}

async function link(blob: Buffer): Promise<void> {
  await rm(executable, { force: true });
  await copyFile(process.execPath, executable);
  await chmod(executable, 0o755);
  // macOS kills a program whose signature no longer matches.
  if (os === 'darwin') execFileSync('codesign', ['--remove-signature', executable]);
  await inject(executable, 'NODE_SEA_BLOB', blob, { sentinelFuse: FUSE, machoSegmentName: 'NODE_SEA' });
  if (os === 'darwin') execFileSync('codesign', ['--sign', '-', executable]);
}

async function archive(files: Record<string, string>): Promise<string> {
  const name = archiveName(os, arch);
  const tar = pack();
  for (const [entry, path] of Object.entries(files))
    tar.entry({ name: entry, mode: path === executable ? 0o755 : 0o644 }, await readFile(path));
  tar.finalize();
  await pipeline(tar, createGzip(), createWriteStream(join(out, name)));
  const sum = createHash('sha256').update(await readFile(join(out, name)));
  await writeFile(join(out, `${name}.sha256`), `${sum.digest('hex')}  ${name}\n`);
  return join(out, name);
}

const files = {
  [executableName(os)]: executable,
  LICENSE: join(root, 'LICENSE'),
  'LICENSE-NODE': nodeLicence(),
  'THIRD-PARTY-NOTICES.txt': join(root, 'dist', 'THIRD-PARTY-NOTICES.txt'),
};
await mkdir(out, { recursive: true });
const scratch = await mkdtemp(join(out, '.sea-'));
try {
  await link(await blobIn(scratch));
} finally {
  await rm(scratch, { recursive: true });
}
console.log(`${executable}\n${await archive(files)}`);
