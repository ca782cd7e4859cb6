import { expect, test } from 'vitest';
import { causeCodes } from '../../src/causes/code.ts';
import { scenarios } from '../cluster/scenarios/all.ts';

test.for(causeCodes)('%s has a scenario on the real control plane', (code) => {
  expect(scenarios.filter(({ expected }) => expected.some((cause) => cause.code === code))).not.toEqual([]);
});
