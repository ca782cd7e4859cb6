import type { Catalog } from '../../catalog/catalog.ts';
import { at, listAt, mapAt, numberAt, textAt, textsAt } from '../../model/json.ts';
import { siblingKindWords } from '../kinds.ts';
import { maskTexts, namesOf } from '../mask.ts';
import type { Body } from '../schema/body.ts';
import type { KubeObject } from '../schema/object.ts';
import type { ObjectType } from '../schema/snapshot.ts';
import type { IsName } from '../secrets/values.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../types.ts';
import { distilPolicy, distilPolicyBinding, distilWebhooks, namedAt, selectorOf } from './admission.ts';
import { conditionsOf, distilAnyKind } from './any-kind.ts';
import { distilCrd } from './crd.ts';
import { externalIdsIn } from './external-ids.ts';
import { distilMetadata } from './metadata.ts';
import { distilVolumeData } from './volume-data.ts';
import { distilPod, distilWorkload } from './workloads.ts';

/**
 * Reduces a full object to the fields that the rules read. Every object in a snapshot or journal goes through here.
 * The fields are an allowlist, because specs, env and args can contain passwords.
 */
export function distil(
  type: string,
  raw: unknown,
  catalog?: Catalog,
  types?: ObjectType[],
  isName?: IsName,
): KubeObject {
  const object = distilMetadata(type, at(raw, 'metadata'), catalog);
  object.body = isBuiltInGroup(splitTypeKey(type).group)
    ? { conditions: conditionsOf(raw), ...BUILT_IN.get(type)?.(raw) }
    : distilAnyKind(raw, types && siblingKindWords(type, types));
  Object.assign(object.body, distilVolumeData(type, raw));
  // Store an empty list, to distinguish this body from one in an older snapshot that did not keep references.
  if (REFERRING_TYPES.includes(type)) object.body.references = distilAnyKind(raw).references ?? [];
  if (mayHaveExternalIds(type)) object.body.externalIds = externalIdsIn(type, raw);
  const isOwn = namesOf([object]);
  maskTexts(object.body, (word) => isOwn(word) || !!isName?.(word));
  return object;
}

/** The built-in kinds, other than pods, whose references are kept. */
export const REFERRING_TYPES: string[] = [
  Types.claim,
  Types.volume,
  Types.ingress,
  Types.ipAddress,
  Types.resourceClaim,
];

const EXTERNALLY_BACKED_TYPES: string[] = [
  Types.volume,
  Types.attachment,
  Types.node,
  Types.service,
  Types.ingress,
];

/** Returns true for custom types, and for the few built-in types that represent something outside the cluster. */
export function mayHaveExternalIds(type: string): boolean {
  return EXTERNALLY_BACKED_TYPES.includes(type) || !isBuiltInGroup(splitTypeKey(type).group);
}

const role = (raw: unknown): Body => ({
  role: {
    rules: listAt(raw, 'rules').map((rule) => ({
      groups: textsAt(rule, 'apiGroups'),
      resources: textsAt(rule, 'resources'),
      verbs: textsAt(rule, 'verbs'),
      names: textsAt(rule, 'resourceNames'),
    })),
  },
});

const binding = (raw: unknown): Body => ({
  binding: {
    roleKind: textAt(raw, 'roleRef', 'kind') ?? '',
    roleName: textAt(raw, 'roleRef', 'name') ?? '',
    subjects: listAt(raw, 'subjects').map((subject) => ({
      kind: textAt(subject, 'kind') ?? '',
      namespace: textAt(subject, 'namespace'),
      name: textAt(subject, 'name') ?? '',
    })),
  },
});

const lease = (raw: unknown): Body => ({
  lease: {
    holder: textAt(raw, 'spec', 'holderIdentity'),
    acquiredAt: textAt(raw, 'spec', 'acquireTime'),
    renewedAt: textAt(raw, 'spec', 'renewTime'),
    seconds: numberAt(raw, 'spec', 'leaseDurationSeconds') ?? 15,
  },
});

function event(raw: unknown): Body {
  // The second field name of each pair is from events.k8s.io, which dumps may contain.
  const about = at(raw, 'involvedObject') ?? at(raw, 'regarding');
  return {
    event: {
      about: {
        kind: textAt(about, 'kind') ?? '',
        namespace: textAt(about, 'namespace'),
        name: textAt(about, 'name') ?? '',
        uid: textAt(about, 'uid'),
      },
      warning: ['Warning', 'Error'].includes(textAt(raw, 'type') ?? ''),
      reason: textAt(raw, 'reason') ?? '',
      message: textAt(raw, 'message') ?? textAt(raw, 'note') ?? '',
      reporter:
        textAt(raw, 'source', 'component') ??
        textAt(raw, 'reportingComponent') ??
        textAt(raw, 'reportingController'),
      time:
        textAt(raw, 'series', 'lastObservedTime') ??
        textAt(raw, 'lastTimestamp') ??
        textAt(raw, 'deprecatedLastTimestamp') ??
        textAt(raw, 'eventTime') ??
        textAt(raw, 'metadata', 'creationTimestamp'),
      count: numberAt(raw, 'series', 'count') ?? numberAt(raw, 'count') ?? 1,
    },
  };
}

function volume(raw: unknown): Body {
  const spec = at(raw, 'spec');
  const claim = namedAt(spec, 'claimRef');
  return {
    volume: {
      phase: textAt(raw, 'status', 'phase') ?? '',
      reclaimPolicy: textAt(spec, 'persistentVolumeReclaimPolicy') ?? 'Retain',
      driver: textAt(spec, 'csi', 'driver'),
      handle:
        textAt(spec, 'csi', 'volumeHandle') ??
        textAt(spec, 'awsElasticBlockStore', 'volumeID') ??
        textAt(spec, 'gcePersistentDisk', 'pdName') ??
        textAt(spec, 'azureDisk', 'diskURI') ??
        ['local', 'hostPath', 'nfs'].map((source) => textAt(spec, source, 'path')).find(Boolean),
      claim: claim && { ...claim, uid: textAt(spec, 'claimRef', 'uid') },
    },
  };
}

function attachment(raw: unknown): Body {
  const error = textAt(raw, 'status', 'detachError', 'message');
  const time = textAt(raw, 'status', 'detachError', 'time');
  return {
    conditions: error ? [{ type: 'DetachError', status: 'True', message: error, time }] : undefined,
    attachment: {
      driver: textAt(raw, 'spec', 'attacher') ?? '',
      node: textAt(raw, 'spec', 'nodeName') ?? '',
      volume: textAt(raw, 'spec', 'source', 'persistentVolumeName'),
    },
  };
}

function isMet(budget: unknown): boolean {
  const desired = numberAt(budget, 'status', 'desiredHealthy') ?? 0;
  return desired > 0 && (numberAt(budget, 'status', 'currentHealthy') ?? 0) >= desired;
}

const BUILT_IN = new Map<string, (raw: unknown) => Body>([
  [Types.pod, distilPod],
  [Types.deployment, (raw) => distilWorkload(raw, true)],
  [Types.statefulSet, (raw) => distilWorkload(raw, true)],
  [Types.daemonSet, (raw) => distilWorkload(raw, false)],
  [Types.replicaSet, (raw) => distilWorkload(raw, false)],
  ['replicationcontrollers', (raw) => distilWorkload(raw, false)],
  [Types.job, (raw) => distilWorkload(raw, false)],
  [Types.cronJob, (raw) => distilWorkload(raw, false)],
  [Types.role, role],
  [Types.clusterRole, role],
  [Types.roleBinding, binding],
  [Types.clusterRoleBinding, binding],
  [Types.lease, lease],
  [Types.event, event],
  [Types.volume, volume],
  [Types.attachment, attachment],
  [Types.crd, distilCrd],
  [Types.mutatingWebhooks, distilWebhooks],
  [Types.validatingWebhooks, distilWebhooks],
  [Types.policy, distilPolicy],
  [Types.policyBinding, distilPolicyBinding],
  [Types.ingress, (raw) => ({ switches: distilAnyKind(raw).switches })],
  [Types.serviceCidr, (raw) => ({ cidrs: textsAt(raw, 'spec', 'cidrs') })],
  [
    Types.node,
    (raw) => ({
      node: {
        taints: listAt(raw, 'spec', 'taints').flatMap((t) => textAt(t, 'key') ?? []),
        volumesInUse: textsAt(raw, 'status', 'volumesInUse'),
      },
    }),
  ],
  [
    Types.csiNode,
    (raw) => ({ drivers: listAt(raw, 'spec', 'drivers').flatMap((d) => textAt(d, 'name') ?? []) }),
  ],
  [Types.claim, (raw) => ({ claim: { volume: textAt(raw, 'spec', 'volumeName') } })],
  [Types.namespace, (raw) => ({ namespace: { finalizers: textsAt(raw, 'spec', 'finalizers') } })],
  [Types.apiService, (raw) => ({ apiService: { service: namedAt(raw, 'spec', 'service') } })],
  [
    Types.service,
    (raw) => ({
      service: {
        selector: mapAt(raw, 'spec', 'selector'),
        external: textAt(raw, 'spec', 'type') === 'ExternalName',
      },
    }),
  ],
  [
    Types.endpointSlice,
    (raw) => ({
      endpoints: {
        ready: listAt(raw, 'endpoints').filter((e) => at(e, 'conditions', 'ready') !== false).length,
      },
    }),
  ],
  [
    Types.budget,
    (raw) => ({
      budget: {
        selector: selectorOf(at(raw, 'spec', 'selector')),
        allowed: numberAt(raw, 'status', 'disruptionsAllowed') ?? 0,
        evictsUnready: textAt(raw, 'spec', 'unhealthyPodEvictionPolicy') === 'AlwaysAllow' || isMet(raw),
      },
    }),
  ],
]);
