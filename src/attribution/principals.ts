import { launcherCommands } from '../catalog/tools.ts';
import { groupBy } from '../model/group-by.ts';
import { grantsBySubject } from '../rbac/grants.ts';
import { accountOf, userOf } from '../rbac/identity.ts';
import { templateOf } from '../snapshot/facts.ts';
import { compareText } from '../snapshot/object-index.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, type Listing, type View, weakest } from '../snapshot/view.ts';
import { leaseHolderOf, ownerNameOf } from './lease-holders.ts';
import { electionLeases } from './leases.ts';
import { isClientOrComponent, isDistinctive, matchesAnyGlob } from './names.ts';

const WORKLOAD_TYPES = [Types.deployment, Types.statefulSet, Types.daemonSet, Types.cronJob];

/** A possible controller: a workload, or a ServiceAccount that no workload uses. */
export interface Principal {
  account: Named;
  user: string;
  workload: KubeObject | undefined;
  /** The Leases whose current or last holder is one of the workload's pods. */
  leases: KubeObject[];
  /** The workload's known field managers: those on its Leases, and the names of its programs. */
  managers: string[];
  /** `managers`, plus image and container names, which often match the name of the binary. */
  aliases: string[];
}

export function allPrincipals(view: View): Principal[] {
  return view.memo('principals', () => {
    const principals = WORKLOAD_TYPES.flatMap((type) => view.bodies(type).items).map((workload) =>
      principalOf(
        view,
        { namespace: workload.namespace ?? '', name: templateOf(workload)?.serviceAccount ?? '' },
        workload,
      ),
    );
    const used = new Set(principals.map(({ user }) => user));
    for (const [user, grants] of grantsBySubject(view)) {
      const account = accountOf(user);
      // Built-in controllers have ServiceAccounts but no workloads, and remove only their own finalizers.
      const builtIn =
        account?.namespace === 'kube-system' &&
        grants.every(({ binding }) => binding.name.startsWith('system:'));
      if (account && !used.has(user) && !builtIn) principals.push(principalOf(view, account, undefined));
    }
    return principals.sort((a, b) =>
      compareText(`${a.user} ${a.workload?.name}`, `${b.user} ${b.workload?.name}`),
    );
  });
}

function principalOf(view: View, account: Named, workload: KubeObject | undefined): Principal {
  const byHolder = view.memo('leases by holder', () =>
    groupBy(electionLeases(view).items, (lease) => {
      const holder = leaseHolderOf(view, lease);
      return holder && `${holder.namespace}/${holder.workload}`;
    }),
  );
  const leases = byHolder.get(`${account.namespace}/${workload?.name ?? account.name}`) ?? [];
  const containers = templateOf(workload)?.containers ?? [];
  const managers = [
    ...leases.flatMap(leaseManagersOf),
    ...containers.flatMap(({ program }) =>
      program && !matchesAnyGlob(launcherCommands, program) ? program : [],
    ),
  ];
  // An image may contain several programs, so use its name only if the program has no distinctive name.
  const unnamed = containers.filter(
    ({ program = '' }) => !isDistinctive(program) || matchesAnyGlob(launcherCommands, program),
  );
  const aliases = [...managers, ...unnamed.flatMap(({ name, image }) => [name, imageNameOf(image)])];
  return { account, user: userOf(account), workload, leases, managers, aliases };
}

/** Returns a Lease's field managers. By default, a controller uses the same one for its Lease and its finalizers. */
export function leaseManagersOf(lease: KubeObject): string[] {
  return (lease.managers ?? []).flatMap(({ name }) => (isClientOrComponent(name) ? [] : name));
}

export function repositoryOf(image: string): string {
  return image.replace(/(:[^/]*)?(@.*)?$/, '');
}

/** Returns the last path segment of an image's repository, the only part that registry mirrors preserve. */
export const imageNameOf = (image: string): string => repositoryOf(image).split('/').at(-1) ?? '';

/** Returns true if the principal could be this field manager or reporter. Many containers are named `manager`. */
export function usesName({ aliases, managers, workload }: Principal, name: string | undefined): boolean {
  if (name === undefined) return false;
  return managers.length > 0 && !isDistinctive(name)
    ? managers.includes(name)
    : aliases.includes(name) || workload?.name === name;
}

export function principalsNamed(view: View, name: string): Principal[] {
  const index = view.memo('principals by name', () => {
    const pairs = allPrincipals(view).flatMap((each) =>
      each.workload
        ? [...new Set([each.workload.name, ...each.aliases])].map((alias) => ({ alias, each }))
        : [],
    );
    return groupBy(pairs, ({ alias }) => alias);
  });
  return (index.get(name) ?? []).map(({ each }) => each);
}

export function principalsOf(view: View, user: string): Principal[] {
  return (
    view.memo('principals by user', () => groupBy(allPrincipals(view), (each) => each.user)).get(user) ?? []
  );
}

export function serviceAccountPods(view: View, { namespace, name }: Named): Listing {
  return view.bodies(Types.pod, namespace, `spec.serviceAccountName=${name}`);
}

/** Returns the principal's pods that run or should run. A pod past its deletion deadline counts as deleted. */
export function podsOf(
  view: View,
  { account, workload }: Pick<Principal, 'account' | 'workload'>,
): KubeObject[] {
  return serviceAccountPods(view, account).items.filter((pod) => {
    const facts = pod.body?.pod;
    if (facts?.template.serviceAccount !== account.name || ['Succeeded', 'Failed'].includes(facts.phase))
      return false;
    if (view.since(pod.deletionTimestamp) >= 0) return false;
    // Workloads can share a ServiceAccount.
    return !workload || !pod.owners || ownerNameOf(pod) === workload.name;
  });
}

/** Returns the pods that use the ServiceAccount but belong to none of its workloads, such as a Job's pods. */
export function strayPodsOf(view: View, account: Named): KubeObject[] {
  const user = userOf(account);
  return view.memo(`stray pods|${user}`, () => {
    const names = principalsOf(view, user).map(({ workload }) => workload?.name);
    return names.includes(undefined)
      ? []
      : podsOf(view, { account, workload: undefined }).filter((pod) => !names.includes(ownerNameOf(pod)));
  });
}

/** Returns how completely workloads and pods were read, for one ServiceAccount or for the whole cluster. */
export function workloadCoverage(view: View, account?: Named): Coverage {
  const of = (type: string): Coverage => {
    const everywhere = view.bodies(type).coverage;
    return everywhere === 'whole' || !account ? everywhere : view.bodies(type, account.namespace).coverage;
  };
  const pods = account ? serviceAccountPods(view, account).coverage : view.coverage(Types.pod);
  const others = weakest(...WORKLOAD_TYPES.map(of));
  // A dump omits types that were empty or not requested. Pods or Deployments are enough to go on.
  const partly = view.snapshot.source.type === 'dump' && (pods !== 'none' || of(Types.deployment) !== 'none');
  const all = weakest(pods, others);
  return all === 'none' && partly ? 'assumed' : all;
}

export function describePrincipal(view: View, { workload, account }: Principal): string {
  return view.label(workload ?? { type: Types.serviceAccount, ...account });
}
