import { defineConfig } from 'vitest/config';
import { skipWithoutBinaries } from './test/cluster/global-setup.ts';
import { SlowestFirst } from './test/sequencer.ts';

const clusterTests = 'test/**/*.cluster.test.ts';
const scenarioTests = 'test/diagnosis/scenarios.cluster.test.ts';
// They need Go and Python, or root, so they have configurations of their own.
const liveTests = 'test/{operators,node}/*.live.test.ts';
// Most code runs too briefly to repay the optimising compiler, as src/cli/process.ts says, and makes much garbage.
const execArgv = ['--min-semi-space-size=32', '--max-semi-space-size=32', '--single-threaded-gc'];
if (process.versions.v8.startsWith('11.')) execArgv.push('--interrupt-budget=1000000');

const clusterProject = (test) => ({
  plugins: [skipWithoutBinaries],
  test: {
    execArgv,
    globalSetup: 'test/cluster/global-setup.ts',
    testTimeout: 300_000,
    hookTimeout: 600_000,
    ...test,
  },
});

// The control plane with every scenario in it takes most of a core, and its Leases lapse if it gets much less.
// So it runs first, beside the unit tests alone.
const first = { sequence: { groupOrder: 1 }, maxWorkers: 2 };

export default defineConfig({
  test: {
    sequence: { sequencer: SlowestFirst },
    projects: [
      clusterProject({ name: 'scenarios', include: [scenarioTests], ...first }),
      {
        test: {
          name: 'unit',
          ...first,
          execArgv,
          include: ['test/**/*.test.ts'],
          exclude: [clusterTests, liveTests],
          testTimeout: 60_000,
          // No test mocks a module, so the source is loaded once for each worker and not for each file.
          isolate: false,
        },
      },
      // Each file runs its own control plane, and waits for controllers for more than half of the time.
      clusterProject({
        name: 'cluster',
        include: [clusterTests],
        exclude: [scenarioTests],
        sequence: { groupOrder: 2 },
        maxWorkers: 5,
      }),
    ],
  },
});
