import { defineConfig } from 'vitest/config';
import { skipWithoutBinaries } from './test/cluster/global-setup.ts';
import { SlowestFirst } from './test/sequencer.ts';

const clusterTests = 'test/**/*.cluster.test.ts';
// They need Go and Python, or root, so they have configurations of their own.
const liveTests = 'test/{operators,node}/*.live.test.ts';
// Most code runs too briefly to repay the optimising compiler, as src/cli/process.ts says, and makes much garbage.
const execArgv = ['--min-semi-space-size=32', '--max-semi-space-size=32', '--single-threaded-gc'];
if (process.versions.v8.startsWith('11.')) execArgv.push('--interrupt-budget=1000000');

export default defineConfig({
  test: {
    // A cluster test waits for controllers about half of the time.
    maxWorkers: 6,
    sequence: { sequencer: SlowestFirst },
    projects: [
      {
        test: {
          name: 'unit',
          execArgv,
          include: ['test/**/*.test.ts'],
          exclude: [clusterTests, liveTests],
          testTimeout: 60_000,
          // No test mocks a module, so the source is loaded once for each worker and not for each file.
          isolate: false,
        },
      },
      {
        plugins: [skipWithoutBinaries],
        test: {
          name: 'cluster',
          execArgv,
          include: [clusterTests],
          globalSetup: 'test/cluster/global-setup.ts',
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
