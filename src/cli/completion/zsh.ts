import { quote } from '../../text/shell.ts';
import type { CompletionSpec, FlagCompletion, ValueCompletion } from './spec.ts';

/** Returns a script that works both when sourced and as a file named _stuckctl on $fpath. */
export function zsh({ flags, commands }: CompletionSpec): string {
  const branches = commands.map((command) => {
    const specs = [...command.flags.flatMap(flagSpecs), `*:argument:${action(command.operands)}`];
    return `    ${quote(command.name)})\n      _arguments -s${continued(specs, 8)} ;;`;
  });
  return `#compdef stuckctl
# Load with: source <(stuckctl completion zsh)
_stuckctl() {
  local context state state_descr line
  local -A opt_args
  local -a subcommands=(
${commands.map(({ name, description }) => `    ${quote(`${name}:${description}`)}`).join('\n')}
  )
  _arguments${continued([...flags.flatMap(flagSpecs), '1: :->command', '*:: :->rest'], 4)} && return
  if [[ $state == command ]]; then
    _describe command subcommands
    return
  fi
  case $words[1] in
${branches.join('\n')}
  esac
}
if [[ $funcstack[1] == _stuckctl ]]; then _stuckctl "$@"; else compdef _stuckctl stuckctl; fi
`;
}

function flagSpecs({ names, description, value }: FlagCompletion): string[] {
  const help = `[${description.replace(/[\\[\]:]/g, '\\$&')}]`;
  // A star lets a flag repeat. Commander does not say which ones do.
  return names.map((name) =>
    value ? `*${name}${name.startsWith('--') ? '=' : '+'}${help}:value:${action(value)}` : `${name}${help}`,
  );
}

function action({ choices, files }: ValueCompletion): string {
  // With a blank action in place of an empty list, zsh would list a flag but not insert it.
  return files ? '_files' : `(${choices.join(' ')})`;
}

function continued(specs: readonly string[], indent: number): string {
  return specs.map((spec) => ` \\\n${' '.repeat(indent)}${quote(spec)}`).join('');
}
