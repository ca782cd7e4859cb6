import { expect, test } from 'vitest';
import { risks } from '../../src/model/risk.ts';
import { riskOf } from '../../src/safety/footprint.ts';
import { additions, extend } from './additions.ts';
import { judged, movesIn } from './moves.ts';
import { forAll } from './property.ts';
import { read } from './scan.ts';
import { Tally } from './tally.ts';
import { MESSAGES, modelOf, SPELLINGS, world } from './worlds.ts';

/** Ownership or a field can bring an object into the scope. A label, a message or another spelling cannot. */
const mayWidenScope = ({ object, tie }) => object || SPELLINGS.includes(tie?.by);

test('no object, field, spelling or message shrinks a footprint or lowers a risk', () => {
  const tally = new Tally();
  forAll([world, additions], 80, (given, added) => {
    const model = modelOf(given);
    const moves = movesIn(model);
    const judge = () =>
      read(model, (view) => moves.map((move) => judged(view, move, given.scope)), { whole: true });
    const before = judge();
    extend(model, added);
    for (const [position, now] of judge().entries()) {
      const was = before[position];
      const outside = added.some(mayWidenScope) ? [] : was.print.outside;
      const risksOf = ({ view, print }) => {
        const retaining = added.every(({ tie }) => MESSAGES.includes(tie?.by)) ? [false, true] : [false];
        return retaining.map((each) => risks.indexOf(riskOf(view, print, each)));
      };
      const floors = risksOf({ ...was, print: { ...was.print, outside } });
      const faults = [
        ...[...was.goes].flatMap((uid) => (now.goes.has(uid) ? [] : `${uid} is no longer named`)),
        ...risksOf(now).flatMap((risk, n) => (risk < floors[n] ? `the risk fell to ${risks[risk]}` : [])),
        ...(was.print.handsOff && !now.print.handsOff ? ['it is no longer manual'] : []),
      ];
      if (faults.length > 0)
        expect.fail(`${faults.join(', ')} for ${JSON.stringify(moves[position].actions[0])}`);
      if (now.goes.size > was.goes.size)
        tally.add(
          ...added.map(({ object, tie }) =>
            object ? 'object' : MESSAGES.includes(tie?.by) ? 'message' : 'field',
          ),
        );
      if (now.risk !== was.risk) tally.add('riskier');
    }
  });
  tally.expectAtLeast(5, ['object', 'field', 'message', 'riskier']);
});
