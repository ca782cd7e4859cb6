import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command, Option } from 'commander';
import { afterAll, describe, expect, test } from 'vitest';
import { completionScript } from '../../src/cli/completion.ts';
import { provideProgram } from '../report/programs.ts';

const shells = { bash: 'bash', zsh: await provideProgram('zsh'), fish: await provideProgram('fish') };

const program = new Command('stuckctl').version('1.0.0').option('--verbose', 'log each request');
program
  .command('diagnose')
  .description("what's stuck: [and] $(why) `now` \\")
  .argument('[targets...]')
  .addOption(
    new Option('-o, --output <format>', "the report's [format]: $HOME").choices(['json', 'junit', 'dot']),
  )
  .option('-n, --namespace <name>', 'one namespace')
  .option('--from <path>', 'a dump')
  .option('--no-probe', 'send no dry runs')
  .addOption(new Option('--secret').hideHelp());
program.command('snapshot').argument('<file>');
program.command('completion').addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']));
program.command('debug', { hidden: true });

const home = mkdtempSync(join(tmpdir(), 'stuckctl-completion-'));
writeFileSync(join(home, 'dump.yaml'), '');
afterAll(() => rmSync(home, { recursive: true }));

/** Each script prints the completions that its shell offers for the command line in $LINE. */
const drivers = {
  bash: `source ./.script
    read -ra COMP_WORDS <<< "\${LINE//=/ = }"
    [[ $LINE == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    _stuckctl
    printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: 'source ./.script; complete -C "$LINE" | string replace -r "^--\\\\w+=" ""; true',
  // Zsh completes only in its line editor, so the script types into a second shell through a pseudo-terminal.
  zsh: `zmodload zsh/zpty
    zpty editor $SHELL -f -i
    zpty -w editor 'autoload compinit; compinit -u -D; source ./.script; bindkey -e; : > .offers'
    zpty -w editor 'compadd() { local -a m; [[ \${@[1,(i)(-|--)]} == *-[OAD]\\ * ]] || { builtin compadd -O m "$@"; print -l -- $m >> .offers }; builtin compadd "$@" }'
    zpty -w editor "$LINE"$'\\t\\C-aecho > .line '
    zpty -w editor exit
    while zpty -r editor line; do :; done
    cat .offers`,
};

function complete(shell: keyof typeof shells, line: string): string {
  const path = shells[shell] ?? '';
  writeFileSync(join(home, '.script'), completionScript(shell, program));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_DATA_HOME: join(home, '.data'),
    TERM: 'dumb',
    SHELL: path,
    LINE: line,
  };
  return execFileSync(path, ['-c', drivers[shell]], {
    cwd: home,
    env,
    encoding: 'utf8',
    timeout: 30_000,
  });
}

describe.each(['bash', 'zsh', 'fish'] as const)('%s', (shell) => {
  test.skipIf(!shells[shell]).each([
    ['stuckctl ', ['completion', 'diagnose', 'help', 'snapshot']],
    ['stuckctl --verbose d', ['diagnose']],
    ['stuckctl diagnose --n', ['--namespace', '--no-probe']],
    ['stuckctl diagnose ns/x --verb', ['--verbose']],
    ['stuckctl diagnose --secr', []],
    ['stuckctl diagnose -o j', ['json', 'junit']],
    ['stuckctl diagnose --output=j', ['json', 'junit']],
    ['stuckctl diagnose -n d', []],
    ['stuckctl diagnose --from d', ['dump.yaml']],
    ['stuckctl snapshot d', ['dump.yaml']],
    ['stuckctl completion ', ['bash', 'fish', 'zsh']],
  ])('completes "%s"', (line, expected) => {
    const output = complete(shell, line);
    // Fish adds a description, and falls back on loose matches.
    const typed = line.split(/[ =]/).at(-1) ?? '';
    const offers = output.split('\n').map((offer) => offer.split('\t')[0] ?? '');
    expect([...new Set(offers.filter((offer) => offer !== '' && offer.startsWith(typed)))].sort()).toEqual(
      expected,
    );
  });
});

test.skipIf(!shells.zsh)('zsh inserts the only flag that fits', () => {
  complete('zsh', 'stuckctl diagnose --no');
  expect(readFileSync(join(home, '.line'), 'utf8')).toBe('stuckctl diagnose --no-probe\n');
});
