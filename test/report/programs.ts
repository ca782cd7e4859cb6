import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const installers = ['micromamba', 'mamba', 'conda'];

const isOnPath = (name: string): boolean => !spawnSync(name, ['--version']).error;

/**
 * Returns a program from the PATH, or else from conda-forge. If neither has it, throws in CI. Elsewhere,
 * warns and returns undefined, so that the caller can skip its tests.
 */
export async function provideProgram(name: string, condaPackage = name): Promise<string | undefined> {
  if (isOnPath(name)) return name;
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'stuckctl', condaPackage);
  try {
    if (!existsSync(prefix)) await install(condaPackage, prefix);
    return join(prefix, 'bin', name);
  } catch (error) {
    const problem = `${name} is not on the PATH, and could not be installed. ${(error as Error).message}`;
    if (process.env.CI === 'true') throw new Error(problem);
    // Vitest drops the console output of a file whose tests are all skipped.
    process.stderr.write(
      `\n${'='.repeat(80)}\nSKIPPED: the tests that need ${name}.\n${problem}\n${'='.repeat(80)}\n`,
    );
    return undefined;
  }
}

async function install(condaPackage: string, prefix: string): Promise<void> {
  const installer = installers.find(isOnPath);
  if (!installer) throw new Error(`None of ${installers.join(', ')} is on the PATH.`);
  // Link the finished install and do not rename it: Graphviz and the shells store their install path.
  const actual = `${prefix}.${process.pid}`;
  const args = ['create', '-y', '-q', '-p', actual, '--override-channels', '-c', 'conda-forge', condaPackage];
  await mkdir(dirname(prefix), { recursive: true });
  try {
    await promisify(execFile)(installer, args, { timeout: 900_000 });
    await symlink(basename(actual), prefix);
  } catch (error) {
    await rm(actual, { recursive: true, force: true });
    if (!existsSync(prefix)) throw error;
  }
}
