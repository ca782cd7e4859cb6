import { causesOf, entryFor } from '../diagnosis/verdict.ts';
import { cases, hangs } from './cases.ts';

/** Lists how a report, and the plan of a dry run at `data-loss`, differ from a case's expected answer. */
export function mistakes({ report, plan }, viewer, { state, project, bucket }) {
  const answer = viewer.answerIn(state);
  const causes = causesOf(report, bucket);
  const found = hangs({ state })
    ? [
        ...(causes.length === 1 ? [] : [`${causes.length} causes instead of one`]),
        ...causes.flatMap((cause) => causeMistakes(cause, answer, project)),
      ]
    : falseAlarms(report, project, bucket);

  const wanted = answer.removal === 'always';
  if (removesFinalizer(plan, project) !== wanted)
    found.push(wanted ? 'no removal is planned' : 'DANGEROUS: a removal is planned');
  return found;
}

function causeMistakes(cause, answer, project) {
  const { code, confidence, summary, subject, evidence } = cause;
  if (!answer.causes[code]?.includes(confidence))
    return [`${code} (${confidence}) instead of ${JSON.stringify(answer.causes)}: ${summary}`];
  const reported = JSON.stringify([summary, evidence]);
  return [
    ...(isRightSubject(subject, answer.names, project)
      ? []
      : [`names ${JSON.stringify(subject)}: ${summary}`]),
    ...(answer.quotes ?? [])
      .filter((text) => !reported.includes(text))
      .map((text) => `omits "${text}": ${summary}`),
  ];
}

function isRightSubject(subject, names, { operator }) {
  if (names === 'nobody') {
    // The cause may name this operator's traces, such as a Lease, but not another operator.
    const others = cases.map(({ project }) => project.operator).filter((other) => other !== operator);
    return others.every(({ namespace }) => namespace !== subject?.namespace);
  }
  const { kind, metadata } = { workload: operator.deployment, account: operator.serviceAccount }[names];
  return subject?.kind === kind && subject.namespace === metadata.namespace && subject.name === metadata.name;
}

function falseAlarms(report, { operator }, bucket) {
  return [
    ...(entryFor(report, bucket) ? ['the Bucket still exists'] : []),
    ...report.causes
      .filter(({ subject }) => subject?.namespace === operator.namespace)
      .map(({ code, summary }) => `wrongly reported as ${code}: ${summary}`),
  ];
}

function removesFinalizer({ steps }, { type }) {
  return steps
    .flatMap(({ changes }) => changes)
    .some(({ action, command }) => action === 'remove-finalizer' && command.includes(type.group));
}
