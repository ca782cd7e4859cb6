import { expect, test, vi } from 'vitest';
import { runRules } from '../../src/collect/run-rules.ts';
import { terminating } from '../snapshot/build.ts';
import { collectionOf, failing, failure, notFound, options, page, refTo, widget } from './collection.ts';

const fetch = (name) => ({ ask: 'object', ...refTo(name) });
const serving = () => vi.fn(async ({ name }) => widget(name, { spec: { size: 1 } }));
const namesAsked = (get) => get.mock.calls.map(([{ name }]) => name);

test('an answer leads to the next question, and each is sent once', async () => {
  const get = serving();
  const rules = (view) => view.ask(fetch('a')) && view.ask(fetch('a')) && view.ask(fetch('b'));
  expect(await runRules(collectionOf({ get }), options, rules)).toBe('found');
  expect(namesAsked(get)).toEqual(['a', 'b']);
});

test('a question that failed is not sent again, and the rules learn what they missed', async () => {
  const get = vi.fn(failing(failure(503)));
  const missed = await runRules(
    collectionOf({ get }),
    options,
    (view) => view.ask(fetch('a')) ?? view.missed,
  );
  expect([...missed]).toMatchObject([{ reason: 'unavailable' }]);
  expect(get).toHaveBeenCalledOnce();
});

test('a question that has neither an answer nor a failure is not sent again', async () => {
  const logs = vi.fn(failing(notFound));
  const question = { ask: 'logs', namespace: 'shop', pod: 'gone', container: 'app', previous: false };
  const missed = await runRules(collectionOf({ logs }), options, (view) => view.ask(question) ?? view.missed);
  expect([...missed]).toEqual([]);
  expect(logs).toHaveBeenCalledOnce();
});

test('rules that never stop asking get 20 rounds, and a last run on the answers', async () => {
  const get = serving();
  const answered = await runRules(collectionOf({ get }), options, (view) => {
    let count = 0;
    while (view.ask(fetch(`w${count}`))) count++;
    return count;
  });
  expect([answered, get.mock.calls.length]).toEqual([20, 20]);
});

test('the quick rules run in the early rounds, and the full rules can still ask for more', async () => {
  const get = serving();
  const rules = vi.fn((view) => view.ask(fetch('c')));
  const quickRules = (view) => view.ask(fetch('a')) && view.ask(fetch('b'));
  expect(await runRules(collectionOf({ get }), options, rules, quickRules)).toBe('found');
  expect(namesAsked(get)).toEqual(['a', 'b', 'c']);
  expect(rules).toHaveBeenCalledTimes(2);
});

test.each([
  [true, 1],
  [false, 0],
])('with probe %s, %i dry runs are sent', async (probe, count) => {
  const dryRunDelete = vi.fn(async () => ({}));
  const rules = (view) => view.ask({ ask: 'dryRun', ...refTo('a') });
  await runRules(collectionOf({ get: serving(), dryRunDelete }), { ...options, probe }, rules);
  expect(dryRunDelete).toHaveBeenCalledTimes(count);
});

test.each([
  ['makes it unnecessary', false, ['b']],
  ['leaves it necessary', true, ['b', 'a']],
])('a recheck waits for a quick answer that %s', async (_, stillWanted, asked) => {
  const get = serving();
  await runRules(collectionOf({ get }), options, (view) => {
    if (stillWanted || !view.objects.get(refTo('b'))) view.ask({ ask: 'secondLook', ...refTo('a') });
    view.ask(fetch('b'));
  });
  expect(namesAsked(get)).toEqual(asked);
});

test.concurrent.for([
  ['is dropped if it finishes deleting', [], notFound],
  ['is kept if it still exists', ['second'], undefined],
])(
  'a terminating object that was recreated under the same name gets its own recheck, and %s',
  { timeout: 20_000 },
  async ([, uids, error]) => {
    const withUid = (uid) => terminating(widget('a', { metadata: { uid } }), ['example.com/hold']);
    const get = vi.fn(async () =>
      error && get.mock.calls.length > 1 ? Promise.reject(error) : withUid('second'),
    );
    const collection = collectionOf({ get, listMetadata: async () => page([]) }, [withUid('first')]);
    await runRules(collection, options, (view) => view.ask({ ask: 'secondLook', ...refTo('a') }));
    expect(collection.objects.terminating().map(({ uid }) => uid)).toEqual(uids);
  },
);

test('a rejected credential is an error, not a gap', async () => {
  const refused = failure(401);
  const result = runRules(collectionOf({ get: failing(refused) }), options, (view) => view.ask(fetch('a')));
  await expect(result).rejects.toBe(refused);
});
