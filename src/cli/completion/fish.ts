import type { Flag, Value, Vocabulary } from './vocabulary.ts';

export function fish({ flags, commands }: Vocabulary): string {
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
        ...(operands.files || operands.choices.length > 0 ? [rule(inside, proposal(operands))] : []),
      ];
    }),
    '',
  ].join('\n');
}

function flagOptions({ names, description, value }: Flag): string {
  return [
    ...names.map((name) => name.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l '))),
    ...(value ? ['-r', proposal(value)] : []),
    `-d ${quoted(description)}`,
  ].join(' ');
}

function proposal({ choices, files }: Value): string {
  return `${files ? '-F' : '-f'}${choices.length > 0 ? ` -a ${quoted(choices.join(' '))}` : ''}`;
}

/** Quotes text for fish, which unlike other shells has backslash escapes inside single quotes. */
function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
