import { quote } from '../../text/shell.ts';
import type { CompletionSpec, FlagCompletion, ValueCompletion } from './spec.ts';

/** Returns a script that works in macOS's bash 3.2, without the bash-completion package. */
export function bash({ flags, commands }: CompletionSpec): string {
  const names = commands.map((command) => command.name);
  const branches = [
    ...commands.map((command) => branch(quote(command.name), command.flags, command.operands)),
    branch('*', flags, { choices: names, files: false }),
  ];
  return `# Load with: eval "$(stuckctl completion bash)"
_stuckctl() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  local command= choices= files= word
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=\${COMP_WORDS[COMP_CWORD-2]}
  fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in ${names.map(quote).join('|')}) command=$word; break ;; esac
  done
  case $command in
${branches.join('\n')}
  esac
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    compgen -W "$choices" -- "$current"
    [[ -z $files ]] || compgen -f -- "$current"
  )
  [[ -z $files ]] || compopt -o filenames 2>/dev/null
  return 0
}
complete -F _stuckctl stuckctl
`;
}

function branch(pattern: string, flags: readonly FlagCompletion[], operands: ValueCompletion): string {
  const flagNames = { choices: flags.flatMap((flag) => flag.names), files: false };
  return [
    `    ${pattern})`,
    '      case $previous in',
    ...flags.flatMap(({ names, value }) =>
      value ? `        ${names.join('|')}) ${completionAssignment(value)} ;;` : [],
    ),
    `        *) if [[ $current == -* ]]; then ${completionAssignment(flagNames)}; else ${completionAssignment(operands)}; fi ;;`,
    '      esac ;;',
  ].join('\n');
}

function completionAssignment({ choices, files }: ValueCompletion): string {
  return `choices=${quote(choices.join(' '))}${files ? ' files=1' : ''}`;
}
