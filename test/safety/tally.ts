import { expect } from 'vitest';

/** Counts the cases that a property has met, because it proves nothing about the others. */
export class Tally {
  #counts = new Map();

  add(...cases) {
    for (const each of new Set(cases)) this.#counts.set(each, (this.#counts.get(each) ?? 0) + 1);
  }

  expectAtLeast(floor, cases) {
    const rare = cases
      .map((each) => [each, this.#counts.get(each) ?? 0])
      .filter(([, count]) => count < floor);
    expect(Object.fromEntries(rare), `cases met fewer than ${floor} times`).toEqual({});
  }
}
