export interface RawOwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface RawManagedFields {
  manager?: string;
  operation?: string;
  time?: string;
  subresource?: string;
  fieldsV1?: unknown;
}

export interface RawMetadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  ownerReferences?: RawOwnerReference[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  managedFields?: RawManagedFields[];
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  /** Empty on the last page. */
  continue: string;
}

/** A copy of the whole object, so on a Secret it holds the secret values. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
