import { CannotRun, launch } from './machine/launch.ts';

const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/node/vitest.config.ts'];

try {
  process.exitCode = await launch([process.execPath, ...vitest, ...process.argv.slice(2)]);
} catch (error) {
  if (!(error instanceof CannotRun)) throw error;
  const required = process.env.CI === 'true';
  console.error(
    `${required ? 'FAILED, since CI=true' : 'SKIPPED'}: the tests on a real node.\n${error.message}`,
  );
  process.exitCode = required ? 1 : 0;
}
