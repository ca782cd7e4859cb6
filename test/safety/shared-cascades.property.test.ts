import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lossesOf } from '../../src/safety/footprint.ts';
import { View } from '../../src/snapshot/view.ts';
import { judged, movesIn } from './moves.ts';
import { forAll } from './property.ts';
import { catalog, premisesFor, read } from './scan.ts';
import { Tally } from './tally.ts';
import { crowded, modelOf } from './worlds.ts';

const summaryOf = ({ goes, risk, print }) => ({
  goes: [...goes].sort(),
  losses: [...new Set(lossesOf(print, false).map(({ uid }) => uid))].sort(),
  isManual: !!print.handsOff,
  risk,
});

test('a cascade that is shared between causes is the one that each would get alone', () => {
  const tally = new Tally();
  forAll([crowded(55), fc.boolean()], 20, (given, backwards) => {
    const model = modelOf(given);
    const singles = backwards ? movesIn(model).reverse() : movesIn(model);
    // A step may act on several objects, of which only the first has the large shared cascade.
    const pairs = singles.slice(1).map((move, n) => ({ actions: [...singles[n].actions, ...move.actions] }));
    const moves = [...singles, ...pairs];
    const premises = premisesFor(given.scope);
    const shared = read(model, (view) => moves.map((move) => judged(view, move, given.scope, premises)), {
      whole: true,
    });
    const cascades = new Set();
    for (const [position, verdict] of shared.entries()) {
      const { snapshot, objects } = verdict.view;
      const alone = judged(new View(snapshot, objects, catalog), moves[position], given.scope);
      expect(summaryOf(verdict), JSON.stringify(moves[position].actions[0])).toEqual(summaryOf(alone));
      // A fresh View shares within one step too.
      for (const { finalizer, target } of moves[position].actions)
        if (finalizer) expect(verdict.goes).toContain(target.uid);
      if (cascades.has(verdict.print.deletions)) tally.add('shared');
      cascades.add(verdict.print.deletions);
    }
  });
  tally.expectAtLeast(10, ['shared']);
});
