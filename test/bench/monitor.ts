import assert from 'node:assert/strict';
import { once } from 'node:events';
import { stuckctlBin } from '../cluster/command.ts';
import { sleep } from '../cluster/wait.ts';
import { measure, mebibytesOf, summarise } from './measure.ts';

/** Runs one monitor with scans back to back, and records its resident memory after each scan. */
export async function watchMonitor(cluster, scans) {
  const resident = [];
  const attend = async (child) => {
    const [url] = /http:\S+\/metrics/.exec(await once(child.stderr, 'data'));
    try {
      while (resident.length < scans) {
        await sleep(200);
        const metrics = await (await fetch(url)).text();
        const ended = (result) => Number(new RegExp(`"${result}"} (\\d+)`).exec(metrics)[1]);
        assert.equal(ended('failure'), 0);
        while (resident.length < ended('success')) resident.push(mebibytesOf(child, 'VmRSS'));
      }
    } finally {
      child.kill();
    }
  };
  const args = [stuckctlBin, 'monitor', '--interval', '1s', '--listen', '127.0.0.1:0'];
  const run = await measure(cluster, { command: process.execPath, args, attend });
  return { result: summarise([run]), resident };
}
