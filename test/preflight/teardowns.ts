import { ownerReference } from '../cluster/api/ref.ts';
import { createNamespace, namespace, pod, runPod, secret } from '../cluster/manifests/core.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { drain } from '../cluster/operator/controller.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { admissionShows, webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { incidentA } from '../cluster/scenarios/incident-a.ts';
import { incidentC } from '../cluster/scenarios/incident-c.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';

// Each teardown is made from a prefix, so that it can be set up twice in one cluster.

/** Long enough to lose any race against the removal of its operator. */
const cleanup = { drainSeconds: 8 };

function app(prefix, stem, options = {}) {
  const id = prefix + stem;
  const project = sampleProject(id, 'Unit', { elects: false, ...options });
  const object = project.object('main', cleanup);
  return { id, project, object, crds: project.crds, install: (cluster) => project.install(cluster, object) };
}

function storage(prefix, stem) {
  const id = prefix + stem;
  const disk = provisionedVolume(id, 'data');
  const user = pod(id, 'server', { volumes: [disk.mount] });
  async function install(cluster) {
    await createNamespace(cluster, id);
    await disk.install(cluster);
    await runPod(cluster, user);
  }
  return { id, disk, user, crds: [], install };
}

function guarded(prefix, stem) {
  const base = app(prefix, stem);
  const backend = webhookBackend(`${base.id}-guard`, 'guard');
  const configure = (clientConfig) =>
    webhookConfiguration('Validating', base.id, {
      name: `${base.id}.example.org`,
      type: base.project.type,
      clientConfig,
    });
  async function install(cluster) {
    await base.install(cluster);
    await cluster.apply(configure(await backend.install(cluster)));
  }
  return { ...base, backend, configuration: configure(), install };
}

export const safe = [
  (prefix) => {
    const base = app(prefix, 'shop');
    return {
      ...base,
      name: "an application's namespace, while its operator runs elsewhere",
      targets: [namespace(base.id)],
      goes: [base.object, namespace(base.id)],
    };
  },
  (prefix) => {
    const base = app(prefix, 'types');
    return {
      ...base,
      name: 'a CRD, while its operator keeps running',
      targets: base.crds,
      goes: [base.object, ...base.crds],
    };
  },
  (prefix) => {
    const { crds, project, id } = app(prefix, 'idle');
    const { manifests, deployment } = project.operator;
    return {
      id,
      crds,
      name: 'an operator with no objects left',
      install: (cluster) => project.install(cluster),
      manifests: [...crds, ...manifests],
      goes: [deployment],
    };
  },
  (prefix) => {
    const base = app(prefix, 'owner', { namespace: `${prefix}owner` });
    const { deployment } = base.project.operator;
    async function install(cluster) {
      await base.install(cluster);
      await cluster.patch(deployment, {
        metadata: { ownerReferences: [ownerReference(await cluster.get(base.object))] },
      });
    }
    return {
      ...base,
      install,
      name: 'an object that owns its controller, in the background',
      targets: [base.object],
      goes: [base.object, deployment],
    };
  },
  (prefix) => {
    const { crds, install, parts } = incidentD({ prefix });
    return {
      crds,
      install,
      name: 'incident D, in the background',
      targets: [parts.owner],
      goes: [parts.owner],
      stays: [parts.child],
    };
  },
  (prefix) => {
    const base = storage(prefix, 'disk');
    const forecast = { destroyedVolumes: [{ volume: base.disk.volume.metadata.name }] };
    return {
      ...base,
      forecast,
      name: 'a pod together with its PVC, whose disk is reported',
      targets: [base.user, base.disk.claim],
      goes: [base.user, base.disk.claim],
    };
  },
  (prefix) => {
    const base = guarded(prefix, 'checked');
    const home = namespace(`${base.id}-guard`);
    return {
      ...base,
      name: 'a webhook together with its backend',
      targets: [base.configuration, home],
      goes: [base.configuration, home],
      stays: [base.object],
    };
  },
];

export const hazardous = [
  (prefix) => {
    const id = `${prefix}login`;
    const login = secret(id, 'login', { password: 'not-a-real-password' });
    async function logOut(object, context) {
      if (!(await context.api.exists(login))) throw new Error('Secret "login" not found');
      return drain(object, context);
    }
    const { project, crds } = app(prefix, 'login', {
      controller: { cleanup: logOut },
      extraRules: [rule(login, read)],
    });
    const object = project.object('main', { ...cleanup, secretRef: { name: 'login' } });
    async function install(cluster) {
      await project.install(cluster, object);
      await cluster.apply(login);
    }
    return {
      id,
      crds,
      install,
      name: 'an object together with the Secret that it refers to',
      manifests: [login, object],
      codes: ['prerequisite-missing'],
      hangs: [object],
    };
  },
  (prefix) => {
    const { crds, install, parts } = incidentA({ prefix });
    return {
      crds,
      install,
      name: 'incident A',
      targets: [parts.cdi],
      cascade: 'foreground',
      codes: ['controller-goes-first'],
      hangs: [parts.cdi, ...parts.crons],
    };
  },
  (prefix) => {
    const { crds, install, parts } = incidentC({ prefix, cleanupSeconds: cleanup.drainSeconds });
    return {
      id: `${prefix}c`,
      crds,
      install,
      name: 'incident C',
      manifests: parts.manifests,
      codes: ['controller-goes-first'],
      hangs: [parts.instance, parts.crd],
    };
  },
  (prefix) => {
    const { crds, install, parts } = incidentD({ prefix });
    return {
      crds,
      install,
      name: 'incident D',
      targets: [parts.owner],
      cascade: 'foreground',
      codes: ['invalid-owner-reference'],
      hangs: [parts.owner],
    };
  },
  (prefix) => {
    const base = app(prefix, 'home', { namespace: `${prefix}home` });
    return {
      ...base,
      name: 'a namespace with its operator in it',
      targets: [namespace(base.id)],
      codes: ['controller-goes-first'],
      hangs: [base.object],
    };
  },
  (prefix) => {
    const base = app(prefix, 'rights');
    return {
      ...base,
      name: "an object together with its operator's binding",
      manifests: [base.project.operator.binding, base.object],
      codes: ['controller-goes-first'],
      hangs: [base.object],
    };
  },
  (prefix) => {
    const base = app(prefix, 'strand');
    const { operator } = base.project;
    async function afterwards(cluster) {
      await operator.stopped(cluster);
      await cluster.delete(base.object);
    }
    return {
      ...base,
      afterwards,
      name: 'an operator whose objects live elsewhere',
      targets: [namespace(operator.namespace)],
      codes: ['strands-objects'],
      hangs: [base.object],
    };
  },
  (prefix) => {
    const base = guarded(prefix, 'hooked');
    async function afterwards(cluster) {
      await cluster.waitGone(base.backend.service);
      if (await cluster.exists(base.configuration))
        await admissionShows(cluster, base.object, 'failed calling webhook');
      await cluster.delete(base.object);
    }
    return {
      ...base,
      afterwards,
      name: "a webhook's backend",
      targets: [namespace(`${base.id}-guard`)],
      codes: ['outlives-backend'],
      hangs: [base.object],
    };
  },
  (prefix) => {
    const base = app(prefix, 'asleep');
    const { operator } = base.project;
    async function install(cluster) {
      await base.install(cluster);
      await cluster.patch(operator.deployment, { spec: { replicas: 0 } });
      await operator.stopped(cluster);
    }
    return {
      ...base,
      install,
      unavoidable: true,
      name: 'an object whose controller is down',
      targets: [base.object],
      codes: ['controller-down'],
      hangs: [base.object],
    };
  },
  (prefix) => {
    const base = storage(prefix, 'mounted');
    return {
      ...base,
      unavoidable: true,
      name: 'a PVC in use',
      targets: [base.disk.claim],
      codes: ['in-use'],
      hangs: [base.disk.claim],
    };
  },
];
