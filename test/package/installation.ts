import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { commandEnvironment, spawnCommand } from '../cluster/command.ts';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));

/** Commits a copy of the working tree. Packing it tests uncommitted edits, and leaves our dist/ alone. */
export function copyCheckout(destination: string): void {
  const env = userEnvironment(destination);
  const git = (cwd: string, ...args: string[]): string =>
    execFileSync('git', args, { cwd, env, encoding: 'utf8' });
  for (const file of git(checkout, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split(
    '\0',
  )) {
    if (file !== '' && existsSync(join(checkout, file)))
      cpSync(join(checkout, file), join(destination, file));
  }
  resolveLockfile(join(destination, 'package-lock.json'), env);
  git(destination, 'init', '--quiet');
  git(destination, 'add', '--all');
  const settings = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  git(
    destination,
    ...settings.flatMap((setting) => ['-c', setting]),
    'commit',
    '--quiet',
    '--message',
    'Copy',
  );
}

/**
 * Our lockfile has no download addresses, so npm would ask the registry for them. Given them, it finds
 * each package in its cache by hash.
 */
function resolveLockfile(path: string, env: NodeJS.ProcessEnv): void {
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { env, encoding: 'utf8' }).trim();
  const lockfile = JSON.parse(readFileSync(path, 'utf8'));
  for (const [location, entry] of Object.entries<Record<string, string>>(lockfile.packages)) {
    if (location === '') continue;
    const name = entry.name ?? location.replace(/^.*node_modules\//, '');
    entry.resolved ??= `${registry.replace(/\/$/, '')}/${name}/-/${basename(name)}-${entry.version}.tgz`;
  }
  writeFileSync(path, JSON.stringify(lockfile));
}

/**
 * The environment of someone whose global packages go to `prefix`, with no trace of the `npm test` that
 * runs us. npm works offline, from the cache that installing this checkout has filled.
 */
export function userEnvironment(prefix: string): NodeJS.ProcessEnv {
  const ours = /^(GIT_|NODE_ENV$|npm_(?!config_(registry|cache|userconfig|globalconfig)$))/;
  const path = (process.env.PATH ?? '').split(delimiter).filter((entry) => !entry.includes('node_modules'));
  return {
    ...Object.fromEntries(Object.entries(commandEnvironment({})).filter(([name]) => !ours.test(name))),
    PATH: [join(prefix, 'bin'), ...path].join(delimiter),
    npm_config_prefix: prefix,
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };
}

/** Runs install commands as typed at a shell in `cwd`. */
export async function install(commands: readonly string[], cwd: string, prefix: string): Promise<void> {
  mkdirSync(cwd, { recursive: true });
  mkdirSync(join(prefix, 'lib'), { recursive: true });
  const { child, done } = spawnCommand('sh', ['-exc', commands.join('\n')], {
    env: userEnvironment(prefix),
    cwd,
  });
  child.stdin.end();
  const { code, stdout, stderr } = await done;
  if (code !== 0) throw new Error(`Installing failed:\n${stdout}${stderr}`);
}
