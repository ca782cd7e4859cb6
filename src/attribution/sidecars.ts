// Every CSI driver runs the same sidecars under the same names, with the same RBAC. Only the driver tells them apart.
import { templateOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Inquiry } from './inquiry.ts';
import { imageNameOf, type Principal, usesName } from './principals.ts';

/** Formats a driver name as the sidecars do in their Lease and finalizer names. */
const dashed = (driver: string): string => driver.toLowerCase().replace(/[^a-z0-9]/g, '-');

export function describeSidecar({ entry, driver }: Inquiry): string | undefined {
  const [name] = (entry?.controller.perCsiDriver && entry.controller.containers) || [];
  return name && `${name} sidecar${driver ? ` of CSI driver ${driver}` : ''}`;
}

export function runsSidecar({ entry }: Inquiry, principal: Principal): boolean {
  const containers = templateOf(principal.workload)?.containers ?? [];
  return !!entry?.controller.containers?.some(
    (each) =>
      usesName(principal, each) ||
      containers.some(({ name, image }) => name === each || imageNameOf(image).includes(each)),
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

/** The CSI driver of a workload. `own`: it is the inquiry's driver. A match by `name` is only a hint. */
export interface DriverMatch {
  own: boolean;
  driver: string;
  by: 'Lease' | 'pod template' | 'name';
}

const othersThan = (view: View, driver: string): string[] =>
  driversIn(view).filter((each) => dashed(each) !== dashed(driver));

/** Returns the drivers that the Leases are named after, by the conventions of the CSI sidecars. */
function driversOfLeases(known: string[], leases: KubeObject[]): string[] {
  return leases.flatMap(({ name }) => {
    const suffix = /^external-[a-z-]+?-leader-(.+)/.exec(name)?.[1];
    return known.find((each) => dashed(each) === dashed(suffix ?? name)) ?? suffix ?? [];
  });
}

/** Returns true if a Lease is named after the inquiry's driver, or the finalizer is not a CSI sidecar's. */
export function leasesMatchDriver({ driver }: Inquiry, leases: KubeObject[]): boolean {
  return !driver || driversOfLeases([driver], leases).includes(driver);
}

/** Returns the CSI driver that a workload belongs to; undefined if unknown. */
export function driverOfPrincipal(
  view: View,
  { driver }: Inquiry,
  principal: Principal,
): DriverMatch | undefined {
  if (!driver) return undefined;
  const { account, workload, aliases, leases } = principal;
  const known = [driver, ...othersThan(view, driver)];
  const served = (by: DriverMatch['by'], found: string[]): DriverMatch | undefined =>
    found[0] ? { own: found.includes(driver), driver: found[0], by } : undefined;
  const { labels = {}, driverNames = [] } = templateOf(workload) ?? {};
  const declared = [...driverNames, ...Object.values(labels)].map(dashed);
  const text = `-${dashed([account.namespace, account.name, workload?.name, ...aliases, ...declared].join('-'))}`;
  // Use only words that are unique to one driver. "csi" and "driver" apply to all of them.
  const wordsOf = (each: string): string[] => dashed(each).split('-').slice(0, -1);
  const isNamed = (each: string): boolean =>
    wordsOf(each).some(
      (word) =>
        !['csi', 'driver'].includes(word) &&
        text.includes(`-${word}`) &&
        known.every((other) => other === each || !wordsOf(other).includes(word)),
    );
  return (
    served('Lease', driversOfLeases(known, leases)) ??
    served(
      'pod template',
      known.filter((each) => declared.includes(dashed(each))),
    ) ??
    served('name', known.filter(isNamed))
  );
}

/** Returns true if a Lease or pod template names the driver, the cluster has no other, or no driver is involved. */
export function belongsToDriver(view: View, inquiry: Inquiry, principal: Principal): boolean {
  const served = driverOfPrincipal(view, inquiry, principal);
  if (served && served.by !== 'name') return served.own;
  const isAllRead = [Types.csiDriver, Types.volume].every((type) => view.coverage(type) !== 'none');
  return !inquiry.driver || (isAllRead && othersThan(view, inquiry.driver).length === 0);
}
