// Every CSI driver runs the same sidecars under the same names, with the same RBAC. Only the driver tells them apart.
import { templateOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Inquiry } from './inquiry.ts';
import { goesBy, type Principal } from './principals.ts';

/** As the sidecars spell a driver in the names of their Leases and finalizers. */
const dashed = (driver: string): string => driver.toLowerCase().replace(/[^a-z0-9]/g, '-');

export function describeSidecar({ entry, driver }: Inquiry): string | undefined {
  const [name] = entry?.controller.containers ?? [];
  return name && `${name} sidecar${driver ? ` of CSI driver ${driver}` : ''}`;
}

export function runsSidecar({ entry }: Inquiry, principal: Principal): boolean {
  const containers = templateOf(principal.workload)?.containers ?? [];
  return !!entry?.controller.containers?.some(
    (each) =>
      goesBy(principal, each) || containers.some(({ name, image }) => name === each || image.includes(each)),
  );
}

function driversIn(view: View): string[] {
  return view.memoFor(driversIn, undefined, () => [
    ...new Set([
      ...view.objects.select(Types.csiDriver).map(({ name }) => name),
      ...view.bodies(Types.volume).items.flatMap(({ body }) => body?.volume?.driver ?? []),
    ]),
  ]);
}

/** `own`: it is the driver of the inquiry. `by`: a Lease is an identity, and a name only a hint. */
export interface Served {
  own: boolean;
  driver: string;
  by: 'Lease' | 'name';
}

/** The driver that a workload, or one that has left, belongs to. Undefined if nothing tells. */
export function driverServed(
  view: View,
  { driver }: Inquiry,
  leases: KubeObject[],
  names: (string | undefined)[],
): Served | undefined {
  if (!driver) return undefined;
  const others = driversIn(view).filter((each) => dashed(each) !== dashed(driver));
  const known = [driver, ...others];
  const elected = leases.flatMap(({ name }) => {
    const suffix = /^external-[a-z-]+?-leader-(.+)/.exec(name)?.[1];
    return known.find((each) => dashed(each) === dashed(suffix ?? name)) ?? suffix ?? [];
  });
  if (elected[0]) return { own: elected.includes(driver), driver: elected[0], by: 'Lease' };

  // Drivers of one vendor share most of their name, so the one with the most words in common is taken.
  const text = `-${dashed(names.join('-'))}-`;
  const score = (each: string): number =>
    [...new Set(dashed(each).split('-').slice(0, -1))].filter(
      (word) => word !== 'csi' && text.includes(word.length > 3 ? word : `-${word}-`),
    ).length;
  const best = known.reduce((a, b) => (score(b) > score(a) ? b : a));
  return score(best) > 0 ? { own: best === driver, driver: best, by: 'name' } : undefined;
}

export function driverOfPrincipal(view: View, inquiry: Inquiry, principal: Principal): Served | undefined {
  const { account, workload, aliases, leases } = principal;
  const labels = Object.values(templateOf(workload)?.labels ?? {});
  return driverServed(view, inquiry, leases, [
    account.namespace,
    account.name,
    workload?.name,
    ...aliases,
    ...labels,
  ]);
}
