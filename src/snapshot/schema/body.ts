import { z } from 'zod';

// What the rules read from an object's body. Nothing else of a body is kept: see ../distil/.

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
  /** It was set for the object's present generation, which a deletion raises. */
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

/** A plain field that holds the name of some object. Without `name`, it is named after a kind and names nothing. */
const fieldValue = z.object({ path: text, namespace: optional, name: optional });

/** An env variable or argument that limits what a controller handles. */
const limit = z.object({ on: z.enum(['namespace', 'class']), setting: text, values: strings });

const template = z.object({
  /** The CSI drivers that its containers are told to be, by a flag. */
  driverNames: strings.optional(),
  serviceAccount: text,
  labels: labelMap,
  containers: z.array(z.object({ name: text, image: text, program: optional })),
  limits: z.array(limit),
  /** The Secrets, ConfigMaps and PVCs that it names, each as `TYPE/NAME`. */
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
  /** Its containers are not started again once they have succeeded. */
  runsOnce: z.boolean().optional(),
  /** Its terminationGracePeriodSeconds, if it was deleted with a shorter grace period. */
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
      /** Kept only under matchPolicy Exact: otherwise a request through any version is converted to match. */
      versions: strings.optional(),
    }),
  ),
  namespaceSelector: selector.optional(),
  objectSelector: selector.optional(),
  /** It also has conditions or exclusions that only the server can evaluate. */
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
  /** The same of the words in the sentences of its status, each followed by the kinds that it may be of. */
  said: strings.optional(),
  externalIds: z.array(externalId).optional(),
  /** Boolean and policy fields of the spec, by dotted path. */
  switches: z.record(text, z.union([text, z.boolean()])).optional(),
  pod: pod.optional(),
  /**
   * `replicas` is absent for kinds that cannot be scaled. `nodes` is how many a DaemonSet fits. `succeededAt` is when a
   * CronJob's last successful run ended.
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
  /** Of a ServiceCIDR. */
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
  /** `found`: the driver has reported a size for the snapshot. One that cannot look a handle up says only "ready". */
  snapshotContent: z
    .object({ driver: optional, handle: optional, snapshotUid: optional, found: z.boolean().optional() })
    .optional(),
  /** Someone patched a volume's policy after its last change of phase, or a content's after its deletion. */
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
  /** `evictsUnready`: by its policy, or because it is met without such pods. */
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
