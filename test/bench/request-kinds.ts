import { groupBy } from '../../src/model/group-by.ts';

/** The height of a default terminal. */
export const SCREEN_LINES = 24;

/** Matches the first page of a type in the metadata scan. Lists of bodies have smaller pages, and probes have selectors. */
export const isScan = ({ verb, uri }) =>
  verb === 'list' && (uri.endsWith('?limit=5000') || uri === '/api/v1/events?limit=500');

/** The revision check lists one name that no object has, in whichever type was written last. */
export const isRevisionCheck = ({ uri }) => uri.includes('stuckctl-revision-check');

/** A refused request is retried, so only the answered ones count. */
export function mostListsOfOneType(requests) {
  const scans = requests.filter((request) => isScan(request) && request.code === 200);
  const byType = groupBy(scans, ({ group, resource }) => `${resource}.${group}`);
  return Math.max(...[...byType.values()].map(({ length }) => length));
}
