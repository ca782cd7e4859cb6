import { explain } from '../explain/explain.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { catalogFor } from './session.ts';

export async function runExplain(
  topic: string,
  flags: { output: 'text' | 'json'; catalog?: string[] },
  io: Io,
): Promise<ExitCode> {
  io.stdout.write(explain(topic, await catalogFor(flags), flags.output));
  return Exit.clean;
}
