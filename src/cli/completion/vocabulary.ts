import type { Command, Option } from 'commander';

export interface Value {
  choices: readonly string[];
  files: boolean;
}

export interface Flag {
  /** With their dashes. */
  names: string[];
  description: string;
  /** Absent for a switch. */
  value?: Value;
}

export interface Subcommand {
  name: string;
  description: string;
  flags: Flag[];
  operands: Value;
}

export interface Vocabulary {
  /** Those that can come before the command. */
  flags: Flag[];
  commands: Subcommand[];
}

/** Read from the parser itself, so that completion cannot drift from it. */
export function vocabularyOf(program: Command): Vocabulary {
  const help = program.createHelp();
  const inherited = program.options.filter((option) => !option.hidden && option.long !== '--version');
  return {
    flags: help.visibleOptions(program).map(flagOf),
    commands: help.visibleCommands(program).map((command) => {
      const own = help.visibleOptions(command);
      const others = inherited.filter(({ long }) => !own.some((option) => option.long === long));
      return {
        name: command.name(),
        description: firstLine(help.subcommandDescription(command)),
        flags: [...own, ...others].map(flagOf),
        operands: {
          choices: command.registeredArguments.flatMap((argument) => argument.argChoices ?? []),
          files: command.registeredArguments.some((argument) => namesFile(argument.name())),
        },
      };
    }),
  };
}

function flagOf(option: Option): Flag {
  const placeholder = /<(.*)>/.exec(option.flags)?.[1] ?? '';
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: firstLine(option.description),
    value: option.required ? { choices: option.argChoices ?? [], files: namesFile(placeholder) } : undefined,
  };
}

function namesFile(placeholder: string): boolean {
  return /^(file|path|dir)/i.test(placeholder);
}

function firstLine(text: string): string {
  return text.split('\n')[0] ?? '';
}
