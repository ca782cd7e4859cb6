import { describeRef, ref } from '../cluster/api/ref.ts';

export function entryFor(report, wanted) {
  const { apiVersion, kind, namespace, name } = ref(wanted);
  const group = (version) => version.split('/').slice(0, -1).join();
  return report.objects.find(
    (object) =>
      object.kind === kind &&
      object.namespace === namespace &&
      object.name === name &&
      group(object.apiVersion) === group(apiVersion),
  );
}

export function causesOf(report, object) {
  return report.causes.filter(({ id }) => entryFor(report, object)?.causes.includes(id));
}

/** Lists the differences between a report and the scenario's expectations. Empty if the report is right. */
export function mistakes(report, { expected, twins }) {
  const found = [];
  const objects = new Map(
    expected.flatMap((cause) => cause.objects).map((object) => [describeRef(object), object]),
  );
  for (const [name, object] of objects) {
    const wanted = expected.filter((cause) => cause.objects.some((each) => describeRef(each) === name));
    const causes = causesOf(report, object);
    const codes = (list) => [...new Set(list.map(({ code }) => code))].sort().join(' + ') || 'no cause';
    if (codes(causes) !== codes(wanted)) {
      found.push(
        `${name}: ${codes(causes)} instead of ${codes(wanted)} (${causes.map(({ summary }) => summary)})`,
      );
      continue;
    }
    if (entryFor(report, object).state !== 'stuck') found.push(`${name} is not stuck`);
    for (const { code, confidence, mentions = [], omits = [] } of wanted) {
      const alike = causes.filter((cause) => cause.code === code);
      if (confidence && !alike.some((cause) => [confidence].flat().includes(cause.confidence)))
        found.push(`${name}: ${code} is ${alike[0].confidence}, not ${confidence}`);
      const text = JSON.stringify(
        alike.map(({ summary, subject, evidence, remedies, finalizers }) => [
          finalizers,
          summary,
          subject,
          evidence,
          remedies.map(({ loses }) => loses),
        ]),
      );
      for (const word of omits)
        if (JSON.stringify(alike).includes(word)) found.push(`${name}: ${code} mentions ${word}`);
      for (const word of mentions)
        if (!text.includes(word)) found.push(`${name}: ${code} does not mention ${word}`);
    }
  }
  for (const twin of twins) {
    const wrongCauses = causesOf(report, twin).filter(({ code }) => code !== 'unknown');
    for (const { code, summary, evidence } of wrongCauses)
      found.push(`the healthy ${describeRef(twin)} has the cause ${code} (${summary} ${evidence[0]?.text})`);
  }
  return found;
}
