import { z } from 'zod';
import type { Gap, Source } from '../../model/report.ts';
import { kubeObject } from './object.ts';

const text = z.string();

const source: z.ZodType<Source> = z.object({
  type: z.enum(['cluster', 'dump']),
  context: text.optional(),
  server: text.optional(),
  serverVersion: text.optional(),
  layout: text.optional(),
  observedAt: z.iso.datetime({ offset: true }),
});

const objectType = z.object({
  group: text,
  /** The API version that was used to read the type. */
  version: text,
  /** All served versions, if known. */
  versions: z.array(text).optional(),
  resource: text,
  singular: text,
  kind: text,
  namespaced: z.boolean(),
  shortNames: z.array(text),
  /** The server's error, if the preferred version could not be read because conversion failed. */
  conversionFailure: z.object({ version: text, message: text }).optional(),
});

/** A list that succeeded. An object that is not in it did not exist. */
const read = z.object({
  type: text,
  /** Undefined for a cluster-wide list. */
  namespace: text.optional(),
  /** Whether the bodies were read too. */
  bodies: z.boolean(),
  /** True for a dump's list that may have been filtered. It suggests that an object is absent, but is no proof. */
  assumed: z.boolean().optional(),
});

const gap: z.ZodType<Gap> = z.object({ resource: text, reason: text, message: text, needs: text.optional() });

const logLine = z.object({
  time: text.optional(),
  error: z.boolean(),
  /** True if the line counts as an error only because its level is warning. */
  warning: z.boolean().optional(),
  text,
  /** The terminating objects that the line's other fields name, as `name` or `namespace/name`. */
  alsoNames: z.array(text).optional(),
  /** The object being reconciled, if the line names it. */
  subject: z
    .object({ kind: text.optional(), namespace: text.optional(), name: text, controller: text.optional() })
    .optional(),
});

const dryRun = z.object({
  /** `undone`: accepted, but the finalizer was still there in the reply. */
  outcome: z.enum(['accepted', 'undone', 'refused']),
  message: text.optional(),
  /** The impersonated user, when it was not the caller. */
  as: text.optional(),
});

const proof = z.object({ verdict: z.enum(['stale', 'fresh', 'inconclusive']), detail: text.optional() });

const counts = z.record(text, z.number());

const watchCounts = z.object({
  /** How many API servers there are, if that is known. */
  expected: z.number().optional(),
  /**
   * The servers that responded, with their highest count per type: `byName` for watches on a single object, `types` for
   * the rest. `once` is true if the server did not respond in every pass.
   */
  servers: z.array(
    z.object({ startedAt: text, types: counts, byName: counts, once: z.literal(true).optional() }),
  ),
  /** The state of the garbage collector at the count, if kube-controller-manager has a Lease. */
  collector: z.enum(['running', 'starting', 'down']).optional(),
  forbidden: z.boolean().optional(),
});

/** The latest write of one field manager to a type, and the object that was written. */
const write = z.object({ by: text, time: text, namespace: text.optional(), name: text });

/** Answers to the questions in ../question.ts, by their key. */
const answers = z.object({
  bodies: z.record(text, z.literal(true)),
  object: z.record(text, z.enum(['found', 'absent'])),
  access: z.record(text, z.object({ allowed: z.boolean(), reason: text.optional() })),
  logs: z.record(text, z.array(logLine)),
  dryRun: z.record(text, dryRun),
  proof: z.record(text, proof),
  ghosts: z.record(text, z.array(z.object({ object: kubeObject, detail: text }))),
  secondLook: z.record(text, z.object({ changed: z.boolean() })),
  watches: z.record(text, watchCounts).optional(),
  writes: z.record(text, z.array(write)).optional(),
  details: z.record(text, z.literal(true)).optional(),
  events: z.record(text, z.literal(true)).optional(),
});

export const snapshot = z.object({
  source,
  types: z.array(objectType),
  /** True if `types` has every type that the server serves. Any other type is then known not to exist. */
  discovered: z.boolean(),
  reads: z.array(read),
  /** The cluster has many Events, so they were listed only where a rule asked for them. */
  eventsOnDemand: z.literal(true).optional(),
  /** The gaps in the metadata scan. */
  gaps: z.array(gap),
  objects: z.array(kubeObject),
  /** Objects that the metadata scan listed, but that were deleted before they were read. They show progress. */
  vanished: z.array(kubeObject).optional(),
  answers,
  /** Questions that could not be answered, by their key. A failure is reported only if a rule needed the answer. */
  failures: z.record(text, gap),
});

export type Snapshot = z.infer<typeof snapshot>;
export type ObjectType = z.infer<typeof objectType>;
export type Read = z.infer<typeof read>;
export type LogLine = z.infer<typeof logLine>;
export type DryRun = z.infer<typeof dryRun>;
export type Proof = z.infer<typeof proof>;
export type Answers = Required<z.infer<typeof answers>>;

export type WatchCounts = z.infer<typeof watchCounts>;
