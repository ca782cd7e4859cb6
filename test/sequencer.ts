import { BaseSequencer } from 'vitest/node';

/** These take minutes, so the run would end on one of them with a core idle. */
const SLOWEST = [
  'diagnosis/scenarios',
  'apply/rescue',
  // Those that wait for a minute come next, and leave the cores to the two above.
  'attribution/watches',
  'attribution/traces',
  'attribution/live-controllers',
  'faults/diagnose',
  'apply/races',
  'package/deployed',
  'cli/contexts',
  'delete/delete',
  'plan/consequences',
  'preflight/teardowns',
  'delete/twins',
  'diagnosis/cluster-wide',
];

/** The cluster tests mostly wait and the unit tests never do, so those come last and fill the cores. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const place = SLOWEST.findIndex((name) => moduleId.endsWith(`/${name}.cluster.test.ts`));
      return place >= 0 ? place : SLOWEST.length + Number(!moduleId.endsWith('.cluster.test.ts'));
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
