import type { Command, Option } from 'commander';

export interface ValueCompletion {
  choices: readonly string[];
  files: boolean;
}

export interface FlagCompletion {
  /** The short and long names, with their dashes. */
  names: string[];
  description: string;
  /** Undefined for a boolean flag. */
  value?: ValueCompletion;
}

export interface Subcommand {
  name: string;
  description: string;
  flags: FlagCompletion[];
  operands: ValueCompletion;
}

export interface CompletionSpec {
  /** The flags that can come before the command. */
  flags: FlagCompletion[];
  commands: Subcommand[];
}

/**
 * Returns the commands and flags that the parser declares, so that completion always matches it. `suggestions` has
 * the operands to offer, by command name, where the parser accepts any word.
 */
export function completionSpecOf(program: Command, suggestions: Record<string, string[]>): CompletionSpec {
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
          choices:
            suggestions[command.name()] ??
            command.registeredArguments.flatMap((argument) => argument.argChoices ?? []),
          files: command.registeredArguments.some((argument) => isFilePlaceholder(argument.name())),
        },
      };
    }),
  };
}

function flagOf(option: Option): FlagCompletion {
  const placeholder = /<(.*)>/.exec(option.flags)?.[1] ?? '';
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: firstLine(option.description),
    value: option.required
      ? { choices: option.argChoices ?? [], files: isFilePlaceholder(placeholder) }
      : undefined,
  };
}

function isFilePlaceholder(placeholder: string): boolean {
  return /^(file|path|dir)/i.test(placeholder);
}

function firstLine(text: string): string {
  return text.split('\n')[0] ?? '';
}
