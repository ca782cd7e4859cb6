import { at, isRecord, listAt, mapAt, nonEmpty, numberAt, textAt, textsAt } from '../../model/json.ts';
import type { Body, ContainerState, Limit, Template } from '../schema/body.ts';
import { distilAnyKind } from './any-kind.ts';

const NAMESPACE_ENV = /^(\w+_)?(WATCH(ED)?_NAMESPACES?|NAMESPACES?_TO_WATCH)$/;
const CLASS_ENV = /^(\w+_)?(INGRESS|CONTROLLER|OPERATOR|WATCH)_CLASS(_NAME)?$/;
const NAMESPACE_ARG = /^--?(watch(ed)?-namespaces?|namespaces?)$/;
const CLASS_ARG = /^--?([a-z]+-)*class(-name)?$/;
const DRIVER_ARG = /^--?driver-?name=([\w.-]{1,63})$/;
const NAMES = /^[a-z0-9./, -]{1,1000}$/i;

export function distilPod(raw: unknown): Body {
  const name = textAt(raw, 'metadata', 'name');
  const volumes = listAt(raw, 'spec', 'volumes');
  const statuses = [
    ...listAt(raw, 'status', 'initContainerStatuses').filter((status) => !at(status, 'state', 'terminated')),
    ...listAt(raw, 'status', 'containerStatuses'),
  ];
  const grace = numberAt(raw, 'spec', 'terminationGracePeriodSeconds') ?? 0;
  // Pods are many and their specs large, so only the parts that name other objects are walked.
  const referenceFields = {
    volumes: volumes.filter((volume) => at(volume, 'secret') ?? at(volume, 'csi')),
    envFrom: listAt(raw, 'spec', 'containers').flatMap((container) => listAt(container, 'envFrom')),
    runtimeClassName: at(raw, 'spec', 'runtimeClassName'),
    schedulingGroup: at(raw, 'spec', 'schedulingGroup'),
    resourceClaims: at(raw, 'spec', 'resourceClaims'),
  };
  return {
    references: distilAnyKind({ spec: referenceFields }).references,
    drivers: nonEmpty(volumes.flatMap((volume) => textAt(volume, 'csi', 'driver') ?? [])),
    pod: {
      template: templateOf(raw, textAt(raw, 'metadata', 'namespace')),
      node: textAt(raw, 'spec', 'nodeName'),
      phase: textAt(raw, 'status', 'phase') ?? 'Pending',
      runsOnce: (textAt(raw, 'spec', 'restartPolicy') ?? 'Always') !== 'Always' || undefined,
      longerGraceSeconds:
        grace > (numberAt(raw, 'metadata', 'deletionGracePeriodSeconds') || grace) ? grace : undefined,
      claims: volumes.flatMap((volume) => textAt(volume, 'persistentVolumeClaim', 'claimName') ?? []),
      ephemeralClaims: volumes
        .filter((volume) => at(volume, 'ephemeral'))
        .map((volume) => `${name}-${textAt(volume, 'name')}`),
      containers: statuses.map(stateOf),
    },
  };
}

export function distilWorkload(raw: unknown, scalable: boolean): Body {
  const template = at(raw, 'spec', 'template') ?? at(raw, 'spec', 'jobTemplate', 'spec', 'template');
  return {
    workload: {
      template: templateOf(template, textAt(raw, 'metadata', 'namespace')),
      replicas: scalable ? (numberAt(raw, 'spec', 'replicas') ?? 1) : undefined,
      ready: numberAt(raw, 'status', 'readyReplicas') ?? numberAt(raw, 'status', 'numberReady') ?? 0,
      nodes: numberAt(raw, 'status', 'desiredNumberScheduled'),
      succeededAt: textAt(raw, 'status', 'lastSuccessfulTime'),
    },
  };
}

function stateOf(status: unknown): ContainerState {
  const state = (['waiting', 'terminated'] as const).find((key) => at(status, 'state', key)) ?? 'running';
  return {
    name: textAt(status, 'name') ?? '',
    state,
    reason: textAt(status, 'state', state, 'reason'),
    message: textAt(status, 'state', state, 'message'),
    restarts: numberAt(status, 'restartCount') ?? 0,
    startedAt: textAt(status, 'state', state, 'startedAt'),
  };
}

function templateOf(pod: unknown, namespace: string | undefined): Template {
  const containers = listAt(pod, 'spec', 'containers');
  return {
    serviceAccount:
      textAt(pod, 'spec', 'serviceAccountName') ?? textAt(pod, 'spec', 'serviceAccount') ?? 'default',
    labels: mapAt(pod, 'metadata', 'labels') ?? {},
    containers: containers.map((container) => ({
      name: textAt(container, 'name') ?? '',
      image: textAt(container, 'image') ?? '',
      program: /^(?:[\w./-]{0,200}\/)?([\w.-]{1,60})$/.exec(textsAt(container, 'command')[0] ?? '')?.[1],
    })),
    driverNames: nonEmpty(
      containers.flatMap((each) => textsAt(each, 'args').flatMap((arg) => DRIVER_ARG.exec(arg)?.[1] ?? [])),
    ),
    limits: containers.flatMap((container) => limitsOf(container, pod, namespace)),
    uses: nonEmpty(usesOf(at(pod, 'spec'))),
  };
}

function usesOf(spec: unknown): string[] {
  const containers = [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')];
  const sources = [
    ...listAt(spec, 'volumes').flatMap((volume) => [volume, ...listAt(volume, 'projected', 'sources')]),
    ...listAt(spec, 'imagePullSecrets').map((secret) => ({ secret })),
    ...containers.flatMap((each) => listAt(each, 'envFrom')),
    ...containers.flatMap((each) => listAt(each, 'env').map((variable) => at(variable, 'valueFrom'))),
  ];
  const uses = sources.flatMap((source) =>
    Object.entries(isRecord(source) ? source : {}).flatMap(([key, value]) => {
      const kind = /^(secret|configMap|persistentVolumeClaim)(Ref|KeyRef)?$/.exec(key)?.[1];
      const name =
        kind && (textAt(value, 'name') ?? textAt(value, 'secretName') ?? textAt(value, 'claimName'));
      return kind && name ? `${kind.toLowerCase()}s/${name}` : [];
    }),
  );
  return [...new Set(uses)];
}

function limitsOf(container: unknown, pod: unknown, namespace: string | undefined): Limit[] {
  const env = new Map<string, string | undefined>();
  for (const variable of listAt(container, 'env')) {
    env.set(textAt(variable, 'name') ?? '', envValue(variable, pod, namespace));
  }
  const limits: Limit[] = [];
  const add = (on: Limit['on'], setting: string, value: string | undefined): void => {
    if (!value || !NAMES.test(value)) return;
    limits.push({ on, setting, values: value.split(/[, ]+/).filter(Boolean) });
  };
  for (const [name, value] of env) {
    if (NAMESPACE_ENV.test(name)) add('namespace', name, value);
    else if (CLASS_ENV.test(name)) add('class', name, value);
  }
  const args = [...textsAt(container, 'command'), ...textsAt(container, 'args')];
  args.forEach((arg, index) => {
    const [flag = '', inline] = arg.split('=', 2);
    const given = inline ?? args[index + 1];
    if (given?.startsWith('-')) return;
    // Expand only variables that name a namespace, because any other may contain a password.
    const value = given?.replace(/^\$\((\w*NAMESPACES?)\)$/, (_, name: string) => env.get(name) ?? '');
    if (NAMESPACE_ARG.test(flag)) add('namespace', flag, value);
    else if (CLASS_ARG.test(flag)) add('class', flag, value);
    else if (arg === '--watch-all-namespaces=false') add('namespace', arg, namespace);
  });
  return limits;
}

function envValue(variable: unknown, pod: unknown, namespace: string | undefined): string | undefined {
  const field = textAt(variable, 'valueFrom', 'fieldRef', 'fieldPath');
  if (field === 'metadata.namespace') return namespace;
  if (field?.includes('olm.targetNamespaces'))
    return textAt(pod, 'metadata', 'annotations', 'olm.targetNamespaces');
  return textAt(variable, 'value');
}
