import type { Io } from './io.ts';

export interface Progress {
  update(text: string): void;
  /** Clears the spinner, so that something else can be printed. A later update brings it back. */
  stop(): void;
}

/** A spinner on stderr, at a terminal only. */
export async function createProgress(io: Io, verbose: boolean | undefined): Promise<Progress> {
  // A pseudo-terminal may report no width, and ora then never finishes clearing its line.
  if (!io.stderr.isTTY || !io.stderr.columns || verbose || io.env.TERM === 'dumb')
    return { update: () => undefined, stop: () => undefined };
  const { default: ora } = await import('ora');
  // stdin is left alone, for the prompt and for credential plugins.
  const spinner = ora({
    stream: io.stderr,
    discardStdin: false,
    hideCursor: false,
    color: io.env.NO_COLOR ? false : 'cyan',
  });
  return {
    update(text) {
      spinner.text = text;
      if (!spinner.isSpinning) spinner.start();
    },
    stop: () => void spinner.stop(),
  };
}
