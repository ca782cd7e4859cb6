import { main } from '../../src/cli/main.ts';
import { runInProcess } from './in-process.ts';

/** Runs the CLI from its source, with no environment but `env`. */
export const run = (args, env = {}) => runInProcess(main, args, { HOME: '/nonexistent', ...env });
