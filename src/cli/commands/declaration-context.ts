import type { Command } from 'commander';
import type { ExitCode, Io } from '../io.ts';

/** The context that every command's declaration receives. */
export interface DeclarationContext {
  program: Command;
  io: Io;
  /** Formats the examples in a command's help. `$0` is replaced with the program name. */
  examples: (...pairs: [comment: string, args: string][]) => string;
  finish: (code: ExitCode) => void;
}
