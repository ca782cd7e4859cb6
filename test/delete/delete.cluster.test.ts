import { afterAll, beforeAll, describe, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { bounds } from './bounds.ts';
import { order } from './order.ts';
import { crds } from './projects.ts';
import { recreation } from './recreation.ts';
import { releases } from './releases.ts';
import { sticking } from './sticking.ts';
import { takeovers } from './takeovers.ts';

let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds });
});
afterAll(() => cluster?.stop());

describe.concurrent('delete', () => {
  for (const [name, check] of Object.entries({
    ...sticking,
    ...order,
    ...recreation,
    ...releases,
    ...takeovers,
    ...bounds,
  }))
    test(name, () => check(cluster));
});
