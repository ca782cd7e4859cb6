import type { Confidence, Evidence } from '../model/report.ts';
import { rbacCoverage } from '../rbac/grants.ts';
import { listOf } from '../text/phrases.ts';
import { type Candidate, hasTie, type Ruling } from './candidates.ts';
import { type Choice, isPlausible } from './choice.ts';
import { doubtsFromCandidates, doubtsFromGaps } from './doubts.ts';
import { externalSubjectOf } from './permissions.ts';
import { describePrincipal, workloadCoverage } from './principals.ts';
import type { Search } from './search.ts';
import { currentSignOfLife, type RankedCandidates, signOfLife } from './signs-of-life.ts';

/** The input to the verdict rules. */
export interface VerdictInput extends RankedCandidates {
  /** The workloads that are ruled out, each with the reason. */
  ruledOutCandidates: Map<Candidate, Ruling>;
  choice: Choice | undefined;
  search: Search;
}

export type Verdict =
  /** A workload or pod handles the finalizer. It may be unhealthy. */
  | ({ state: 'present' } & Choice)
  | { state: 'missing'; confidence: Confidence; because: Evidence[] }
  /** The controller runs somewhere that stuckctl cannot see, or there is too little evidence to identify it. */
  | { state: 'unseen'; because: Evidence[] };

interface VerdictRule {
  name: string;
  /** The rule's condition, as `--why` prints it. Must be clear without the other rules. */
  when: string;
  decide: (known: VerdictInput) => Verdict | undefined | false;
}

const unseen = (text: string, source: string): Verdict => ({ state: 'unseen', because: [{ text, source }] });
const missing = (confidence: Confidence, ...doubts: string[]): Verdict => ({
  state: 'missing',
  confidence,
  because: doubts.map((text) => ({ text, source: 'doubt' })),
});

/** Evidence that the controller no longer exists. Each applies only when no doubt remains. */
const proofs: {
  name: string;
  when: string;
  confidence: Confidence;
  applies: (known: VerdictInput) => boolean;
}[] = [
  {
    name: 'unwatched',
    when: "Every API server's metrics show that only the garbage collector watches the type.",
    confidence: 'confirmed',
    applies: ({ watches }) => watches.only === 'collector' && watches.byName === 0,
  },
  {
    name: 'only-general-watchers',
    when: 'Only the garbage collector and known tools that watch every type are watching this type.',
    confidence: 'likely',
    applies: ({ watches }) => watches.only === 'general' && watches.byName === 0,
  },
  {
    name: 'departed',
    when: "A deleted workload was identified as the finalizer's controller, and no watch on the type is known to be unexplained.",
    confidence: 'likely',
    applies: ({ traces, watches }) => traces.length > 0 && !watches.unexplained,
  },
];

export const NOT_ALL_READ = 'not-all-read';

/** The first rule that matches decides. */
export const verdictRules: VerdictRule[] = [
  {
    name: 'acts-as-another',
    when: 'The likely controller has no RBAC for the object but logs no denials, and a ServiceAccount with no pod has that RBAC.',
    decide: ({ view, choice, candidates, traces }) => {
      if (
        choice?.controller.permissions.update !== 'none' ||
        hasTie(choice.controller, 'denied') ||
        traces.length > 0
      )
        return false;
      const idle = candidates.find(
        ({ health, permissions }) =>
          health.state === 'gone' && permissions.reconcile && permissions.update !== 'none',
      );
      const text =
        idle &&
        `${describePrincipal(view, choice.controller.principal)} may be acting as ${describePrincipal(view, idle.principal)}, which has no pod.`;
      return !!text && unseen(text, 'RBAC');
    },
  },
  {
    name: 'workload-found',
    when: 'The evidence points to one existing workload. It is running, or no other controller seems to run in its place.',
    decide: (known) => {
      const { choice } = known;
      return (
        choice &&
        (choice.controller.health.state === 'running' || !currentSignOfLife(known)) && {
          state: 'present',
          ...choice,
        }
      );
    },
  },
  {
    name: 'sign-of-life',
    when: 'A watch, a Lease renewal, or a write or event since the deletion comes from no known workload or deleted pod.',
    decide: (known) => {
      const sign = signOfLife(known);
      return (
        sign &&
        unseen(`No controller pod was found, but a controller seems to be running. ${sign.text}`, sign.source)
      );
    },
  },
  {
    name: 'not-readable',
    when: 'The workloads, or the roles and bindings, needed to find the controller could not be read.',
    decide: ({ view, inquiry, traces, candidates }) => {
      const idle = candidates.find(
        ({ health, permissions }) => health.state === 'gone' && permissions.update === 'specific',
      );
      const noRoles = rbacCoverage(view, inquiry.namespace) === 'none' && traces.length === 0 && !idle;
      const what =
        workloadCoverage(view, (traces[0]?.account ?? idle)?.principal.account) === 'none'
          ? 'workloads'
          : noRoles && 'roles and bindings';
      return what && unseen(`Cannot identify the controller: some ${what} could not be read.`, 'coverage');
    },
  },
  {
    name: 'several-could-be',
    when: 'At least one existing workload could be the controller, but the evidence is too weak to choose.',
    decide: ({ view, inquiry, remaining, unlikely }) => {
      // If a sibling outlived the controller, another workload's generic field manager name is only a doubt.
      const isTied = ({ ties }: Candidate): boolean =>
        ties.size > 0 && !inquiry.builtIn && unlikely.size === 0;
      const names = remaining
        .filter((each) => !unlikely.has(each))
        .filter((each) => isPlausible(inquiry, each) || isTied(each))
        .map(
          ({ principal, health }) =>
            `${describePrincipal(view, principal)}${health.state === 'down' ? `, which ${health.phrase},` : ''}`,
        );
      return (
        names.length > 0 &&
        unseen(`${listOf(names)} could ${names.length > 1 ? 'each ' : ''}be the controller.`, 'RBAC')
      );
    },
  },
  {
    name: 'may-run-elsewhere',
    when: "The catalog, or a User's or Group's RBAC, suggests a controller outside the cluster, and nothing shows that it ran inside.",
    decide: ({ view, inquiry, traces }) => {
      // A Lease alone is not enough: a controller outside the cluster leaves one too.
      if (traces.some(({ account, kind }) => account || kind)) return false;
      const outsider = externalSubjectOf(view, inquiry);
      if (outsider)
        return missing(
          'possible',
          `${outsider} has RBAC to update these objects, and may run outside the cluster.`,
        );
      const runs = inquiry.entry?.controller.runs ?? 'unknown';
      return (
        runs !== 'in-cluster' &&
        runs !== 'unknown' &&
        missing('possible', 'The controller may run outside the cluster.')
      );
    },
  },
  {
    name: 'not-ruled-out',
    when: 'No controller was found, but a workload, pod, Job or ServiceAccount that could be the controller is not ruled out.',
    decide: (known) => {
      const doubts = doubtsFromCandidates(known);
      return doubts.length > 0 && missing('possible', ...doubts);
    },
  },
  {
    name: 'maybe-last-write',
    when: 'Something wrote to the object after its deletion, and only a leftover webhook suggests that the writer was uninstalled.',
    decide: (known) => {
      const sign = signOfLife({ ...known, guesses: false });
      return sign && missing('possible', `${sign.text} The writer may still be running.`);
    },
  },
  {
    name: NOT_ALL_READ,
    when: 'The controller seems to be missing, but some reads that could show it were forbidden, failed or were skipped.',
    decide: (known) => {
      const doubts = proofs.some(({ applies }) => applies(known)) ? doubtsFromGaps(known) : [];
      return doubts.length > 0 && missing('possible', ...doubts);
    },
  },
  ...proofs.map(({ name, when, confidence, applies }) => ({
    name,
    when,
    decide: (known: VerdictInput) => applies(known) && missing(confidence),
  })),
  {
    name: 'watched-by-name',
    when: 'No controller was found, but a client is watching a single object of the type by name.',
    decide: ({ watches }) =>
      watches.byName > 0 &&
      missing(
        'possible',
        'A client is watching one object of this type. If it is a waiting kubectl delete, stop it and run stuckctl again.',
      ),
  },
  {
    name: 'no-proof',
    when: 'No controller was found, but nothing proves that it no longer runs.',
    decide: ({ watches }) =>
      missing(
        'possible',
        watches.unread ??
          watches.unexplained ??
          'Nothing shows that the controller was removed. It may run where stuckctl cannot see it.',
      ),
  },
];
