import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { controllerRules, manage, read, rule } from '../manifests/rbac.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

// Projects of a core controller and its providers, which all write as the field manager "manager".

const finalizerOf = ({ kind, group }) => `${kind.toLowerCase()}.${group}`;
const owning = (type, cleanup = () => false) => ({ type, finalizer: finalizerOf(type), cleanup });

/** The core can do anything in its providers' API group, and a provider reads the core's type. Each watches both. */
function project(name, coreKind, providedKinds) {
  const type = customType(`${name}.example.com`, coreKind);
  const provided = providedKinds.map((kind) => customType(`infra.${type.group}`, kind));
  async function awaitPart(object, { api, log }) {
    const part = provided[0].named(object.metadata.name, name);
    if (await api.get(part))
      log({ object, message: `Waiting for ${part.kind} ${name}/${part.metadata.name} to be deleted` });
    return false;
  }
  const core = defineOperator({
    namespace: `${name}-system`,
    name: `${name}-core`,
    controllers: [owning(type, awaitPart), ...provided.map((each) => ({ type: each }))],
    rules: [...controllerRules(type), { apiGroups: [provided[0].group], resources: ['*'], verbs: manage }],
  });
  const providerOf = (own) =>
    defineOperator({
      namespace: `${own.kind.toLowerCase()}-system`,
      name: `${own.kind.toLowerCase()}-provider`,
      controllers: [owning(own), { type }],
      rules: [...controllerRules(own), rule(type, read)],
    });
  return { type, provided, core, providerOf, crds: [type, ...provided].map(({ crd }) => crd) };
}

function providerGone() {
  const { type, provided, core, providerOf, crds } = project('orchard', 'Grove', [
    'Sprinkler',
    'Ladder',
    'Trellis',
  ]);
  const [sprinkler, ladder, trellis] = provided;
  const [leaving, staying] = [sprinkler, ladder].map(providerOf);
  for (const { metadata } of [type.crd, core.deployment])
    metadata.labels = { [`${type.group}/part`]: 'core' };
  trellis.crd.metadata.labels = { [`${type.group}/part`]: 'trellis' };
  const [grove, part] = [type, sprinkler].map((each) => each.named('east-1', 'orchard'));
  const unserved = trellis.named('wall-1', 'orchard', { metadata: { finalizers: [finalizerOf(trellis)] } });
  const twin = ladder.named('tall-1', 'orchard');
  return defineScenario({
    name: 'provider-gone',
    crds,
    async install(cluster) {
      await Promise.all([
        createNamespace(cluster, 'orchard'),
        ...[core, leaving, staying].map((each) => each.install(cluster)),
      ]);
      await createManaged(cluster, [grove, part, unserved, twin]);
    },
    async trigger(cluster) {
      await leaving.uninstall(cluster);
      await leaving.silent(cluster);
      for (const object of [part, grove, unserved, twin]) await cluster.delete(object);
      await core.logged(cluster, 'Waiting for Sprinkler');
    },
    expected: [
      {
        code: 'controller-missing',
        confidence: 'possible',
        objects: [part, grove],
        mentions: ['sprinkler-provider'],
      },
      { code: 'controller-missing', confidence: 'possible', objects: [unserved], mentions: ['other CRDs'] },
    ],
    twins: [twin],
    targets: [grove],
  });
}

function coreGone() {
  const { type, provided, core, providerOf, crds } = project('apiary', 'Colony', ['Smoker']);
  const provider = providerOf(provided[0]);
  const [colony, twin] = [type.named('meadow-1', 'apiary'), provided[0].named('tin-1', 'apiary')];
  return defineScenario({
    name: 'core-gone',
    crds,
    async install(cluster) {
      await Promise.all([
        createNamespace(cluster, 'apiary'),
        core.install(cluster),
        provider.install(cluster),
      ]);
      await createManaged(cluster, [colony, twin]);
    },
    async trigger(cluster) {
      await core.uninstall(cluster);
      await core.silent(cluster);
      for (const object of [colony, twin]) await cluster.delete(object);
    },
    expected: [
      { code: 'controller-missing', confidence: 'possible', objects: [colony], mentions: ['apiary-core'] },
    ],
    twins: [twin],
    targets: [colony],
  });
}

/** One provider was uninstalled and one was never installed, or the core was uninstalled. The others keep running. */
export const splitProjects = [providerGone(), coreGone()];
