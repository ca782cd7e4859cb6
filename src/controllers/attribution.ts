import type { Confidence, Evidence, ObjectName } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { rbacCoverage } from '../rbac/grants.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { absence } from './absence.ts';
import { type Candidate, candidatesFor } from './candidates.ts';
import { type Inquiry, inquiryInto, managerOf } from './inquiry.ts';
import { isDistinctive, readFinalizerName } from './likeness.ts';
import { describeRunner } from './runner.ts';
import { tracesOf } from './traces.ts';

interface Reasoned {
  inquiry: Inquiry;
  evidence: Evidence[];
  ruledOut: string[];
}

export type Attribution = Reasoned &
  (
    | /** A workload or pod answers for it, whatever its health. */
    { state: 'present'; controller: Candidate; confidence: Confidence }
    | { state: 'missing'; subject: ObjectName | undefined; home: string | undefined; confidence: Confidence }
    /** It is at work out of sight, or too little could be read to say. */
    | { state: 'unseen' }
  );

/** Names that suggest a workload only watches a type. */
const OBSERVER = /exporter|metrics|monitor|dashboard|viewer|console|audit|backup|webhook|-ui\b/;

/** Who answers for one finalizer. Like objects share one answer, so a sign of life on any counts for all. */
export function attribute(view: View, object: KubeObject, finalizer: string): Attribution {
  const likeness = (other: KubeObject): string =>
    `${other.namespace}|${managerOf(other, finalizer)}|${other.body?.volume?.driver ?? ''}`;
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
    return decide(view, inquiryInto(view, object, finalizer, groups.get(likeness(object)) ?? [object]));
  });
}

function decide(view: View, inquiry: Inquiry): Attribution {
  const candidates = candidatesFor(view, inquiry);
  const present = candidates.filter(({ health }) => health.state !== 'gone');
  const leftover = candidates.find(
    ({ health, rights, affinity }) =>
      health.state === 'gone' &&
      (rights.update === 'specific' || affinity > 0) &&
      fitsFinalizer(view, inquiry, affinity, rights.reconcile),
  );
  const capable = present.filter((candidate) => couldAnswer(view, inquiry, candidate));
  // An install of the same operator for other namespaces does not stand in for one that has left a trace here.
  const departed =
    capable[0]?.confined && (leftover || tracesOf(view, inquiry, undefined).some(({ ran }) => ran));
  const able = departed ? [] : capable;
  // One that is at work on these very objects outweighs a leftover that nothing ties to the finalizer.
  const rival = (leftover?.affinity === 0 ? able.find(({ active }) => active) : undefined) ?? able[0];
  const successor =
    leftover && rival && (isSuccessor(rival, leftover) || (rival.active && leftover.affinity === 0));

  if (rival && (!leftover || successor || rival.score >= leftover.score)) {
    const contested = able.some(
      (other) =>
        other.runner.user !== rival.runner.user &&
        !other.confined &&
        other.health.state !== rival.health.state &&
        rival.score - other.score < 2,
    );
    const sure = rival.affinity >= 3 || (rival.rights.update === 'specific' && !inquiry.name.foreign);
    const confidence = contested ? 'possible' : sure ? 'confirmed' : 'likely';
    return {
      state: 'present',
      controller: rival,
      confidence,
      inquiry,
      evidence: rival.evidence,
      ruledOut: [],
    };
  }

  const traces = tracesOf(view, inquiry, leftover?.runner);
  const traced = leftover !== undefined || traces.some(({ ran }) => ran);
  if (!traced && !inquiry.name.foreign) {
    // With no trace of another, a workload that watches the type and is named after it has lost its right.
    const watcher = present.find(
      ({ rights, alike, runner }) =>
        (rights.watch || rights.elsewhere) &&
        (alike || rights.elsewhere) &&
        !OBSERVER.test(runner.workload?.name ?? ''),
    );
    if (watcher) {
      const text = `${describeRunner(view, watcher.runner)} deals with ${inquiry.type.kind} objects, and no other controller has left a trace.`;
      return {
        state: 'present',
        controller: watcher,
        confidence: watcher.rights.elsewhere ? 'likely' : 'possible',
        inquiry,
        evidence: [{ text, source: 'RBAC' }],
        ruledOut: [],
      };
    }
  }
  return absence(view, inquiry, leftover, rival, present, traces);
}

/** On another project's finalizer, the type's own controller is innocent if it has a finalizer of its own. */
function fitsFinalizer(view: View, inquiry: Inquiry, affinity: number, reconciles: boolean): boolean {
  if (!inquiry.name.foreign || affinity > 0) return true;
  if (inquiry.manager && isDistinctive(inquiry.manager) && reconciles) return false;
  const hasOwn = view.memo(`own finalizer|${inquiry.typeKey}`, () => {
    const finalizers = new Set(
      view.objects.select(inquiry.typeKey).flatMap((object) => object.finalizers ?? []),
    );
    return [...finalizers].some(
      (name) => name.includes('.') && !readFinalizerName(name, inquiry.type).foreign,
    );
  });
  return !(hasOwn && reconciles);
}

function couldAnswer(view: View, inquiry: Inquiry, { rights, affinity, alike, active }: Candidate): boolean {
  if (rights.update === 'none')
    return (
      affinity >= 3 ||
      (rights.reconcile && !inquiry.name.foreign) ||
      (affinity > 0 && rbacCoverage(view, inquiry.namespace) === 'none')
    );
  if (affinity > 0) return true;
  if (rights.update === 'wildcard' || inquiry.builtIn) return active || (alike && !inquiry.name.foreign);
  return fitsFinalizer(view, inquiry, affinity, true) || (active && !rights.reconcile);
}

/** The same operator, installed again under another name, holds the same role. */
function isSuccessor(rival: Candidate, leftover: Candidate): boolean {
  const shared = rival.rights.through.some(({ role }) =>
    leftover.rights.through.some((grant) => grant.role === role),
  );
  return shared && rival.rights.update === 'specific' && (leftover.affinity < 4 || rival.affinity >= 4);
}
