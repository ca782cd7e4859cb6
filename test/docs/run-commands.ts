// Runs the commands of the README and the manual as printed, at a terminal, on a control plane for each page.
// Rewrites the sample outputs, and fails if a command cannot run: npm run docs -- [PAGE ...]
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import pLimit from 'p-limit';
import { provideHelm } from '../cluster/binaries.ts';
import { startCluster } from '../cluster/cluster.ts';
import { stuckctlBin } from '../cluster/command.ts';
import { clusters, crds } from './clusters.ts';
import { commandsIn, manualPages, root, textOf } from './pages.ts';

const PAGES_AT_ONCE = 3;
/** Exit codes 2 and 3 are results, and not failures to run. */
const RESULTS = [0, 2, 3];
/** The package tests run the commands that build and install stuckctl. */
const isForCluster = ({ command }) => /^(stuckctl|kubectl) /.test(command);

/** Runs a command on a pseudo-terminal, and answers yes to every prompt. */
async function runAtTerminal(cluster, command) {
  const { child, output, done } = cluster.spawn(
    'script',
    ['-qec', `stty cols 80 rows 60; ${command}`, '/dev/null'],
    {
      cwd: cluster.directory,
      // TERM=dumb turns the spinner off.
      env: {
        PATH: `${join(cluster.directory, 'bin')}:${process.env.PATH}`,
        SHELL: '/bin/bash',
        TERM: 'dumb',
      },
    },
  );
  child.stdout.on('data', () => {
    const prompt = /(?:Type (\S+) to apply[^:]*:|\[y\/N\]) $/.exec(output.stdout);
    if (prompt) setTimeout(() => child.stdin.write(`${prompt[1] ?? 'y'}\n`), 300);
  });
  const { code, stdout } = await done;
  return { code, screen: stripVTControlCharacters(stdout).replaceAll('\r', '') };
}

async function runPage(page) {
  const cluster = await startCluster({ crds });
  try {
    const tools = { stuckctl: stuckctlBin, kubectl: cluster.binaries.kubectl, helm: provideHelm() };
    mkdirSync(join(cluster.directory, 'bin'));
    for (const [name, path] of Object.entries(tools)) symlinkSync(path, join(cluster.directory, 'bin', name));
    symlinkSync(join(root, 'packaging'), join(cluster.directory, 'packaging'));
    await cluster.run(tools.kubectl, ['config', 'rename-context', 'lab', 'prod']);
    await clusters[page]?.setUp?.(cluster);
    for (const { command, sample } of commandsIn(page).filter(isForCluster)) {
      await clusters[page]?.before?.(cluster, command);
      const { code, screen } = await runAtTerminal(cluster, command);
      console.log(`\n${page} $ ${command}\n${screen}[exit code ${code}]`);
      if (!RESULTS.includes(code)) process.exitCode = 1;
      // A test generates the page of causes.
      else if (sample && page !== 'docs/causes.md')
        writeFileSync(
          join(root, page),
          textOf(page).replace(`$ ${command}\n${sample}`, () => `$ ${command}\n${screen}`),
        );
    }
  } finally {
    await cluster.stop();
  }
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : ['README.md', ...manualPages];
await pLimit(PAGES_AT_ONCE).map(chosen, runPage);
