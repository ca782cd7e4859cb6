// Finds the object or kind that an error reports as not found.

import { namespaceIn, unservedKindIn } from '../../messages/kubernetes.ts';
import { mentionsIn, resolve } from '../../messages/mentions.ts';
import { matchesTopic } from '../../messages/topics.ts';
import type { Confidence, ObjectName } from '../../model/report.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { Types } from '../../snapshot/types.ts';
import type { PendingFinalizer } from '../subjects.ts';

interface Missing {
  subject: ObjectName;
  label: string;
  confidence: Confidence;
}

export function absentObject(
  { view, object, controller, sampled }: PendingFinalizer,
  text: string,
): Missing | undefined {
  const referred = (object.body?.references ?? [])
    .filter(({ name }) => text.includes(name))
    .map(({ namespace }) => namespace);
  const stated = namespaceIn(text);
  const namespaces = [stated, ...referred, object.namespace, controller?.principal.account.namespace].filter(
    Boolean,
  );
  const mentions = mentionsIn(view, text, namespaces.length > 0 ? namespaces : [undefined]).filter(
    ({ after }) => matchesTopic('notFound', after),
  );
  // Errors nest from the outside in, so the last name is the one that was not found.
  const mention = mentions.at(-1);
  if (
    !mention ||
    mentions.some((each) => each.refs[0]?.name === mention.refs[0]?.name && resolve(view, each))
  )
    return undefined;
  const { refs } =
    mentions.find((each) => each.qualified && each.refs[0]?.name === mention.refs[0]?.name) ?? mention;
  // Databases also have roles, and vaults have secrets. Require Kubernetes' own wording, or a reference.
  const isKubernetesObject =
    mentions.some(({ quoted, after }) => quoted && after.startsWith('" not found')) ||
    referred.length > 0 ||
    (mention.qualified && namespaces.includes(mention.refs[0]?.namespace));
  if (!isKubernetesObject) return undefined;
  const isAbsent = (ref: ObjectRef): boolean =>
    sampled ? view.isAbsent(ref) : view.coverage(ref.type, ref.namespace) === 'whole';
  const [ref] = refs;
  if (ref?.type === Types.namespace && ref.name === object.namespace) return undefined;
  return (
    ref && {
      subject: view.nameOf(ref),
      label: view.label(ref),
      confidence: refs.every(isAbsent) ? 'confirmed' : 'possible',
    }
  );
}

export function absentKind({ view }: PendingFinalizer, text: string): Missing | undefined {
  const { kind, group } = unservedKindIn(text) ?? {};
  if (!kind || view.typesNamed(kind, group).length > 0) return undefined;
  const known = view.coverage(`${kind.toLowerCase()}.${group}`) === 'whole';
  return {
    subject: { kind: 'CustomResourceDefinition', name: `${kind}.${group}` },
    label: `the CRD of ${kind} (${group})`,
    confidence: known ? 'confirmed' : 'possible',
  };
}
