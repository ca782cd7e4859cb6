import type { Evidence } from '../model/report.ts';
import { grantsOf } from '../rbac/grants.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { healthOf } from './health.ts';
import { toolOf } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { permissionsOf } from './permissions.ts';
import { allPrincipals } from './principals.ts';
import { couldAsk } from './search.ts';

/** The API servers' counts of open watches on a custom type. */
export interface Watches {
  /**
   * `collector`: only the garbage collector watches the type. `general`: known general tools watch it too.
   * Undefined if there are other watchers, or if a low count is inconclusive.
   */
  only?: 'collector' | 'general';
  /** The number of watches above the baseline that every type has. Valid even if an API server did not answer. */
  extra: number;
  /** The number of watches on single objects, such as a waiting `kubectl delete` or a per-object agent. */
  byName: number;
  /** Why the counts are missing or partial. They could hide a controller, so the finalizer must not be removed. */
  unread?: string;
  /** Set if an unknown client seems to watch every type. It could be a controller plus a baseline-type watcher. */
  unexplained?: string;
  inconclusive?: boolean;
  evidence: Evidence[];
}

/** The baseline: normally, only clients that watch every type watch PodTemplates. */
export const BASELINE_TYPE = 'podtemplates';
/** Twice the time for the garbage collector to watch a new CRD, or for clients to reconnect after a restart. */
export const WATCH_SETTLE_MS = 60_000;
const SOURCE = '/metrics';

type Server = WatchCounts['servers'][number];

/**
 * The baseline is the lowest watch count among podtemplates and the custom types of the same scope. One watch in it is
 * the garbage collector's, and one belongs to each identified general tool. Any other could be the controller's. A
 * count above the baseline is a sign of life, unless a running workload with a rule for the type explains it.
 */
export function watchesOn(view: View, inquiry: Inquiry): Watches {
  const { typeKey, type, builtIn } = inquiry;
  return view.memo(`watches|${typeKey}`, () => {
    const result = (text: string, rest?: Partial<Watches>): Watches => ({
      extra: 0,
      byName: 0,
      evidence: [{ text, source: SOURCE }],
      ...rest,
    });
    const uncertainResult = (as: 'unread' | 'unexplained', text: string, byName = 0): Watches =>
      result(text, { [as]: text, byName });
    const crd = view.objects.get({ type: Types.crd, name: typeKey });
    // Too many clients watch built-in kinds, and an aggregated API server keeps its own counts.
    if (builtIn || !couldAsk(view, 'watches') || (!crd && view.coverage(Types.crd) === 'whole'))
      return { extra: 0, byName: 0, evidence: [] };
    if (!crd)
      return uncertainResult(
        'unread',
        'The CRD could not be read, so watches on this type were not counted.',
      );
    const counts = view.ask({ ask: 'watches' });
    if (!counts?.servers.length)
      return uncertainResult(
        'unread',
        counts?.forbidden
          ? 'Ask for permission to get the nonResourceURL /metrics, which shows whether anything still watches this type.'
          : 'The API server did not report whether anything watches this type.',
      );

    const sum = (of: (server: Server) => number): number =>
      counts.servers.reduce((total, server) => total + of(server), 0);
    // One baseline type is not enough: some clients watch only that type, and some watch every type of one scope.
    const peers = view.objects
      .select(Types.crd)
      .filter((each) => isWatchable(view, each))
      .flatMap(({ name }) => (view.type(name)?.namespaced === view.type(typeKey)?.namespaced ? name : []));
    const baseline = ({ types }: Server): number =>
      Math.min(...[typeKey, BASELINE_TYPE, ...peers].map((name) => types[name] ?? 0));
    const general = sum(baseline);
    const extra = sum(({ types }) => types[typeKey] ?? 0) - general;
    const byName = sum((server) => server.byName[typeKey] ?? 0);
    const partly = whyPartial(counts);
    const unread = partly && `The count of watches on ${type.kind} objects is inconclusive: ${partly}.`;
    const others = general - (counts.collector === 'down' ? 0 : 1);
    const unknown = others > 0 ? others - generalWatchers(view, inquiry) : 0;
    const unexplained =
      unknown > 0
        ? `${count(unknown, 'watch', 'watches')} on ${type.kind} objects could be the controller's: other types have as many, but no known running tool explains them${counts.collector === 'down' ? ', and Lease kube-system/kube-controller-manager has expired' : ''}.`
        : undefined;
    if (extra > 0)
      return result(
        `${count(extra, 'more watch is', 'more watches are')} open on ${type.kind} objects than every type has.`,
        { extra, byName, unread, unexplained },
      );
    if (unread) return uncertainResult('unread', unread, byName);
    if (unexplained) return uncertainResult('unexplained', unexplained, byName);

    const early = whyTooEarly(view, counts, crd, general);
    if (early)
      return result(`The count of watches on ${type.kind} objects is inconclusive: ${early}`, {
        byName,
        inconclusive: true,
      });
    return others <= 0
      ? result(`Nothing but the garbage collector watches ${type.kind} objects.`, {
          only: 'collector',
          byName,
        })
      : result(`Only clients that watch every type are watching ${type.kind} objects.`, {
          only: 'general',
          byName,
        });
  });
}

/** Counts the running tools that are known to watch every type. */
function generalWatchers(view: View, inquiry: Inquiry): number {
  return allPrincipals(view).filter((principal) => {
    if (!toolOf(principal)?.watchesAll) return false;
    const grants = grantsOf(view, principal.user).filter(({ rules }) =>
      rules.some(({ groups }) => groups.includes('*')),
    );
    const { mayWatch } = permissionsOf(grants, { ...inquiry, namespace: undefined });
    const { state, pods } = healthOf(view, principal);
    return mayWatch && state === 'running' && pods.length > 0;
  }).length;
}

function isWatchable(view: View, { name, createdAt }: KubeObject): boolean {
  return view.since(createdAt) >= WATCH_SETTLE_MS && !!view.type(name) && !view.type(name)?.conversionFailure;
}

function whyPartial({ servers, expected }: WatchCounts): string | undefined {
  if (!expected) return 'the number of API servers is not known';
  if (servers.length < expected) return `only ${servers.length} of ${expected} API servers answered`;
  return servers.some(({ once }) => once)
    ? 'an API server answered only once, and a watch may have been reopening'
    : undefined;
}

function whyTooEarly(
  view: View,
  { servers, collector }: WatchCounts,
  crd: KubeObject,
  open: number,
): string | undefined {
  const retry = 'Run stuckctl again in a minute.';
  if (!(view.since(crd.createdAt) >= WATCH_SETTLE_MS)) return `the CRD is under a minute old. ${retry}`;
  if (!isWatchable(view, crd)) return 'the garbage collector cannot read the type.';
  if (servers.some(({ startedAt }) => !(view.since(startedAt) >= WATCH_SETTLE_MS)))
    return `an API server has just started. ${retry}`;
  // A starting garbage collector opens its watches one by one, so the watch counted as its own may be the controller's.
  return collector === 'starting' && open > 0
    ? `kube-controller-manager has just started. ${retry}`
    : undefined;
}
