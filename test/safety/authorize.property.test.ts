import fc from 'fast-check';
import { expect, test } from 'vitest';
import { approvalOf, authorize } from '../../src/safety/authorize.ts';
import { lossesOf } from '../../src/safety/footprint.ts';
import { Types } from '../../src/snapshot/types.ts';
import { additions, extend } from './additions.ts';
import { judged, movesIn } from './moves.ts';
import { isBeyondContract, outcomeOf } from './outcome.ts';
import { forAll } from './property.ts';
import { read } from './scan.ts';
import { Tally } from './tally.ts';
import { modelOf, world } from './worlds.ts';

const TERMS = { now: 0, notBefore: 0, retainVolumes: false, grants: true };
const judgeAll = (model, moves, scope, reading) =>
  read(model, (view) => moves.map((move) => judged(view, move, scope)), { whole: true, ...reading });
const approve = ({ view, print, risk }) => approvalOf(view, print, risk, false);
const isPermitted = ({ view, premises, effects }, approved, terms, times) =>
  !(
    'refused' in
    authorize({ view, premises, startedAt: 0, endedAt: 0, ...times }, effects, approved, {
      ...TERMS,
      ...terms,
    })
  );

test('a scan is valid for 10 seconds, and only if it began after the last prompt', () => {
  const tally = new Tally();
  const span = fc.constantFrom(0, 1, 9999, 10_000, 10_001, 600_000);
  forAll([world, span, span, fc.constantFrom(-5000, -1, 0, 1, 5000)], 50, (given, lasted, age, prompt) => {
    const model = modelOf(given);
    const verdict = judgeAll(model, movesIn(model).slice(0, 3), given.scope).find((each) =>
      isPermitted(each, approve(each)),
    );
    if (!verdict) return;
    const permitted = isPermitted(
      verdict,
      approve(verdict),
      { now: lasted + age, notBefore: prompt },
      { endedAt: lasted },
    );
    expect(permitted).toBe(age <= 10_000 && prompt <= 0);
    tally.add(permitted ? 'fresh' : prompt > 0 ? 'before the prompt' : 'old');
  });
  tally.expectAtLeast(5, ['fresh', 'before the prompt', 'old']);
});

const SINCE = {
  nothing: () => undefined,
  'policies were switched to Delete': (model) => {
    for (const each of model.where(({ policy }) => policy)) each.policy = 'Delete';
  },
  'switches were removed': (model) => {
    for (const each of model.where()) each.keeps = false;
  },
};

test('a permit allows no deletion or loss that was not approved', () => {
  const tally = new Tally();
  const changes = fc.record({
    added: additions,
    since: fc.constantFrom(...Object.keys(SINCE)),
    retainVolumes: fc.boolean(),
  });
  forAll([world, changes], 70, (given, { added, since, retainVolumes }) => {
    const kept = {
      ...given,
      parts: given.parts.map((each) => ({ ...each, keeps: each.keeps || since !== 'nothing' })),
    };
    const first = modelOf(kept);
    const moves = movesIn(first).filter(({ replaced }) => !replaced);
    // Consent to one loss does not cover another. Approve the highest risk, so that the risk level never refuses.
    const approvals = judgeAll(first, moves, given.scope).map((each) => ({
      ...approve(each),
      risk: 'data-loss',
    }));
    const later = () => {
      const model = extend(modelOf(kept), since === 'nothing' ? added : []);
      SINCE[since](model);
      model.settle();
      return model;
    };
    const model = later();
    for (const [position, verdict] of judgeAll(model, moves, given.scope).entries()) {
      const [{ actions }, approved] = [moves[position], approvals[position]];
      const permitted = isPermitted(verdict, approved, { retainVolumes });
      tally.add(permitted ? 'permitted' : `refused since ${since}`);
      if (!permitted || isBeyondContract(model, actions)) continue;
      const { went, losses, disks, handsOff } = outcomeOf(later(), actions, given.scope);
      const faults = [
        ...lossesOf(verdict.print, false).flatMap(({ uid }) =>
          approved.losses.has(uid) ? [] : `${uid} is a new loss`,
        ),
        ...went.flatMap(({ uid }) => (approved.objects.has(uid) ? [] : `${uid} was deleted`)),
        ...losses.flatMap(([{ uid }, loss]) =>
          loss === 'pruned' || approved.losses.has(uid) ? [] : `${uid}: ${loss}`,
        ),
        ...(retainVolumes ? disks.map(({ uid }) => `${uid} was not retained`) : []),
        ...handsOff.map(({ uid }) => `${uid} is hands-off`),
      ];
      if (faults.length > 0) expect.fail(`${faults.join(', ')} after ${JSON.stringify(actions[0])}`);
    }
  });
  tally.expectAtLeast(20, ['permitted', ...Object.keys(SINCE).map((since) => `refused since ${since}`)]);
});

test('an approval does not cover a higher risk, a type that can no longer be listed, or a grant that was not allowed', () => {
  const tally = new Tally();
  forAll([world], 20, (given) => {
    const model = modelOf(given);
    const moves = movesIn(model);
    const blind = judgeAll(model, moves, given.scope, { unlisted: [Types.volumeSnapshot] });
    for (const [position, verdict] of judgeAll(model, moves, given.scope).entries()) {
      const approved = approve(verdict);
      if (!isPermitted(verdict, approved)) continue;
      const isGrant = moves[position].actions[0].do === 'grant';
      expect(isPermitted(verdict, { ...approved, risk: 'repair' })).toBe(verdict.risk === 'repair');
      expect(isPermitted(verdict, approved, { grants: false })).toBe(!isGrant);
      if (blind[position].goes.size > 0) expect(isPermitted(blind[position], approved)).toBe(false);
      tally.add(verdict.risk, isGrant && 'grant');
    }
  });
  tally.expectAtLeast(3, ['repair', 'skip-cleanup', 'data-loss', 'grant']);
});
