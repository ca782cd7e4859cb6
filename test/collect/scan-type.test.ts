import { expect, test } from 'vitest';
import { scanType } from '../../src/collect/scan-type.ts';
import { failing, failure, forbidden, notFound, page, WIDGETS, widget } from './collection.ts';

const type = {
  group: 'example.com',
  version: 'v2',
  versions: ['v2', 'v1'],
  resource: 'widgets',
  kind: 'Widget',
  namespaced: true,
};

const listingOnly = (works, error) => async (address, keep) => {
  if (!works(address)) throw error;
  return page([keep(widget('a').metadata)]);
};

test('a type that is denied across the cluster is read where it is allowed, and stays a gap', async () => {
  const listMetadata = listingOnly(({ namespace }) => namespace === 'shop', forbidden);
  expect(await scanType({ listMetadata }, type, ['other', 'shop'])).toMatchObject({
    objects: [{ name: 'a' }],
    reads: [{ type: WIDGETS, namespace: 'shop' }],
    gaps: [{ reason: 'forbidden', needs: `list ${WIDGETS}` }],
  });
});

test('a type whose conversion fails is read in another version', async () => {
  const error = failure(500, '', 'conversion webhook for example.com/v1, Kind=Widget failed');
  const listMetadata = listingOnly(({ version }) => version === 'v1', error);
  expect(await scanType({ listMetadata }, type, [])).toMatchObject({
    type: { version: 'v1', conversionFailure: { version: 'v2' } },
    objects: [{ name: 'a' }],
    gaps: [],
  });
});

test.each([
  ['is not found', failing(notFound), { type: undefined, gaps: [] }],
  ['exists', async () => ({}), { gaps: [{ resource: WIDGETS }] }],
  ['cannot be read', failing(forbidden), { gaps: [{ resource: WIDGETS }] }],
])('a 404 for a list is a gap unless the CRD was deleted: the CRD %s', async (_, get, expected) => {
  const scan = await scanType({ listMetadata: failing(notFound), get }, type, []);
  expect(scan).toMatchObject({ reads: [], ...expected });
});
