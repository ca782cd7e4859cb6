import fc from 'fast-check';
import { expect, test } from 'vitest';
import { authorize } from '../../src/safety/authorize.ts';
import { Types } from '../../src/snapshot/types.ts';
import { typeOf } from './model.ts';
import { judged, movesIn } from './moves.ts';
import { isBeyondContract, outcomeOf } from './outcome.ts';
import { forAll } from './property.ts';
import { read } from './scan.ts';
import { Tally } from './tally.ts';
import { at, index, modelOf, world } from './worlds.ts';

const STORAGE = [Types.claim, Types.volume, Types.volumeSnapshot, Types.volumeSnapshotContent];
const INSTALLS = [Types.clusterRole, Types.clusterRoleBinding, Types.service, Types.validatingWebhooks];
const loss = fc.record({
  how: fc.constantFrom('unlisted', 'unread'),
  type: fc.oneof(
    fc.constantFrom(...STORAGE),
    fc.constantFrom(...INSTALLS, Types.namespace, Types.crd, Types.deployment),
    index,
  ),
});

/**
 * Removes the waits and managed-by markers that only objects of an unlisted type show. For such a type, a footprint
 * promises to consider only that it may own something.
 */
function withoutWhatNothingShows(model, type) {
  const isHidden = (each) => !STORAGE.includes(type) && typeOf(each) === type;
  for (const each of model.where()) {
    each.waits = each.waits?.filter(({ on }) => !isHidden(each) && !isHidden(on));
    if (each.manager && (isHidden(each) || isHidden(each.manager))) each.manager = undefined;
  }
  model.settle();
  return model;
}

test('a step that destroys a disk is data-loss or refused, whatever could not be read', () => {
  const tally = new Tally();
  forAll([world, loss], 320, (given, { how, type: chosen }) => {
    const type =
      typeof chosen === 'string'
        ? chosen
        : typeOf(
            at(
              modelOf(given).where(({ name }) => name.startsWith('o-')),
              chosen,
            ) ?? { kind: 'Pod' },
          );
    const fresh = () => (how === 'unlisted' ? withoutWhatNothingShows(modelOf(given), type) : modelOf(given));
    const model = fresh();
    // stuckctl never writes to an object that it cannot list.
    const moves = movesIn(model).filter(
      ({ actions, replaced }) =>
        !replaced &&
        !isBeyondContract(model, actions) &&
        !(
          how === 'unlisted' &&
          [actions[0].target?.type, actions[0].stuck?.type, actions[0].objects?.[0].type].includes(type)
        ) &&
        !model
          .where((each) => how === 'unlisted' && typeOf(each) === type)
          .some(({ uid }) => actions[0].uids?.includes(uid) || actions[0].ownerUid === uid) &&
        // A bypass is proposed only for a webhook that was read.
        actions[0].target?.type !== (type === Types.validatingWebhooks ? type : '') &&
        outcomeOf(fresh(), actions).disks.length > 0,
    );
    if (moves.length === 0) return;
    const verdicts = read(model, (view) => moves.map((move) => judged(view, move, given.scope)), {
      [how]: [type],
    });
    for (const [position, { view, premises, effects, print, goes, risk }] of verdicts.entries()) {
      const move = `${JSON.stringify(moves[position].actions[0])} with ${type} ${how}`;
      expect(risk, move).toBe('data-loss');
      const approved = { risk, objects: goes, losses: goes, unread: print.unread };
      const terms = { now: 0, notBefore: 0, retainVolumes: true, grants: true };
      if (print.disks.length === 0) tally.add('unseen');
      if (print.disks.length > 0 || print.unread.length > 0)
        expect(
          authorize({ view, premises, startedAt: 0, endedAt: 0 }, effects, approved, terms),
          move,
        ).toHaveProperty('refused');
      else expect.fail(`--retain-volumes would lose a disk to ${move}`);
      tally.add(how, type, `${how} ${typeof chosen}`);
    }
  });
  tally.expectAtLeast(3, [...STORAGE, ...INSTALLS, 'unseen', 'unlisted number', 'unread number']);
});
