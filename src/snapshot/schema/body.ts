import { z } from 'zod';

// The fields that the rules read from an object's body. Nothing else is stored: see ../distil/.

const text = z.string();
const optional = text.optional();
const strings = z.array(text);
export const labelMap = z.record(text, text);
const named = z.object({ namespace: text, name: text });

const selector = z.object({
  matchLabels: labelMap.optional(),
  matchExpressions: z.array(z.object({ key: text, operator: text, values: strings })).optional(),
});

const condition = z.object({
  type: text,
  status: text,
  reason: optional,
  message: optional,
  time: optional,
  /** True if the condition was set for the object's current generation. A deletion increments the generation. */
  current: z.boolean().optional(),
});

/** A field that names another object. `kind` is a guess from the field's name unless `typed`. */
const reference = z.object({
  path: text,
  kind: text,
  typed: z.boolean(),
  group: optional,
  namespace: optional,
  name: text,
});

/** A plain field whose value is an object's name. No `name` means that it is named after a kind but matches nothing. */
const fieldValue = z.object({ path: text, namespace: optional, name: optional });

/** An env variable or argument that limits what a controller handles. */
const limit = z.object({ on: z.enum(['namespace', 'class']), setting: text, values: strings });

const template = z.object({
  /** The CSI driver names in the containers' flags. */
  driverNames: strings.optional(),
  serviceAccount: text,
  labels: labelMap,
  containers: z.array(z.object({ name: text, image: text, program: optional })),
  limits: z.array(limit),
  /** The Secrets, ConfigMaps and PVCs that the pod spec names, each as `TYPE/NAME`. */
  uses: strings.optional(),
});

const containerState = z.object({
  name: text,
  state: z.enum(['running', 'waiting', 'terminated']),
  reason: optional,
  message: optional,
  restarts: z.number(),
  startedAt: optional,
});

const pod = z.object({
  template,
  node: optional,
  phase: text,
  /** True if the containers are not restarted after they succeed. */
  runsOnce: z.boolean().optional(),
  /** The pod's terminationGracePeriodSeconds, if the pod was deleted with a shorter grace period. */
  longerGraceSeconds: z.number().optional(),
  claims: strings,
  ephemeralClaims: strings,
  containers: z.array(containerState),
});

const roleRule = z.object({ groups: strings, resources: strings, verbs: strings, names: strings });
const subject = z.object({ kind: text, namespace: optional, name: text });

const admissionMatch = z.object({
  rules: z.array(
    z.object({
      operations: strings,
      groups: strings,
      resources: strings,
      scope: optional,
      /** Stored only for matchPolicy Exact. Otherwise a request for any version is converted to match. */
      versions: strings.optional(),
    }),
  ),
  namespaceSelector: selector.optional(),
  objectSelector: selector.optional(),
  /** True if there are also conditions or exclusions that only the server can evaluate. */
  conditional: z.boolean(),
});

const webhook = z.object({
  name: text,
  failsClosed: z.boolean(),
  service: named.optional(),
  match: admissionMatch,
});

const event = z.object({
  about: z.object({ kind: text, namespace: optional, name: text, uid: optional }),
  warning: z.boolean(),
  reason: text,
  message: text,
  reporter: optional,
  time: optional,
  count: z.number(),
});

/** A field that names something outside the cluster, such as an ARN or a bucket. */
const externalId = z.object({ path: text, value: text });

export const body = z.object({
  conditions: z.array(condition).optional(),
  /** Free-text status fields, such as status.message. */
  messages: z
    .array(z.object({ path: text, text, time: optional, failed: z.boolean().optional() }))
    .optional(),
  references: z.array(reference).optional(),
  values: z.array(fieldValue).optional(),
  /** The values in a custom resource that are the name of some object. */
  names: strings.optional(),
  /** The object names in the sentences of the status, each followed by its possible kinds. */
  said: strings.optional(),
  externalIds: z.array(externalId).optional(),
  /** Boolean and policy fields of the spec, by dotted path. */
  switches: z.record(text, z.union([text, z.boolean()])).optional(),
  pod: pod.optional(),
  /**
   * `replicas` is undefined for kinds that cannot be scaled. `nodes` is a DaemonSet's desiredNumberScheduled.
   * `succeededAt` is when a CronJob's last successful run ended.
   */
  workload: z
    .object({
      template,
      replicas: z.number().optional(),
      nodes: z.number().optional(),
      ready: z.number(),
      succeededAt: optional,
    })
    .optional(),
  role: z.object({ rules: z.array(roleRule) }).optional(),
  binding: z.object({ roleKind: text, roleName: text, subjects: z.array(subject) }).optional(),
  lease: z
    .object({ holder: optional, acquiredAt: optional, renewedAt: optional, seconds: z.number() })
    .optional(),
  event: event.optional(),
  /** A ServiceCIDR's ranges. */
  cidrs: strings.optional(),
  node: z.object({ taints: strings, volumesInUse: strings.optional() }).optional(),
  /** The CSI drivers that a CSINode lists, or that a pod's inline volumes use. */
  drivers: strings.optional(),
  claim: z.object({ volume: optional }).optional(),
  volume: z
    .object({
      phase: text,
      reclaimPolicy: text,
      driver: optional,
      handle: optional,
      claim: named.extend({ uid: optional }).optional(),
    })
    .optional(),
  /** `found` is true if the driver reported a size. A driver that cannot look up a handle reports only "ready". */
  snapshotContent: z
    .object({ driver: optional, handle: optional, snapshotUid: optional, found: z.boolean().optional() })
    .optional(),
  /** True if a PV's policy was patched after its last phase change, or a VolumeSnapshotContent's after deletion. */
  policySetLate: z.boolean().optional(),
  attachment: z.object({ driver: text, node: text, volume: optional }).optional(),
  namespace: z.object({ finalizers: strings }).optional(),
  crd: z
    .object({
      served: strings,
      storage: text,
      stored: strings,
      conversion: z.object({ service: named.optional() }).optional(),
      /** The fields under a dotted path. Under a path that is not listed, any field may exist. */
      fields: z.record(text, strings).optional(),
      immutable: strings.optional(),
    })
    .optional(),
  apiService: z.object({ service: named.optional() }).optional(),
  webhooks: z.array(webhook).optional(),
  policy: z.object({ match: admissionMatch }).optional(),
  policyBinding: z.object({ policy: text, denies: z.boolean(), match: admissionMatch }).optional(),
  service: z.object({ selector: labelMap.optional(), external: z.boolean() }).optional(),
  endpoints: z.object({ ready: z.number() }).optional(),
  /** `evictsUnready` is true if unready pods can be evicted: by policy, or because the budget is met without them. */
  budget: z
    .object({ selector: selector.optional(), allowed: z.number(), evictsUnready: z.boolean().optional() })
    .optional(),
});

export type Body = z.infer<typeof body>;
export type Selector = z.infer<typeof selector>;
export type Condition = z.infer<typeof condition>;
export type Reference = z.infer<typeof reference>;
export type FieldValue = z.infer<typeof fieldValue>;
export type ExternalId = z.infer<typeof externalId>;
export type Limit = z.infer<typeof limit>;
export type Template = z.infer<typeof template>;
export type ContainerState = z.infer<typeof containerState>;
export type RoleRule = z.infer<typeof roleRule>;
export type RbacSubject = z.infer<typeof subject>;
export type AdmissionMatch = z.infer<typeof admissionMatch>;
export type Webhook = z.infer<typeof webhook>;
export type Named = z.infer<typeof named>;
