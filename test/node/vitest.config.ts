import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/node/*.live.test.ts'],
    // A run has one set of Linux namespaces, so it has room for only one node.
    fileParallelism: false,
    // The tests mostly wait for the kubelet.
    maxConcurrency: 10,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
