import { groupBy } from '../model/group-by.ts';
import type { Evidence } from '../model/report.ts';
import { grantsBySubject } from '../rbac/grants.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';
import { actsOn } from './activity.ts';
import { type Candidate, candidatesFor, has, type Ruling } from './candidates.ts';
import { choose, isPlausible } from './choice.ts';
import { whyCleared } from './clearing.ts';
import { readEventsOfWorkloads } from './departures.ts';
import { groundsOf } from './grounds.ts';
import { type Inquiry, inquiryInto, managerOf, sidecarDriverOf } from './inquiry.ts';
import { whyPassedOver } from './objections.ts';
import { Search } from './search.ts';
import { seekTraces, tracesOf } from './traces.ts';
import { type Case, NOT_ALL_READ, type Verdict, verdictRules } from './verdict.ts';
import { type Watches, watchesOn } from './watches.ts';

export type Attribution = Verdict & {
  inquiry: Inquiry;
  /** The name of the rule that decided. */
  rule: string;
  known: Case;
  evidence: Evidence[];
  ruledOut: string[];
};

/** Finds the controller that handles a finalizer. Similar objects share one result, and so share signs of life. */
export function attribute(view: View, object: KubeObject, finalizer: string): Attribution {
  const named = view.memo(
    'names in rules',
    () =>
      new Set(
        [...grantsBySubject(view).values()]
          .flat()
          .flatMap(({ rules }) => rules.flatMap(({ names }) => names)),
      ),
  );
  // An object listed in a role's resourceNames has its own permissions, so it forms its own group.
  const likeness = (other: KubeObject): string =>
    `${other.namespace}|${managerOf(other, finalizer)}|${sidecarDriverOf(view, other, finalizer) ?? other.body?.volume?.driver ?? ''}|${named.has(other.name) ? other.name : ''}`;
  const key = `${object.type}|${finalizer}`;
  return view.memo(`attribution|${key}|${likeness(object)}`, () => {
    const groups = view.memo(`carriers|${key}`, () =>
      groupBy(
        view.objects.select(
          object.type,
          undefined,
          (o) => !!o.deletionTimestamp && !!o.finalizers?.includes(finalizer),
        ),
        likeness,
      ),
    );
    const inquiry = inquiryInto(view, object, finalizer, groups.get(likeness(object)) ?? [object]);
    const quick = decide(caseOf(view, inquiry, new Search(false)));
    // Read beyond the samples only if that could permit removing the finalizer.
    const { search, watches } = quick.known;
    const isSampled = quick.rule === NOT_ALL_READ && search.skipped.size > 0 && !watches.unread;
    return isSampled ? decide(caseOf(view, inquiry, new Search(true))) : quick;
  });
}

/** Returns the verdict with no candidate marked unlikely and no write explained by a guess. A write needs both. */
export function withoutGuesses({ known }: Attribution): Attribution {
  return decide({ ...known, guesses: false, passedOver: new Map(), choice: choose(known, known.standing) });
}

const UNCOUNTED: Watches = { extra: 0, byName: 0, evidence: [], unread: 'The watches were not counted.' };

/** Gathers only what the verdict needs, because watch counts and workload events are expensive to read. */
function caseOf(view: View, inquiry: Inquiry, search: Search): Case {
  const acts = actsOn(view, inquiry);
  const candidates = candidatesFor(view, inquiry, acts, search);
  const traces = tracesOf(view, inquiry, candidates);
  const weigh = (watches: Watches): Case => {
    const scene = { view, inquiry, acts, candidates, traces, watches };
    const existing = candidates.filter(({ health }) => health.state !== 'gone');
    const cleared = rulingsOn(existing, (each) => whyCleared(each, scene));
    const standing = existing.filter((each) => !cleared.has(each));
    const passedOver = rulingsOn(standing, (each) => whyPassedOver(each, scene));
    const contenders = standing.filter((each) => !passedOver.has(each));
    const choice = choose(scene, contenders, [...passedOver.keys()]);
    return { ...scene, search, standing, cleared, passedOver, choice, guesses: true };
  };

  const first = weigh(UNCOUNTED);
  const controller = first.choice?.controller;
  if (controller && has(controller, 'acts', 'denied') && controller.health.state === 'running') return first;
  const homes = [
    ...candidates
      .filter((each) => isPlausible(inquiry, each) && !each.confined)
      .map(({ principal }) => principal.account.namespace),
    ...traces.flatMap(({ namespace }) => namespace ?? []),
  ];
  for (const namespace of search.take('namespaces', [...new Set(homes)], SAMPLE_SIZE))
    search.need('events', readEventsOfWorkloads(view, namespace));
  if (controller?.health.state === 'running' && !controller.confined) return first;
  if ((!controller || controller.confined) && traces.length === 0) seekTraces(view, inquiry);
  return weigh(watchesOn(view, inquiry));
}

function rulingsOn(
  candidates: Candidate[],
  rule: (each: Candidate) => Ruling | undefined,
): Map<Candidate, Ruling> {
  const rulings = new Map<Candidate, Ruling>();
  for (const candidate of candidates) {
    const ruling = rule(candidate);
    if (ruling) rulings.set(candidate, ruling);
  }
  return rulings;
}

function decide(known: Case): Attribution {
  for (const { name, decide } of verdictRules) {
    const verdict = decide(known);
    if (verdict)
      return { ...verdict, ...groundsOf(known, verdict), inquiry: known.inquiry, rule: name, known };
  }
  throw new Error('The last rule always decides.');
}
