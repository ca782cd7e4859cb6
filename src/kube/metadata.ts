import type { V1ManagedFieldsEntry, V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';

/** A model as it is sent: client-node's own decoder would make a Date of each time, at a cost. */
type Sent<Model> = { [Key in keyof Model]: Model[Key] extends Date | undefined ? string : Model[Key] };

export type RawOwnerReference = V1OwnerReference;
export type RawManagedFields = Sent<V1ManagedFieldsEntry>;

export interface RawMetadata extends Sent<Omit<V1ObjectMeta, 'managedFields'>> {
  name: string;
  uid: string;
  managedFields?: RawManagedFields[];
  /** Where the details are left out: the labels and annotations that say what manages it. */
  marks?: Record<string, string>;
  /** Where the details are left out: who wrote to it, and when. */
  writes?: Pick<RawManagedFields, 'manager' | 'time'>[];
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  /** Empty on the last page. */
  continue: string;
}

/** A copy of the whole object, so on a Secret it holds the secret values. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
