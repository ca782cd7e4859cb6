import { systemClock } from '../../src/apply/clock.ts';
import { main } from '../../src/cli/main.ts';
import { runInProcess } from './in-process.js';

/** Runs the CLI from its source, with no environment but `env`. */
export const run = (args, env = {}) =>
  runInProcess({ main, systemClock }, { args, env: { HOME: '/nonexistent', ...env } });
