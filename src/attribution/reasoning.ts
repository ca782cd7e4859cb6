import { preferring } from '../model/preferring.ts';
import type { Reasoning } from '../model/report.ts';
import { Types } from '../snapshot/types.ts';
import type { Attribution } from './attribution.ts';
import type { Candidate, Ruling } from './candidates.ts';
import { candidateOrder } from './choice.ts';
import { factsOn } from './facts.ts';
import { type VerdictInput, verdictRules } from './verdict.ts';

/** A cluster can have hundreds of workloads that may update a ConfigMap. */
const MAX_CANDIDATES = 50;

const reasonings = new WeakMap<Attribution, Reasoning>();

/** Returns the `--why` data: the rule that decided, and each candidate with its evidence. */
export function reasoningOf(attribution: Attribution): Reasoning {
  const reasoning = reasonings.get(attribution) ?? reason(attribution);
  reasonings.set(attribution, reasoning);
  return reasoning;
}

function reason(attribution: Attribution): Reasoning {
  const { rule, known, inquiry } = attribution;
  const { view, traces, candidates, ruledOutCandidates, watches } = known;
  const chosen = attribution.state === 'present' ? attribution.controller : undefined;
  const isWorthListing = ({ health, permissions, ties }: Candidate): boolean =>
    health.state !== 'gone' || ties.size > 0 || (permissions.update === 'specific' && !inquiry.builtIn);
  const first = preferring<Candidate>(
    (each) => each === chosen,
    (each) => !ruledOutCandidates.has(each),
  );
  const listed = candidates.filter(isWorthListing).sort(candidateOrder(inquiry)).sort(first);
  const all = [
    ...traces.map(
      ({
        kind = 'Deployment',
        namespace,
        name,
        leases: [lease],
        tie,
        evidence,
      }): Reasoning['candidates'][number] => ({
        ...(name || !lease ? { kind, namespace, name: name ?? '' } : view.nameOf(lease)),
        state: 'gone',
        standing: 'departed',
        evidence: [
          { class: 'identity', fact: 'tied', ...tie },
          ...evidence.map((each) => ({ class: 'departure' as const, fact: 'trace', ...each })),
        ],
      }),
    ),
    ...listed
      .slice(0, MAX_CANDIDATES)
      .map((candidate) =>
        describe(known, candidate, candidate === chosen ? known.choice?.chosen : undefined),
      ),
  ];
  return {
    finalizer: inquiry.finalizer,
    rule,
    when: verdictRules.find(({ name }) => name === rule)?.when ?? '',
    watches: watches.evidence[0]?.text,
    candidates: all,
    omitted: listed.length > MAX_CANDIDATES ? listed.length - MAX_CANDIDATES : undefined,
  };
}

function describe(
  known: VerdictInput,
  candidate: Candidate,
  chosen: Ruling | undefined,
): Reasoning['candidates'][number] {
  const { principal, health } = candidate;
  const cleared = known.ruledOutCandidates.get(candidate);
  const ruling = chosen ?? cleared ?? known.unlikely.get(candidate);
  const because = ruling && `It ${ruling.reason}.`;
  return {
    ...known.view.nameOf(principal.workload ?? { type: Types.serviceAccount, ...principal.account }),
    state: health.state,
    standing: chosen ? 'controller' : cleared ? 'cleared' : health.state === 'gone' ? 'idle' : 'not-cleared',
    rule: ruling?.rule,
    because,
    clearedBecause: cleared && because,
    evidence: factsOn(known, candidate),
  };
}
