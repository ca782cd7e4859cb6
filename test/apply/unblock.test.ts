import { describe, expect, test } from 'vitest';
import { readSource } from '../../src/dumps/read.ts';
import { ApiError } from '../../src/kube/api-error.ts';
import { verdictOf } from '../../src/report/run-verdict.ts';
import { recordingOf } from '../recordings/recording.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { policy, rigFor } from './rig.ts';

const statuses = ({ steps }) => steps.map(({ status }) => status);
const refusal = (status, message = 'no') => new ApiError(message, { status });

describe('the removal of a finalizer', () => {
  const thing = (name) =>
    terminating(object('departed.dev/v1', 'Thing', `shop/${name}`), ['departed.dev/hold']);

  function removal({ onWrite, scan, ...hooks } = {}, names = ['a']) {
    const things = new Map(names.map((name) => [name, thing(name)]));
    const world = { things, gone: true };
    const rules = [rule('departed.dev', ['things'], ['watch', 'update'])];
    const unrelated = object('departed.dev/v1', 'Thing', 'shop/unrelated');
    const rig = rigFor({
      scan: (rig) =>
        scan?.(rig) ??
        diagnosisOf(
          snapshotOf([unrelated, ...things.values(), ...operator('departed/manager', rules, world)]),
          undefined,
          { heedsIgnore: true },
        ),
      stored: ({ name }) => things.get(name),
      async onWrite(write, rig) {
        await onWrite?.(write, rig);
        things.delete(write.address.name);
      },
      ...hooks,
    });
    return Object.assign(rig, { world });
  }

  test('is journalled before it is sent, and the run ends once the object is deleted', async () => {
    const seen = [];
    const rig = removal({ onWrite: (_, { journal }) => seen.push(...journal.map(({ type }) => type)) });
    expect(await rig.run()).toMatchObject({
      ended: 'cleared',
      gone: [{ name: 'a' }],
      leaks: [{ objects: [{ name: 'a' }] }],
    });
    expect(seen).toEqual(['write']);
    expect(rig.journal.at(-1)).toMatchObject({
      type: 'end',
      leftBehind: false,
      steps: [{ status: 'applied' }],
    });
  });

  test('ends by naming the ignored objects that are still Terminating', async () => {
    const rig = removal({}, ['a', 'known']);
    rig.world.things.get('known').metadata.annotations = { 'stuckctl.io/ignore': 'case 4711' };
    const outcome = await rig.run();
    expect(outcome).toMatchObject({ ended: 'cleared', gone: [{ name: 'a' }], ignored: [{ name: 'known' }] });
    expect(verdictOf(outcome)).toBe(
      'Every deletion in scope has finished, except the ignored Thing shop/known.',
    );
  });

  describe('whose controller was deleted 20 s before the run', () => {
    function recent(onScan) {
      const rig = removal({
        scan({ clock }) {
          onScan?.(rig);
          const rules = [rule('departed.dev', ['things'], ['watch', 'update'])];
          const controller = operator('departed/manager', rules, { gone: rig.world.gone, left: 20 });
          const snapshot = snapshotOf([
            object('departed.dev/v1', 'Thing', 'shop/b'),
            ...rig.world.things.values(),
            ...controller,
          ]);
          snapshot.source.observedAt = ago(-clock.time / 1000);
          return diagnosisOf(snapshot);
        },
        onWrite: (_, { clock }) => Object.assign(rig, { wroteAt: clock.time }),
      });
      return rig;
    }

    test('waits until the controller has been missing for --stuck-after', async () => {
      const rig = recent();
      expect(await rig.run()).toMatchObject({
        ended: 'cleared',
        steps: [
          { warning: expect.stringContaining('Waiting 40s in case the operator is being reinstalled') },
        ],
      });
      expect(rig.wroteAt).toBe(40_000);
    });

    test('is cancelled if the controller comes back during the wait', async () => {
      const rig = recent(({ clock, world }) => Object.assign(world, { gone: clock.time < 8000 }));
      expect(statuses(await rig.run())).toEqual(['cancelled']);
      expect(rig.writes).toEqual([]);
    });

    test('is cancelled at once if --timeout is too short', async () => {
      const rig = recent();
      expect((await rig.run(30_000)).steps).toMatchObject([
        { status: 'cancelled', detail: expect.stringContaining('--timeout') },
      ]);
      expect([rig.writes, rig.clock.time]).toEqual([[], 0]);
    });
  });

  test.for([
    ['no', 'no-more-steps', 'declined'],
    ['stop', 'stopped', 'declined'],
    ['nobody', 'unconfirmed', 'planned'],
  ])('is not made if the answer is "%s"', async ([answer, ended, status]) => {
    const rig = removal({ confirm: () => answer });
    expect(await rig.run()).toMatchObject({ ended, steps: [{ status }], journal: undefined });
    expect(rig.writes).toEqual([]);
  });

  test('is cancelled by a controller that comes back while the prompt is open', async () => {
    const rig = removal({
      confirm({ world }) {
        world.gone = false;
        return 'yes';
      },
    });
    const { steps } = await rig.run();
    expect(steps[0]).toMatchObject({ status: 'cancelled', changes: [{ status: 'skipped' }] });
    expect(rig.journal.filter(({ action }) => action?.do === 'remove-finalizer')).toEqual([]);
  });

  test('stops in mid-step for a controller that comes back during slow writes', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `t${index}`);
    const onWrite = (_, { world, clock }) => {
      world.gone = false;
      return clock.sleep(21_000);
    };
    const [{ changes }] = (await removal({ onWrite }, names).run()).steps;
    const count = (status) => changes.filter((change) => change.status === status).length;
    expect([count('done'), count('skipped')]).toEqual([12, 18]);
  });

  test('is not made without a backup', async () => {
    const rig = removal({ onBackup: () => Promise.reject(new Error('disk full')) });
    await expect(rig.run()).rejects.toThrow('disk full');
    expect(rig.writes).toEqual([]);
  });

  test('is reported as uncertain if the run is abandoned during the write', async () => {
    const rig = removal({ onWrite: (_, { abandon }) => abandon() });
    await rig.run();
    expect(rig.reportAborted).toMatchObject({
      steps: [{ status: 'uncertain' }],
      leaks: [{ uncertain: true }],
      backups: ['backup of a'],
    });
  });

  test('is waited for, but a recent deletion of another object is not', async () => {
    const young = thing('young');
    young.metadata.deletionTimestamp = ago(-30);
    const rig = removal();
    rig.world.things.set('young', young);
    expect(await rig.run()).toMatchObject({ ended: 'progressing', remaining: [{ name: 'young' }] });
    expect(rig.awaited).toEqual([['a']]);
  });

  test('is rebuilt and retried after a conflict', async () => {
    const rig = removal({ onWrite: (_, { writes }) => writes.length === 1 && Promise.reject(refusal(409)) });
    expect(statuses(await rig.run())).toEqual(['applied']);
    expect(rig.writes).toHaveLength(2);
  });

  test('does not count the time at the prompt against the timeout', async () => {
    const rig = removal({
      confirm: ({ clock }) => clock.sleep(600_000).then(() => 'yes'),
      scan({ clock, writes }) {
        if (writes.length > 0 && clock.time < 605_000) throw refusal(503);
      },
    });
    expect((await rig.run(10_000)).ended).toBe('cleared');
  });

  test('is reported even if the API server is then unavailable until the timeout', async () => {
    const rig = removal({
      scan: ({ writes }) => (writes.length > 0 ? Promise.reject(refusal(503)) : undefined),
    });
    await expect(rig.run(10_000)).rejects.toMatchObject({ status: 503 });
    expect(rig.clock.time).toBeGreaterThan(10_000);
    expect(statuses(rig.reportAborted)).toEqual(['applied']);
  });

  test('is not made if the run is interrupted during a scan that hangs', async () => {
    const rig = removal({
      confirm: (rig) => Object.assign(rig, { asked: true }) && 'yes',
      scan: ({ asked, interrupt }) => asked && new Promise(() => setImmediate(interrupt)),
    });
    expect((await rig.run()).ended).toBe('interrupted');
    expect(rig.writes).toEqual([]);
  });
});

describe('a grant that does not help', async () => {
  const snapshot = await readSource(recordingOf('incident-b'));
  for (const each of snapshot.objects)
    if (each.deletionTimestamp) each.deletionTimestamp = '2020-01-01T00:00:00Z';
  const diagnosis = diagnosisOf(snapshot);
  const granting = (hooks) => rigFor({ scan: () => diagnosis, ...hooks });
  const methods = ({ writes }) => writes.map((write) => write.split(' ')[0]).join(' ');

  test('is reverted at the timeout, binding first', async () => {
    const rig = granting();
    const { ended, takenBack } = await rig.run(5000);
    expect([ended, methods(rig)]).toEqual(['timeout', 'POST POST DELETE DELETE']);
    expect(takenBack.map(({ kind }) => kind.endsWith('Binding'))).toEqual([true, false]);
  });

  test('is renewed while the run waits, and no longer', async () => {
    const rig = granting();
    expect((await rig.run()).ended).toBe('no-more-steps');
    expect(methods(rig)).toBe('POST POST PATCH PATCH DELETE DELETE');
    expect(rig.clock.timers.size).toBe(0);
  });

  test('is reverted after an interruption between its two writes', async () => {
    const rig = granting({ onWrite: (_, { interrupt }) => interrupt() });
    expect((await rig.run()).ended).toBe('interrupted');
    expect([methods(rig), rig.created.size]).toEqual(['POST POST DELETE DELETE', 0]);
  });

  test('is reverted even if the journal can no longer be written', async () => {
    const rig = granting({
      onRecord(_, { journal }) {
        if (journal.length > 0) throw new Error('disk full');
      },
    });
    await expect(rig.run()).rejects.toThrow('disk full');
    expect([methods(rig), rig.created.size]).toEqual(['POST DELETE', 0]);
  });

  test('is journalled as left behind if the revert fails', async () => {
    const rig = granting({ onWrite: ({ method }) => method === 'DELETE' && Promise.reject(refusal(403)) });
    expect((await rig.run(1000)).takenBack.map(({ failure }) => failure)).toEqual(['no', 'no']);
    expect(rig.journal.at(-1)).toMatchObject({ type: 'end', leftBehind: true });
  });
});

test.for([
  [120_000, 'cleared', 1],
  [20_000, 'timeout', 0],
])(
  'a named target is fixed once it is older than --stuck-after, within %i ms',
  async ([timeout, ended, writes]) => {
    const thing = terminating(object('departed.dev/v1', 'Thing', 'shop/a'), ['departed.dev/hold'], {
      deletionTimestamp: ago(10),
    });
    const rest = [
      object('departed.dev/v1', 'Thing', 'shop/b'),
      ...operator('departed/manager', [rule('departed.dev', ['things'], ['watch', 'update'])], {
        gone: true,
      }),
    ];
    const times = [];
    const rig = rigFor({
      scan({ clock }) {
        const snapshot = snapshotOf(times.length > 0 ? rest : [thing, ...rest]);
        snapshot.source.observedAt = ago(-clock.time / 1000);
        return diagnosisOf(snapshot);
      },
      stored: () => thing,
      onWrite: (_, { clock }) => times.push(clock.time),
    });
    const outcome = await rig.run(timeout, { ...policy, named: true });
    expect(outcome).toMatchObject({
      ended,
      deletions: [{ seconds: Math.round(10 + rig.clock.time / 1000) }],
    });
    expect(outcome.causes.map(({ code }) => code)).toEqual(Array(writes).fill('controller-missing'));
    expect(times.map((time) => time >= 50_000)).toEqual(Array(writes).fill(true));
  },
);

test('a pod on an unreachable node is force-deleted once it is overdue by --stuck-after, and no sooner', async () => {
  const node = object('v1', 'Node', 'n1', { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } });
  const pod = terminating(object('v1', 'Pod', 'shop/web', { spec: { nodeName: 'n1' } }), undefined, {
    deletionTimestamp: ago(10),
    deletionGracePeriodSeconds: 300,
  });
  let wroteAt = -1;
  const rig = rigFor({
    scan({ clock }) {
      const snapshot = snapshotOf(wroteAt < 0 ? [node, pod] : [node]);
      snapshot.source.observedAt = ago(-clock.time / 1000);
      return diagnosisOf(snapshot);
    },
    stored: () => pod,
    onWrite(_, { clock }) {
      wroteAt = clock.time;
    },
  });
  expect(await rig.run(120_000, { ...policy, maxRisk: 'data-loss' })).toMatchObject({ ended: 'cleared' });
  expect(wroteAt).toBeGreaterThanOrEqual(50_000);
});
