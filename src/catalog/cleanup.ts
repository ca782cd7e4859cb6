import type { Cleanup, Setting, Switch } from './entry.ts';

/** Returns a Cleanup builder. Each extra argument is a switch that keeps the data; a bare Setting always works. */
function cleanupBuilder(does: Cleanup['does']) {
  return (what: string, ...switches: (Switch | Setting)[]): Cleanup => {
    const keptBy = switches.map((each) => ('setting' in each ? each : { setting: each }));
    return keptBy.length > 0 ? { does, what, keptBy } : { does, what };
  };
}

export const destroys = cleanupBuilder('destroys');
export const prunes = cleanupBuilder('prunes');
