import { setTimeout as sleep } from 'node:timers/promises';
import { describeRef, groupOf, pluralOf, ref } from './api/ref.ts';
import { establish } from './manifests/custom-type.ts';

/** Every stand-in operator renews its Lease within this time. */
const SIGN_OF_LIFE = 3000;

/**
 * Fills in a scenario's defaults, and turns the manifests in `expected`, `twins` and `targets` into
 * refs and arguments. A `sibling` (see operator/sample.ts) is set up alongside and counts as a twin.
 *
 * Each `expected` cause has a code and objects, and optionally a confidence and strings that it `mentions` or `omits`.
 * `twins` are similar healthy objects, which must get no cause other than `unknown`. `trigger` resolves once the
 * deletion hangs and the evidence exists. `targets` scope a run to this scenario. `unblockFlags` are the flags that
 * unblock needs besides the risk level `clearsAt`. `parts` are objects that tests refer to by name.
 */
export function defineScenario({ sibling, expected, twins = [], install, trigger, ...rest }) {
  const crds = [...(rest.crds ?? []), ...(sibling?.crds ?? [])];
  return {
    shareable: true,
    ...rest,
    crds,
    expected: expected.map((cause) => ({ ...cause, objects: cause.objects.map(ref) })),
    twins: [...twins, ...(sibling ? [sibling.object] : [])].map(ref),
    targets: targetArguments(rest.targets),
    async install(cluster) {
      await establish(cluster, crds);
      await install(cluster);
      await sibling?.install(cluster);
    },
    async trigger(cluster) {
      if (sibling) await cluster.delete(sibling.object);
      await trigger(cluster);
    },
  };
}

/** Command line arguments that name these objects. The namespaced ones must share a namespace. */
export function targetArguments(objects) {
  const refs = objects.map(ref);
  const namespace = refs.find((object) => object.namespace)?.namespace;
  const names = refs.map(
    (object) => `${[pluralOf(object), groupOf(object)].filter(Boolean).join('.')}/${object.name}`,
  );
  return namespace ? [...names, '-n', namespace] : names;
}

/** `minVersion` is a minor version: 33 for Kubernetes 1.33. */
export const runsOn = (cluster, scenario) => cluster.minor >= (scenario.minVersion ?? 0);

/**
 * Installs and then triggers the scenarios that this server version supports, and returns them.
 * A scenario that breaks the whole cluster is triggered last.
 */
export async function stage(cluster, scenarios) {
  const staged = scenarios.filter((scenario) => runsOn(cluster, scenario));
  const named = (scenario, work) =>
    work.catch((error) => {
      throw new Error(`Scenario ${scenario.name}: ${error.message}`, { cause: error });
    });
  const install = (some) => Promise.all(some.map((scenario) => named(scenario, scenario.install(cluster))));
  // An operator that can update everything is ruled out only if it is older than the object. Times are in seconds.
  const broad = staged.filter(({ broadRbac }) => broadRbac);
  await install(broad);
  if (broad.length > 0) await sleep(1000);
  await install(staged.filter(({ broadRbac }) => !broadRbac));
  // An operator that is installed after another's last sign of life would count as a possible successor.
  if (staged.length > 1) await sleep(SIGN_OF_LIFE);
  const together = staged.filter(({ shareable }) => shareable);
  await Promise.all(together.map((scenario) => named(scenario, scenario.trigger(cluster))));
  for (const scenario of staged) if (!scenario.shareable) await named(scenario, scenario.trigger(cluster));
  for (const scenario of staged) await named(scenario, assertHanging(cluster, scenario));
  return staged;
}

/** Throws unless every object that should be stuck is still Terminating, and every twin still exists. */
export async function assertHanging(cluster, { expected, twins }) {
  for (const object of expected.flatMap((cause) => cause.objects)) {
    if (!(await cluster.get(object))?.metadata.deletionTimestamp)
      throw new Error(`${describeRef(object)} does not hang`);
  }
  for (const twin of twins)
    if (!(await cluster.exists(twin))) throw new Error(`${describeRef(twin)} no longer exists`);
}
