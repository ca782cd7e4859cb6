import { howToGetBinaries, provideBinaries } from './binaries.ts';

export default function setup() {
  try {
    provideBinaries();
  } catch (error) {
    const problem = `${error.message}\n${howToGetBinaries}`;
    if (process.env.CI === 'true') throw new Error(`The cluster tests must run in CI. ${problem}`);

    process.env.STUCKCTL_TEST_NO_CLUSTER = 'true';
    const rule = '='.repeat(80);
    const banner = `\n${rule}\nSKIPPED: every *.cluster.test.ts, so nothing ran on a real control plane.\n${problem}\n${rule}\n`;
    console.error(banner);
    // Repeat the warning after the summary, which is the only part that most people read.
    return () => console.error(banner);
  }
}

/** Vitest picks its files before the global setup runs, so the files are emptied as they load. */
export const skipWithoutBinaries = {
  name: 'skip-without-binaries',
  enforce: 'pre',
  load(id) {
    if (!process.env.STUCKCTL_TEST_NO_CLUSTER || !id.endsWith('.cluster.test.ts')) return null;
    return "import { test } from 'vitest'; test.skip('needs the control plane binaries', () => {});";
  },
};
