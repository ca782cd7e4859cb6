import fc from 'fast-check';
import { describeWorld } from './describe.ts';

/**
 * Checks a property on generated clusters (worlds) and further values, from a fixed seed. To search further, set
 * MODEL_SEED, or MODEL_RUNS to multiply the number of worlds. MODEL_SHRINK limits the attempts to shrink a failure.
 */
export function forAll(arbitraries, runs, check) {
  const { MODEL_SEED = 20_260_102, MODEL_RUNS = 1, MODEL_SHRINK = 2000 } = process.env;
  let shrinks = 0;
  let hasFailed = false;
  const bounded = (...values) => {
    // A crowded world takes minutes to shrink to the end.
    if (hasFailed && shrinks++ >= Number(MODEL_SHRINK) / (values[0].crowd?.size ?? 1)) return;
    try {
      check(...values);
    } catch (error) {
      hasFailed = true;
      throw error;
    }
  };
  const { failed, counterexample, errorInstance } = fc.check(fc.property(...arbitraries, bounded), {
    seed: Number(MODEL_SEED),
    numRuns: Math.ceil(runs * Number(MODEL_RUNS)),
    // Small values would make most worlds the same few.
    unbiased: true,
  });
  if (!failed) return;
  const [given, ...rest] = counterexample;
  throw new Error(`in this world, with ${JSON.stringify(rest)}:\n${describeWorld(given)}`, {
    cause: errorInstance,
  });
}
