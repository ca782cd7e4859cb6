import type { CompletionSpec, FlagCompletion, ValueCompletion } from './spec.ts';

export function fish({ flags, commands }: CompletionSpec): string {
  const atStart = `not __fish_seen_subcommand_from ${commands.map((command) => command.name).join(' ')}`;
  const rule = (condition: string, options: string): string =>
    `complete -c stuckctl -n ${quoted(condition)} ${options}`;
  return [
    '# Load with: stuckctl completion fish | source',
    'complete -c stuckctl -f',
    ...flags.map((flag) => rule(atStart, flagOptions(flag))),
    ...commands.flatMap(({ name, description, flags, operands }) => {
      const inside = `__fish_seen_subcommand_from ${name}`;
      return [
        rule(atStart, `-a ${quoted(name)} -d ${quoted(description)}`),
        ...flags.map((flag) => rule(inside, flagOptions(flag))),
        ...(operands.files || operands.choices.length > 0 ? [rule(inside, completionOptions(operands))] : []),
      ];
    }),
    '',
  ].join('\n');
}

function flagOptions({ names, description, value }: FlagCompletion): string {
  return [
    ...names.map((name) => name.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l '))),
    ...(value ? ['-r', completionOptions(value)] : []),
    `-d ${quoted(description)}`,
  ].join(' ');
}

function completionOptions({ choices, files }: ValueCompletion): string {
  return `${files ? '-F' : '-f'}${choices.length > 0 ? ` -a ${quoted(choices.join(' '))}` : ''}`;
}

/** Quotes text for fish, which unlike other shells has backslash escapes inside single quotes. */
function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
