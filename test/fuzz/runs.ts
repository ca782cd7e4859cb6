/** Fixed and quick in the test suite. `npm run fuzz` sets both. */
export const runs = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 200),
};
