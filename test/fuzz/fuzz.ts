import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';

// Usage: npm run fuzz [-- SECONDS]. FUZZ_SEED gives the first seed, to repeat a failure.
const suites = [
  'test/fuzz',
  'test/kube/list-decoding',
  'test/dumps/properties',
  'test/snapshot/mask-properties',
];
const seconds = Number(process.argv[2] ?? 60);
const runs = process.env.FUZZ_RUNS ?? '1000';
/** A round that takes longer than this has found an input that hangs. */
const ROUND_LIMIT = 300_000;

if (!(seconds > 0)) {
  console.error('Usage: npm run fuzz [-- SECONDS]');
  process.exit(2);
}

const deadline = Date.now() + seconds * 1000;
let seed = Number(process.env.FUZZ_SEED ?? randomInt(2 ** 30));
do {
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--project=unit', '--reporter=dot'];
  // Threads, since a worker process that is stuck in a regular expression would outlive the kill.
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...vitest, '--pool=threads', '--testTimeout=0', ...suites],
    {
      env: { ...process.env, FUZZ_SEED: String(seed), FUZZ_RUNS: runs },
      encoding: 'utf8',
      timeout: ROUND_LIMIT,
      killSignal: 'SIGKILL',
    },
  );
  if (status !== 0) {
    console.error(`${stdout}${stderr}\nTo repeat: FUZZ_SEED=${seed} FUZZ_RUNS=${runs} npm run fuzz -- 1`);
    process.exit(1);
  }
  console.log(`seed ${seed++}: every property passed for ${runs} inputs`);
} while (Date.now() < deadline);
