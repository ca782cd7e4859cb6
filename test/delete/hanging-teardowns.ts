// Teardowns that hang under `kubectl delete`. Each takes a name prefix, so that it can be set up twice in one cluster.
import { ownerReference } from '../cluster/api/ref.ts';
import { manifest, namespace, pod, secret, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { manage, read, rule } from '../cluster/manifests/rbac.ts';
import { drain } from '../cluster/operator/controller.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { admissionShows, webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { incidentA } from '../cluster/scenarios/incident-a.ts';
import { incidentC } from '../cluster/scenarios/incident-c.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';

/** Long enough for a delete that comes too early to break the cleanup. */
const drainSeconds = 8;

/**
 * Defines an operator outside the namespace, whose cleanup drains and then calls `work`. `cleaned` lists the objects
 * whose cleanup finished. No drain finishes while `drains.paused` is set.
 */
function tenant(id, work, options = {}) {
  const [cleaned, drains] = [[], { paused: false }];
  async function cleanup(object, context) {
    if (!drain(object, context) || drains.paused || (await work(object, context)) === false) return false;
    cleaned.push(object.metadata.name);
    return true;
  }
  const project = sampleProject(id, 'Unit', { elects: false, controller: { cleanup }, ...options });
  const object = project.object('main', { drainSeconds });
  return {
    id,
    project,
    object,
    cleaned,
    drains,
    crds: project.crds,
    targets: [namespace(id)],
    hangs: [object],
  };
}

export const hangingTeardowns = [
  (prefix) => {
    const { crds, install, parts } = incidentA({ prefix });
    const hangs = [parts.cdi, ...parts.crons];
    return { name: 'incident A', crds, install, targets: [parts.cdi], cascade: 'foreground', hangs };
  },
  (prefix) => {
    const { crds, install, parts } = incidentC({ prefix, cleanupSeconds: 15 });
    const hangs = [parts.instance, parts.crd];
    return { name: 'incident C', id: `${prefix}c`, crds, install, manifests: parts.manifests, hangs };
  },
  (prefix) => {
    const { crds, install, parts } = incidentD({ prefix });
    return {
      ...{
        name: 'incident D',
        crds,
        install,
        targets: [parts.owner],
        cascade: 'foreground',
        hangs: [parts.owner],
      },
      repairs: ['release-owner'],
      leaves: [parts.child],
    };
  },
  (prefix) => {
    const id = `${prefix}keys`;
    const credentials = secret(id, 'cloud', { token: 'not-a-real-token' });
    async function work(_, { api }) {
      if (!(await api.exists(credentials))) throw new Error('Secret "cloud" not found');
    }
    const base = tenant(id, work, { extraRules: [rule(credentials, read)] });
    async function install(cluster) {
      await base.project.install(cluster, base.object);
      await cluster.apply(credentials);
    }
    return { ...base, install, name: 'a cleanup that needs a Secret that no field names, as in Flux' };
  },
  (prefix) => {
    const id = `${prefix}jobs`;
    const template = { spec: pod(id, 'sweep', { restartPolicy: 'Never' }).spec };
    const job = manifest('batch/v1', 'Job', id, 'sweep', { spec: { suspend: true, template } });
    const work = async (_, { api }) => (await api.exists(job)) || api.create(job);
    const base = tenant(id, work, { extraRules: [rule(job, [...read, 'create'])] });
    const install = (cluster) => base.project.install(cluster, base.object);
    return { ...base, install, name: 'a cleanup that creates a Job, as in KubeRay' };
  },
  (prefix) => {
    const id = `${prefix}fleet`;
    const [machines, sites] = ['Machine', 'Site'].map((kind) => customType(`${id}.example.com`, kind));
    const [machine, site] = [machines.named('m1', id, { spec: { drainSeconds } }), sites.named('s1', id)];
    // The owner deletes the Machine first, because the Machine's cleanup needs the Site.
    async function work(_, { api }) {
      for (const each of [machine, site]) {
        const found = await api.get(each);
        if (found && !found.metadata.deletionTimestamp) await api.delete(each);
        if (found) return false;
      }
    }
    async function cleanup(object, context) {
      if (!drain(object, context) || base.drains.paused) return false;
      const found = await context.api.get(site);
      if (!found || found.metadata.deletionTimestamp) throw new Error('Site "s1" not found');
    }
    const finalizer = `${id}.example.com/part`;
    const controllers = [
      { type: machines, finalizer, cleanup },
      { type: sites, finalizer },
    ];
    const base = tenant(id, work, { controllers, extraRules: [rule(machines, manage)] });
    async function install(cluster) {
      await base.project.install(cluster, base.object);
      const ownerReferences = [ownerReference(await cluster.get(base.object))];
      await createManaged(
        cluster,
        [machine, site].map((each) => withMetadata(each, { ownerReferences })),
      );
    }
    return {
      ...base,
      install,
      name: 'an owner that deletes its dependents in its own order, as in Cluster API',
      crds: [...base.crds, machines.crd, sites.crd],
      hangs: [base.object, machine],
    };
  },
  (prefix) => {
    const id = `${prefix}home`;
    const base = tenant(id, () => true, { namespace: id });
    return {
      ...base,
      install: (cluster) => base.project.install(cluster, base.object),
      name: 'a namespace with its operator in it',
    };
  },
  (prefix) => {
    const base = tenant(`${prefix}guard`, () => true);
    const { id, project, object } = base;
    const backend = webhookBackend(id, 'guard');
    const configure = (clientConfig) =>
      webhookConfiguration('Validating', id, { name: `${id}.example.org`, type: project.type, clientConfig });
    async function install(cluster) {
      await project.install(cluster, object);
      await cluster.apply(configure(await backend.install(cluster)));
      await admissionShows(cluster, object, 'resourceVersion');
    }
    return {
      ...base,
      install,
      name: 'a namespace with the backend of a webhook that someone will delete later',
      blindly: [namespace(id)],
      targets: [namespace(id), configure()],
      order: ['units', 'validatingwebhookconfigurations', 'namespaces'],
    };
  },
];
