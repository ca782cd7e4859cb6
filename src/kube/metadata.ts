import type { V1ManagedFieldsEntry, V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';

/** A model as it is serialized, with times as strings. client-node's decoder would convert each to a Date, slowly. */
type Sent<Model> = { [Key in keyof Model]: Model[Key] extends Date | undefined ? string : Model[Key] };

export type RawOwnerReference = V1OwnerReference;
export type RawManagedFields = Sent<V1ManagedFieldsEntry>;

export interface RawMetadata extends Sent<Omit<V1ObjectMeta, 'managedFields'>> {
  name: string;
  uid: string;
  managedFields?: RawManagedFields[];
  /** The labels and annotations that name the object's managing tool. Set only when details are skipped. */
  marks?: Record<string, string>;
  /** The field managers that wrote to the object, and when. Set only when details are skipped. */
  writes?: Pick<RawManagedFields, 'manager' | 'time'>[];
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  /** Empty on the last page. */
  continue: string;
}

/** This annotation is a copy of the whole object, so on a Secret it contains the secret values. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
