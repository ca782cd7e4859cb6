import { expect } from 'vitest';

/** Counts the cases that a property has met, since it says nothing of those that it has not. */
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
