import type { Request } from '../snapshot/admission.ts';
import { policiesFor, webhooksFor } from '../snapshot/admission.ts';
import { similarityKeyOf } from '../snapshot/finalizers.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { DryRun } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** A write that a deletion needs: removing a finalizer, removing an owner reference, or else deleting the object. */
export interface Attempt {
  object: KubeObject;
  finalizer?: string;
  ownerUid?: string;
  /** The user that would make the request. An admission policy may depend on the user. */
  as?: string;
}

export function requestOf({ object, finalizer, ownerUid }: Attempt): Request {
  const inSpec =
    finalizer !== undefined && object.type === Types.namespace && !object.finalizers?.includes(finalizer);
  return {
    object,
    operation: (finalizer ?? ownerUid) === undefined ? 'DELETE' : 'UPDATE',
    subresource: inSpec ? 'finalize' : undefined,
  };
}

/** Returns true if a dry run is safe. An aggregated API server may ignore dryRun and really make the change. */
export function honoursDryRun(view: View, typeName: string): boolean {
  return view.memo(`honours dry run|${typeName}`, () => {
    const type = view.type(typeName);
    if (!type) return false;
    if (type.group === '' || view.objects.get({ type: Types.crd, name: typeName })) return true;
    const service = view.fetch({ type: Types.apiService, name: `${type.version}.${type.group}` })?.body
      ?.apiService;
    return service ? !service.service : isBuiltInGroup(type.group);
  });
}

/** Returns the dry-run result for this object, or the result shared by all similar objects that were tried. */
export function dryRunOf(view: View, attempt: Attempt): DryRun | undefined {
  const { object, finalizer, ownerUid, as } = attempt;
  if (
    requestOf(attempt).subresource ||
    view.snapshot.source.type === 'dump' ||
    !honoursDryRun(view, object.type)
  )
    return undefined;
  const groupOf = (other: KubeObject): string => {
    const request = requestOf({ object: other, finalizer, ownerUid });
    const gates = [
      ...webhooksFor(view, request).map(({ webhook }) => webhook.name),
      ...policiesFor(view, request).map(({ binding }) => binding.name),
    ];
    return `dry run|${similarityKeyOf(other)}|${finalizer}|${!ownerUid}|${gates.join()}`;
  };
  const group = groupOf(object);
  const own = view.ask(
    { ask: 'dryRun', ...refOf(object), finalizer, ownerUid, as },
    view.isSample(group, object),
  );
  if (own) return own;
  return view.memo(group, () => {
    const inSameState = (other: KubeObject): boolean =>
      !other.deletionTimestamp === !object.deletionTimestamp;
    const answers = view.objects.select(object.type, undefined, inSameState).flatMap((other) => {
      const answer = view.ask(
        { ask: 'dryRun', ...refOf(other), finalizer, ownerUid: ownerUid && other.owners?.[0]?.uid },
        false,
      );
      return answer && groupOf(other) === group
        ? { answer, gist: `${answer.outcome}|${answer.message?.replaceAll(other.name, '')}` }
        : [];
    });
    return answers.every(({ gist }) => gist === answers[0]?.gist) ? answers[0]?.answer : undefined;
  });
}
