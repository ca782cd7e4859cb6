import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheDirectory } from '../cluster/binaries.ts';

export const goSource = fileURLToPath(new URL('controller-runtime', import.meta.url));
export const pythonSource = fileURLToPath(new URL('kopf', import.meta.url));

const cache = join(cacheDirectory(), 'operators');

const toolEnvironment = {
  ...process.env,
  GOCACHE: join(cache, 'go-build'),
  GOMODCACHE: join(cache, 'go-modules'),
  // -trimpath keeps local paths out of stack traces, and -modcacherw lets `rm -r` clear the cache.
  // Unoptimised and without debugging data, the build takes half the time.
  GOFLAGS: "-trimpath -modcacherw -buildvcs=false '-gcflags=all=-N -l -dwarf=false' -ldflags=-w",
  GOGC: '400',
  GOWORK: 'off',
  CGO_ENABLED: '0',
  PIP_CACHE_DIR: join(cache, 'pip'),
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  RUFF_NO_CACHE: 'true',
};

/** Returns the tool's standard output, and throws if the tool fails. */
export function runTool(cwd, command, ...args) {
  const result = spawnSync(command, args, { cwd, env: toolEnvironment, encoding: 'utf8' });
  if (result.error) throw new Error(`The test operators need ${command}: ${result.error.message}`);
  if (result.status !== 0)
    throw new Error(`${command} ${args.join(' ')} failed:\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

/** Returns the path of the Go operator. The binary has kubebuilder's name, which client-go uses as the field manager. */
export function provideManager() {
  const inputs = readdirSync(goSource).map((name) => join(goSource, name));
  const directory = builtOnce('controller-runtime', inputs, (staging) =>
    runTool(goSource, 'go', 'build', '-o', join(staging, 'manager'), '.'),
  );
  return join(directory, 'manager');
}

/** Returns the path of a virtual environment with kopf and ruff. */
export function providePythonEnvironment() {
  const requirements = join(pythonSource, 'requirements.txt');
  return builtOnce('kopf', [requirements], (staging) => {
    runTool(pythonSource, 'python3', '-m', 'venv', staging);
    // With --no-deps nothing unpinned can come in.
    runTool(pythonSource, join(staging, 'bin', 'pip'), 'install', '--no-deps', '-r', requirements);
  });
}

function builtOnce(name, inputs, build) {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(readFileSync(input));
  const directory = join(cache, `${name}-${hash.digest('hex').slice(0, 12)}`);
  if (existsSync(directory)) return directory;
  console.error(`Building the ${name} operator into ${directory}`);

  // Renamed into place, so that an interrupted or concurrent build never looks like a finished one.
  const staging = `${directory}.${process.pid}.partial`;
  mkdirSync(staging, { recursive: true });
  try {
    build(staging);
    if (!existsSync(directory)) renameSync(staging, directory);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return directory;
}
