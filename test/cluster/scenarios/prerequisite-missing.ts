import { secret } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const namespace = 'identity';
const realmType = customType('identity.example.com', 'Realm');
const routeType = customType('ingress.example.org', 'LoginRoute');
const credentials = (name) => secret(namespace, name, { password: 'not-a-real-password' });

// The wording is that of controller-runtime's caching client and REST mapper.
async function cleanup(object, context) {
  const { api } = context;
  const { secretRef, realmRef, exposed } = object.spec;
  if (secretRef && !(await api.exists(credentials(secretRef.name)))) {
    throw new Error(`cannot get credentials: Secret "${secretRef.name}" not found`);
  }
  if (realmRef && !(await api.exists(realmType.named(realmRef.name, namespace)))) {
    throw new Error(`cannot resolve realm: Realm.${realmType.group} "${realmRef.name}" not found`);
  }
  if (exposed && !(await api.exists(routeType.crd))) {
    throw new Error(`no matches for kind "${routeType.kind}" in version "${routeType.apiVersion}"`);
  }
  return drain(object, context);
}

const project = sampleProject(namespace, 'Client', {
  controller: { cleanup, reports: ['log', 'condition'] },
  extraRules: [credentials('any'), realmType, routeType, routeType.crd].map((type) => rule(type, read)),
});
const cases = [
  {
    needs: credentials('portal-admin'),
    client: project.object('portal', { secretRef: { name: 'portal-admin' } }),
    named: 'portal-admin',
  },
  {
    needs: realmType.named('staff', namespace),
    client: project.object('intranet', { realmRef: { name: 'staff' } }),
    named: 'staff',
  },
  { needs: routeType.crd, client: project.object('login', { exposed: true }), named: 'LoginRoute' },
];
const clients = cases.map(({ client }) => client);
const provided = project.object('mobile', { ...slowly, secretRef: { name: 'mobile-admin' } });

/** A Secret, a parent and a CRD were each deleted before an object whose cleanup needs them. */
export const prerequisiteMissing = defineScenario({
  name: 'prerequisite-missing',
  crds: [...project.crds, realmType.crd, routeType.crd],
  async install(cluster) {
    await project.install(cluster, ...clients, provided);
    await cluster.apply(credentials('mobile-admin'), cases[0].needs, cases[1].needs);
  },
  async trigger(cluster) {
    await cluster.delete(provided);
    for (const { needs, client } of cases) {
      await cluster.delete(needs);
      await cluster.waitGone(needs);
      await cluster.delete(client);
      await cluster.waitCondition(client, 'Ready', 'False');
    }
  },
  expected: cases.map(({ client, named }) => ({
    code: 'prerequisite-missing',
    objects: [client],
    mentions: [named],
  })),
  twins: [provided],
  targets: clients,
});
