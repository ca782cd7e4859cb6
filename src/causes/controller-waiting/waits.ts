import { statedWaits } from '../../graph/inferred.ts';
import { isCurrent } from '../../messages/statements.ts';
import type { RankedRule } from '../cause.ts';
import { drainWaits } from '../drain-blocked/drain.ts';
import type { Hold } from '../subjects.ts';

/** No cause, but ranked among them: a controller that says whom it waits for sends the diagnosis there. */
export const waitsOnOthers: RankedRule<Hold> = {
  role: 'otherwise',
  find: (hold) => {
    const { view, object, statements } = hold;
    const current = statements.filter((statement) => isCurrent(view, statement, statements));
    return [...statedWaits(view, object, current), ...drainWaits(hold)];
  },
};
