import { causesOf } from '../diagnosis/verdict.ts';
import { faults } from './faults.ts';
import { stuckIn } from './run.ts';

const lasting = ['noRoute', 'plainError', 'firewall', 'emptyJson', 'resetInBody', 'signInPage'];
const distinct = (calls, key) => [...new Set(calls.map((call) => call[key]))].filter(Boolean).sort();

/**
 * Returns one case for each way to fail a clean run's `calls` persistently: by kind, by type and by verb. Unless
 * `thorough`, each selection gets one fault in rotation, and one custom type stands for all.
 */
export function persistentFaultCases(calls, thorough) {
  const focused = distinct(
    calls.filter(({ verb }) => verb !== 'scan'),
    'type',
  );
  const isOnlyScanned = ({ verb, type }) => verb === 'scan' && !focused.includes(type);
  const isCustom = ({ type = '' }) => /\.(example\.com|kubevirt\.io|openshift\.io)$/.test(type);
  const chosen = calls.filter(
    (call) => !isOnlyScanned(call) && (thorough || !isCustom(call) || call.type.startsWith('zones.')),
  );
  const by = (key, among) => distinct(among, key).map((value) => [value, (call) => call[key] === value]);
  const selections = [
    ...by('kind', thorough ? chosen : chosen.filter(({ verb }) => verb !== 'scan')),
    ...by('type', chosen),
    ...by('verb', chosen),
    ['the metadata scan of all other types', isOnlyScanned],
  ];
  const afterScan = ['all after the metadata scan', ({ verb }) => verb !== 'discover' && verb !== 'scan'];
  const pair = ([what, selects], name) => ({
    title: `${name} on ${what}`,
    inject: (call) => selects(call) && faults[name],
  });
  return [
    ...selections.flatMap((selection, index) =>
      (thorough ? lasting : [lasting[index % lasting.length]]).map((name) => pair(selection, name)),
    ),
    ...lasting.map((name) => pair(afterScan, name)),
  ];
}

/** Lists the misleading results of a run with a fault, on a cluster where no controller is missing. */
export function misleadingResults({ code, report, stderr }, clean, twins) {
  if (!report) return code === 1 && !stderr.includes('bug in stuckctl') ? [] : [stderr];
  const falseCauses = [
    ...report.causes.filter((cause) => ['controller-missing', 'stale-cache'].includes(cause.code)),
    ...twins.flatMap((twin) => causesOf(report, twin)).filter((cause) => cause.code !== 'unknown'),
  ];
  // A gap names a type or, with legacy discovery, a whole group and version.
  const covers = (resource, type) =>
    type === resource || (resource.includes('/') && type.endsWith(`.${resource.split('/')[0]}`));
  const hasGap = (id) => report.coverage.gaps.some(({ resource }) => covers(resource, id.split('/')[0]));
  const lost = stuckIn(clean).filter((id) => !stuckIn(report).includes(id) && !hasGap(id));
  return [
    ...falseCauses.map((cause) => `${cause.code} (${cause.confidence}): ${cause.summary}`),
    ...lost.map((id) => `${id} is silently left out`),
  ];
}
