import { describe, expect, test, vi } from 'vitest';
import { answer } from '../../src/collect/answers.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import {
  collectionOf,
  failing,
  failingExceptForCrd,
  failure,
  forbidden,
  notFound,
  page,
  refTo,
  WIDGETS,
  widget,
} from './collection.ts';

async function outcomeOf(reader, question, manifests) {
  const collection = collectionOf(reader, manifests);
  await answer(collection, question);
  const { snapshot, objects } = collection;
  return {
    answer: snapshot.answers[question.ask][keyOf(question)],
    gap: snapshot.failures[keyOf(question)],
    left: objects.select(WIDGETS).map(({ name }) => name),
  };
}

const unserved = failure(404, 'NotFound', 'the server could not find the requested resource');

describe('an object that the metadata scan listed', () => {
  const question = { ask: 'object', ...refTo('a') };
  const listMetadata = async () => page([], '7');

  test('is absent if the API server returns NotFound', async () => {
    const outcome = await outcomeOf({ get: failing(notFound), listMetadata }, question);
    expect(outcome).toEqual({ answer: 'absent', left: [] });
  });

  test('is absent if its path is not served and its CRD is not found', async () => {
    const get = ({ name }) => Promise.reject(name === WIDGETS ? notFound : unserved);
    expect(await outcomeOf({ get, listMetadata }, question)).toEqual({ answer: 'absent', left: [] });
  });

  test('stays in the index if only the watch cache has it', async () => {
    const stale = async (_, __, { resourceVersion }) =>
      page(resourceVersion === '0' ? [widget('a').metadata] : [], '7');
    const outcome = await outcomeOf({ get: failing(notFound), listMetadata: stale }, question);
    expect(outcome).toEqual({ answer: 'absent', left: ['a'] });
  });

  test.each([
    ["a gateway's 404", failure(404), { reason: 'error' }],
    ['the 404 of a server that is starting', unserved, { reason: 'error' }],
    ['a denial', forbidden, { reason: 'forbidden', needs: `get ${WIDGETS}` }],
    ["a firewall's 403", failure(403), { reason: 'error' }],
    ['a timeout', failure(0, 'Timeout'), { reason: 'timeout' }],
    ['throttling', failure(429), { reason: 'unavailable' }],
  ])('is a gap, and not absent, after %s', async (_, error, gap) => {
    expect(
      await outcomeOf({ get: failingExceptForCrd(error), listMetadata: failing(error) }, question),
    ).toEqual({
      gap: { resource: WIDGETS, message: error.message, ...gap },
      left: ['a'],
    });
  });

  test.each([
    ['a', 'found'],
    ['another', 'absent'],
  ])('is read by a list if get is denied: with %s in the list, it is %s', async (name, expected) => {
    const reader = { get: failing(forbidden), listMetadata, list: async () => page([widget(name)]) };
    expect((await outcomeOf(reader, question)).answer).toBe(expected);
  });
});

describe('a list of full objects', () => {
  const question = { ask: 'bodies', type: WIDGETS, namespace: 'shop' };
  const both = [widget('a'), widget('b')];
  const list = async () => page([widget('a')]);

  test('drops the objects that it omits, unless it is filtered', async () => {
    expect(await outcomeOf({ list }, question, both)).toEqual({ answer: true, left: ['a'] });
    const filtered = { ...question, fieldSelector: 'metadata.name=a' };
    expect(await outcomeOf({ list }, filtered, both)).toEqual({ answer: true, left: ['a', 'b'] });
  });

  test('drops no objects if it is denied', async () => {
    expect(await outcomeOf({ list: failing(forbidden) }, question, both)).toEqual({
      gap: expect.objectContaining({ needs: `list ${WIDGETS}` }),
      left: ['a', 'b'],
    });
  });

  test('does not restore an object that a GET found absent', async () => {
    const collection = collectionOf({ get: failing(notFound), list }, [widget('b')]);
    await answer(collection, { ask: 'object', ...refTo('a') });
    await answer(collection, question);
    expect(collection.objects.get(refTo('a'))).toBeUndefined();
  });
});

test('at most 30 suspected stale cache entries are checked', async () => {
  const cached = Array.from({ length: 100 }, (_, index) => widget(`w${index}`).metadata);
  const listMetadata = vi.fn(async (_, keep, { resourceVersion }) =>
    page(resourceVersion === '0' ? cached.map(keep) : [], '7'),
  );
  const list = async (_, { fieldSelector }) => page([widget(fieldSelector.split('=')[1])]);
  const outcome = await outcomeOf({ listMetadata, list }, { ask: 'ghosts', type: WIDGETS });
  expect(outcome.answer).toHaveLength(30);
});
