import { z } from 'zod';
import { body, labelMap } from './body.ts';

const owner = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  blockOwnerDeletion: z.boolean().optional(),
});

/** A managedFields entry. The name is self-declared, so it is a hint and no identity. */
const manager = z.object({
  name: z.string(),
  time: z.string().optional(),
  finalizers: z.array(z.string()).optional(),
  /** It wrote the spec, so it probably created the object. */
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
  /** Of a live object whose labels and annotations were skipped: those that say what manages it. */
  marks: labelMap.optional(),
  managers: z.array(manager).optional(),
  /** Absent when only the metadata was read. */
  body: body.optional(),
});

export type KubeObject = z.infer<typeof kubeObject>;
export type Owner = z.infer<typeof owner>;
export type Manager = z.infer<typeof manager>;
