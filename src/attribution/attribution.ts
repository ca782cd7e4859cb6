import { groupBy } from '../model/group-by.ts';
import type { Evidence } from '../model/report.ts';
import { grantsBySubject } from '../rbac/grants.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';
import { activitySinceDeletion } from './activity.ts';
import { type Candidate, candidatesFor, hasTie, type Ruling } from './candidates.ts';
import { chooseController, isPlausible } from './choice.ts';
import { readEventsOfWorkloads } from './deleted-workloads.ts';
import { buildInquiry, finalizerManagerOf, type Inquiry, sidecarDriverOf } from './inquiry.ts';
import { whyRuledOut } from './rule-out.ts';
import { Search } from './search.ts';
import { readTraceEvents, tracesOf } from './traces.ts';
import { whyUnlikely } from './unlikely.ts';
import { NOT_ALL_READ, type Verdict, type VerdictInput, verdictRules } from './verdict.ts';
import { evidenceForVerdict } from './verdict-evidence.ts';
import { type Watches, watchesOn } from './watches.ts';

export type Attribution = Verdict & {
  inquiry: Inquiry;
  /** The name of the rule that decided. */
  rule: string;
  known: VerdictInput;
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
  const similarityKey = (other: KubeObject): string =>
    `${other.namespace}|${finalizerManagerOf(other, finalizer)}|${sidecarDriverOf(view, other, finalizer) ?? other.body?.volume?.driver ?? ''}|${named.has(other.name) ? other.name : ''}`;
  const key = `${object.type}|${finalizer}`;
  return view.memo(`attribution|${key}|${similarityKey(object)}`, () => {
    const groups = view.memo(`carriers|${key}`, () =>
      groupBy(
        view.objects.select(
          object.type,
          undefined,
          (o) => !!o.deletionTimestamp && !!o.finalizers?.includes(finalizer),
        ),
        similarityKey,
      ),
    );
    const inquiry = buildInquiry(view, object, finalizer, groups.get(similarityKey(object)) ?? [object]);
    const quick = decide(gatherVerdictInput(view, inquiry, new Search(false)));
    // Read beyond the samples only if that could permit removing the finalizer.
    const { search, watches } = quick.known;
    const isSampled = quick.rule === NOT_ALL_READ && search.skipped.size > 0 && !watches.unread;
    return isSampled ? decide(gatherVerdictInput(view, inquiry, new Search(true))) : quick;
  });
}

/** Returns the verdict with no candidate marked unlikely and no write explained by a guess. A write needs both. */
export function withoutGuesses({ known }: Attribution): Attribution {
  return decide({
    ...known,
    guesses: false,
    unlikely: new Map(),
    choice: chooseController(known, known.remaining),
  });
}

const UNCOUNTED: Watches = { extra: 0, byName: 0, evidence: [], unread: 'The watches were not counted.' };

/** Gathers only what the verdict needs, because watch counts and workload events are expensive to read. */
function gatherVerdictInput(view: View, inquiry: Inquiry, search: Search): VerdictInput {
  const acts = activitySinceDeletion(view, inquiry);
  const candidates = candidatesFor(view, inquiry, acts, search);
  const traces = tracesOf(view, inquiry, candidates);
  const evaluate = (watches: Watches): VerdictInput => {
    const scene = { view, inquiry, acts, candidates, traces, watches };
    const existing = candidates.filter(({ health }) => health.state !== 'gone');
    const ruledOutCandidates = rulingsOn(existing, (each) => whyRuledOut(each, scene));
    const remaining = existing.filter((each) => !ruledOutCandidates.has(each));
    const unlikely = rulingsOn(remaining, (each) => whyUnlikely(each, scene));
    const contenders = remaining.filter((each) => !unlikely.has(each));
    const choice = chooseController(scene, contenders, [...unlikely.keys()]);
    return { ...scene, search, remaining, ruledOutCandidates, unlikely, choice, guesses: true };
  };

  const first = evaluate(UNCOUNTED);
  const controller = first.choice?.controller;
  if (controller && hasTie(controller, 'acts', 'denied') && controller.health.state === 'running')
    return first;
  const namespaces = [
    ...candidates
      .filter((each) => isPlausible(inquiry, each) && !each.otherNamespacesOnly)
      .map(({ principal }) => principal.account.namespace),
    ...traces.flatMap(({ namespace }) => namespace ?? []),
  ];
  for (const namespace of search.take('namespaces', [...new Set(namespaces)], SAMPLE_SIZE))
    search.need('events', readEventsOfWorkloads(view, namespace));
  if (controller?.health.state === 'running' && !controller.otherNamespacesOnly) return first;
  if ((!controller || controller.otherNamespacesOnly) && traces.length === 0) readTraceEvents(view, inquiry);
  return evaluate(watchesOn(view, inquiry));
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

function decide(known: VerdictInput): Attribution {
  for (const { name, decide } of verdictRules) {
    const verdict = decide(known);
    if (verdict)
      return { ...verdict, ...evidenceForVerdict(known, verdict), inquiry: known.inquiry, rule: name, known };
  }
  throw new Error('The last rule always decides.');
}
