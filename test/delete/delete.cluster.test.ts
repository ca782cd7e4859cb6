import { afterAll, beforeAll, describe, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { helmReleases } from './helm-releases.ts';
import { helmTakeovers } from './helm-takeovers.ts';
import { order } from './order.ts';
import { crds } from './projects.ts';
import { recreation } from './recreation.ts';
import { refusalsAndConsent } from './refusals-and-consent.ts';
import { stuckStages } from './stuck-stages.ts';

let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds });
});
afterAll(() => cluster?.stop());

describe.concurrent('delete', () => {
  for (const [name, check] of Object.entries({
    ...stuckStages,
    ...order,
    ...recreation,
    ...helmReleases,
    ...helmTakeovers,
    ...refusalsAndConsent,
  }))
    test(name, () => check(cluster));
});
