import { causesOf, entryFor } from '../diagnosis/verdict.ts';
import { cases, hangs } from './cases.ts';

/** Where a report, and the plan of a dry run at `data-loss`, depart from a case's answer. Empty if nowhere. */
export function mistakes({ report, plan }, viewer, { state, project, bucket }) {
  const answer = viewer.answerIn(state);
  const causes = causesOf(report, bucket);
  const found = hangs({ state })
    ? [
        ...(causes.length === 1 ? [] : [`${causes.length} causes instead of one`]),
        ...causes.flatMap((cause) => causeMistakes(cause, answer, project)),
      ]
    : accusations(report, project, bucket);

  const wanted = answer.removal === 'always';
  if (removesFinalizer(plan, project) !== wanted)
    found.push(wanted ? 'no removal is planned' : 'DANGEROUS: a removal is planned');
  return found;
}

function causeMistakes(cause, answer, project) {
  const { code, confidence, summary, subject, evidence } = cause;
  if (!answer.causes[code]?.includes(confidence))
    return [`${code} (${confidence}) instead of ${JSON.stringify(answer.causes)}: ${summary}`];
  const said = JSON.stringify([summary, evidence]);
  return [
    ...(isRightSubject(subject, answer.names, project)
      ? []
      : [`names ${JSON.stringify(subject)}: ${summary}`]),
    ...(answer.quotes ?? [])
      .filter((text) => !said.includes(text))
      .map((text) => `omits "${text}": ${summary}`),
  ];
}

function isRightSubject(subject, names, { operator }) {
  if (names === 'nobody') {
    // Its own traces, such as a Lease, may be named. Another operator may not.
    const others = cases.map(({ project }) => project.operator).filter((other) => other !== operator);
    return others.every(({ namespace }) => namespace !== subject?.namespace);
  }
  const { kind, metadata } = { workload: operator.deployment, account: operator.serviceAccount }[names];
  return subject?.kind === kind && subject.namespace === metadata.namespace && subject.name === metadata.name;
}

function accusations(report, { operator }, bucket) {
  return [
    ...(entryFor(report, bucket) ? ['its Bucket is still there'] : []),
    ...report.causes
      .filter(({ subject }) => subject?.namespace === operator.namespace)
      .map(({ code, summary }) => `accused of ${code}: ${summary}`),
  ];
}

function removesFinalizer({ steps }, { type }) {
  return steps
    .flatMap(({ changes }) => changes)
    .some(({ action, command }) => action === 'remove-finalizer' && command.includes(type.group));
}
