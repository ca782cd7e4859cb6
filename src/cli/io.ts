import type { Clock } from '../apply/clock.ts';

export interface Screen {
  isTTY?: boolean;
  columns?: number;
  rows?: number;
}

/** A command's only access to its process. */
export interface Io {
  program: string;
  env: NodeJS.ProcessEnv;
  stdin: NodeJS.ReadableStream & { isTTY?: boolean; setRawMode?(raw: boolean): unknown };
  stdout: Pick<NodeJS.WritableStream, 'write'> & Screen;
  stderr: NodeJS.WritableStream & Screen;
  clock: Clock;
  /** Handles Ctrl-C, SIGTERM and SIGHUP instead of exiting. `exit` ends the process immediately. */
  onInterrupt(handler: (signal: NodeJS.Signals, exit: () => void) => void): void;
}

export const Exit = { clean: 0, couldNotRun: 1, stuck: 2, incomplete: 3, interrupted: 130 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];
