import { BaseSequencer } from 'vitest/node';

/** A slow file that started late would end the run with a core idle. Those that take most CPU are kept apart. */
const SLOWEST = [
  'diagnosis/scenarios',
  'apply/rescue',
  'attribution/watches',
  'attribution/traces',
  'attribution/live-controllers',
  'apply/races',
  'package/deployed',
  'faults/diagnose',
  'cli/contexts',
  'plan/consequences',
  'apply/consent',
  'apply/approvals',
  'delete/delete',
  'safety/footprint',
  'apply/bounds',
  'preflight/teardowns',
  'delete/versus-kubectl',
  'apply/incidents',
  'diagnosis/cluster-wide',
];

export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const place = SLOWEST.findIndex((name) => moduleId.endsWith(`/${name}.cluster.test.ts`));
      return place >= 0 ? place : SLOWEST.length;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
