import { defineConfig } from 'vitest/config';
import { skipWithoutBinaries } from './test/cluster/global-setup.ts';

const clusterTests = 'test/**/*.cluster.test.ts';
// They need Go and Python, or root, so they have configurations of their own.
const liveTests = 'test/{operators,node}/*.live.test.ts';

export default defineConfig({
  test: {
    // Each cluster test file runs its own control plane.
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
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
          include: [clusterTests],
          globalSetup: 'test/cluster/global-setup.ts',
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
