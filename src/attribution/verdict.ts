import type { Confidence, Evidence } from '../model/report.ts';
import { rbacCoverage } from '../rbac/grants.ts';
import { listOf } from '../text/phrases.ts';
import { type Candidate, has, type Ruling } from './candidates.ts';
import { type Choice, isPlausible } from './choice.ts';
import { notRead, notRuledOut } from './doubts.ts';
import { presentSign, signOfLife, type Weighed } from './life.ts';
import { outsiderOf } from './permissions.ts';
import { describePrincipal, workloadCoverage } from './principals.ts';
import type { Search } from './search.ts';

/** All that the rules below decide on. */
export interface Case extends Weighed {
  /** Why each of the others is not the controller. */
  cleared: Map<Candidate, Ruling>;
  choice: Choice | undefined;
  search: Search;
}

export type Verdict =
  /** A workload or pod answers for it, whatever its health. */
  | ({ state: 'present' } & Choice)
  | { state: 'missing'; confidence: Confidence; because: Evidence[] }
  /** It is at work out of sight, or too little is known to say who it is. */
  | { state: 'unseen'; because: Evidence[] };

interface VerdictRule {
  name: string;
  /** For `--why`, and the table in docs/diagnosing.md. */
  when: string;
  decide: (known: Case) => Verdict | undefined | false;
}

const unseen = (text: string, source: string): Verdict => ({ state: 'unseen', because: [{ text, source }] });
const missing = (confidence: Confidence, ...doubts: string[]): Verdict => ({
  state: 'missing',
  confidence,
  because: doubts.map((text) => ({ text, source: 'doubt' })),
});

/** What would show that the controller is gone. Each counts only once nothing is left in doubt. */
const proofs: { name: string; when: string; confidence: Confidence; holds: (known: Case) => boolean }[] = [
  {
    name: 'unwatched',
    when: 'Every API server shows that nothing but the garbage collector watches the type.',
    confidence: 'confirmed',
    holds: ({ watches }) => watches.only === 'collector' && watches.byName === 0,
  },
  {
    name: 'only-general-watchers',
    when: 'Every watch on the type is that of the garbage collector, or of a running general tool that was identified.',
    confidence: 'likely',
    holds: ({ watches }) => watches.only === 'general' && watches.byName === 0,
  },
  {
    name: 'departed',
    when: 'A trace of departure is tied to the finalizer by identity, and no watch on a custom type is unexplained.',
    confidence: 'likely',
    holds: ({ traces, watches }) => traces.length > 0 && !watches.unexplained,
  },
];

export const NOT_ALL_READ = 'not-all-read';

/** The first that matches decides. */
export const verdictRules: VerdictRule[] = [
  {
    name: 'acts-as-another',
    when: 'The workload that the evidence names has no RBAC for the object and is denied nothing, while a ServiceAccount with no pod has it.',
    decide: ({ view, choice, candidates, traces }) => {
      if (
        choice?.controller.permissions.update !== 'none' ||
        has(choice.controller, 'denied') ||
        traces.length > 0
      )
        return false;
      const idle = candidates.find(
        ({ health, permissions }) =>
          health.state === 'gone' && permissions.reconcile && permissions.update !== 'none',
      );
      const text =
        idle &&
        `${describePrincipal(view, choice.controller.principal)} may act as ${describePrincipal(view, idle.principal)}, which has no pod of its own.`;
      return !!text && unseen(text, 'RBAC');
    },
  },
  {
    name: 'workload-found',
    when: 'The evidence names one workload that exists. If that is down, nothing else is at work in its place.',
    decide: (known) => {
      const { choice } = known;
      return (
        choice &&
        (choice.controller.health.state === 'running' || !presentSign(known)) && {
          state: 'present',
          ...choice,
        }
      );
    },
  },
  {
    name: 'sign-of-life',
    when: 'A watch, a renewing Lease, or a write or event since the deletion has no workload or departed pod to account for it.',
    decide: (known) => {
      const sign = signOfLife(known);
      return (
        sign &&
        unseen(`No pod was found for it, yet a controller seems to be at work. ${sign.text}`, sign.source)
      );
    },
  },
  {
    name: 'not-readable',
    when: 'Workloads, or roles and bindings, could not be read.',
    decide: ({ view, inquiry, traces, candidates }) => {
      const idle = candidates.find(
        ({ health, permissions }) => health.state === 'gone' && permissions.update === 'specific',
      );
      const noRoles = rbacCoverage(view, inquiry.namespace) === 'none' && traces.length === 0 && !idle;
      const what =
        workloadCoverage(view, (traces[0]?.account ?? idle)?.principal.account) === 'none'
          ? 'workloads'
          : noRoles && 'roles and bindings';
      return (
        what && unseen(`Its controller cannot be identified, as ${what} could not all be read.`, 'coverage')
      );
    },
  },
  {
    name: 'several-could-be',
    when: 'A workload exists that something ties to the finalizer and nothing clears, but the evidence does not single it out.',
    decide: ({ view, inquiry, standing, passedOver }) => {
      // Where a sibling has outlived the controller, a stranger's default name is only a doubt.
      const isTied = ({ ties }: Candidate): boolean =>
        ties.size > 0 && !inquiry.builtIn && passedOver.size === 0;
      const names = standing
        .filter((each) => !passedOver.has(each))
        .filter((each) => isPlausible(inquiry, each) || isTied(each))
        .map(
          ({ principal, health }) =>
            `${describePrincipal(view, principal)}${health.state === 'down' ? `, which ${health.phrase},` : ''}`,
        );
      return (
        names.length > 0 &&
        unseen(`${listOf(names)} could ${names.length > 1 ? 'each ' : ''}be its controller.`, 'RBAC')
      );
    },
  },
  {
    name: 'may-run-elsewhere',
    when: 'The catalog, or the RBAC of a User or Group, says that it may run outside the cluster, and no trace shows that it ran inside.',
    decide: ({ view, inquiry, traces }) => {
      // A Lease alone is left by a controller that runs elsewhere too.
      if (traces.some(({ account, kind }) => account || kind)) return false;
      const outsider = outsiderOf(view, inquiry);
      if (outsider)
        return missing(
          'possible',
          `${outsider} has RBAC to update these objects, and may run outside the cluster.`,
        );
      const runs = inquiry.entry?.controller.runs ?? 'unknown';
      return (
        runs !== 'in-cluster' &&
        runs !== 'unknown' &&
        missing('possible', 'That controller may run outside the cluster.')
      );
    },
  },
  {
    name: 'not-ruled-out',
    when: 'A workload, pod, Job or polling ServiceAccount that may update the object is not cleared, or a workload was passed over.',
    decide: (known) => {
      const doubts = notRuledOut(known);
      return doubts.length > 0 && missing('possible', ...doubts);
    },
  },
  {
    name: 'maybe-last-write',
    when: 'Only a webhook that was left behind suggests that a write since the deletion was the last.',
    decide: (known) => {
      const sign = signOfLife({ ...known, guesses: false });
      return sign && missing('possible', `${sign.text} Nothing shows that the writer has stopped since.`);
    },
  },
  {
    name: NOT_ALL_READ,
    when: 'One of the next three rules holds, but some evidence was refused, failed or was skipped.',
    decide: (known) => {
      const doubts = proofs.some(({ holds }) => holds(known)) ? notRead(known) : [];
      return doubts.length > 0 && missing('possible', ...doubts);
    },
  },
  ...proofs.map(({ name, when, confidence, holds }) => ({
    name,
    when,
    decide: (known: Case) => holds(known) && missing(confidence),
  })),
  {
    name: 'watched-by-name',
    when: 'Something watches a single object of the type.',
    decide: ({ watches }) =>
      watches.byName > 0 &&
      missing(
        'possible',
        'A single object of the type is being watched. If that is a waiting kubectl delete, stop it and look again.',
      ),
  },
  {
    name: 'no-proof',
    when: 'No controller was found, and that proves nothing.',
    decide: ({ watches }) =>
      missing(
        'possible',
        watches.unread ??
          watches.unexplained ??
          'Nothing shows that its controller has left, and it may run out of sight.',
      ),
  },
];
