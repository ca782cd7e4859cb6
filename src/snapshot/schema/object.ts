import { z } from 'zod';
import { body, labelMap } from './body.ts';

const owner = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  blockOwnerDeletion: z.boolean().optional(),
});

/** A managedFields entry. The client chooses the name, so it is a hint and not an identity. */
const manager = z.object({
  name: z.string(),
  time: z.string().optional(),
  finalizers: z.array(z.string()).optional(),
  /** True if the field manager wrote the spec, so it probably created the object. */
  author: z.boolean().optional(),
});

export const kubeObject = z.object({
  /** The resource and its group, as in `widgets.example.com` or `pods`. */
  type: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  uid: z.string(),
  createdAt: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  gracePeriodSeconds: z.number().optional(),
  finalizers: z.array(z.string()).optional(),
  owners: z.array(owner).optional(),
  labels: labelMap.optional(),
  annotations: labelMap.optional(),
  /** The labels and annotations that name the managing tool. Set on live objects whose other ones were skipped. */
  marks: labelMap.optional(),
  managers: z.array(manager).optional(),
  /** Undefined if only the metadata was read. */
  body: body.optional(),
});

export type KubeObject = z.infer<typeof kubeObject>;
export type Owner = z.infer<typeof owner>;
export type Manager = z.infer<typeof manager>;
