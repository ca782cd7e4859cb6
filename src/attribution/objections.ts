import { grantsOf } from '../rbac/grants.ts';
import { Types } from '../snapshot/types.ts';
import { type Candidate, has, type Ruling } from './candidates.ts';
import { isPlausible } from './choice.ts';
import { isMismatch, TIE_CLASSES } from './identity.ts';
import { compareInstalls } from './installs.ts';
import type { Scene } from './life.ts';
import { areRelated } from './names.ts';
import { groupsWrittenBy } from './permissions.ts';
import { driverOfPrincipal, runsSidecar } from './sidecars.ts';
import { departedNamesakes, likelyNamesake } from './traces.ts';

// A project's controllers share a field manager, have RBAC for each other's types and log each other's objects.
// These rules keep the one that is left from being named for the one that has gone. They clear nothing: a workload
// that is passed over keeps the verdict at `possible`.

interface Objection {
  name: string;
  /** `own` are the API groups of the types that it is the controller of. Empty if this type may be among them. */
  because: (candidate: Candidate, scene: Scene, own: string[]) => string | false;
}

export const objections: Objection[] = [
  {
    name: 'installed-apart',
    // One operator's CRDs may come in several releases, while a project's own label says that it has another part.
    because: (candidate, scene, own) =>
      own.length > 0 &&
      compareInstalls(
        scene.view,
        scene.inquiry,
        candidate.principal.workload,
        hadAnother(candidate, scene),
      ) === 'apart' &&
      'is the controller of other types, and was installed with other CRDs',
  },
  {
    name: 'reads-only',
    because: (candidate, scene, own) => {
      const { objects, type } = scene.inquiry;
      const { update, reconcile } = candidate.permissions;
      if (own.length === 0 || own.includes(type.group) || reconcile) return false;
      return (
        (update === 'none' ||
          (objects.some(({ body }) => body?.conditions?.length) && hadAnother(candidate, scene))) &&
        `is the controller of ${own[0]}, and may not write the status of ${type.kind} objects`
      );
    },
  },
  {
    name: 'outlived-controller',
    because: (candidate, scene, own) => {
      const { view, inquiry, traces, acts } = scene;
      if (own.length === 0 || own.includes(inquiry.type.group)) return false;
      // Any scaffolded operator may have left, so a namesake counts only against a silent part of the same project.
      const isSilentSibling =
        candidate.health.state === 'running' &&
        acts.length === 0 &&
        own.some((group) => areRelated(group, inquiry.type.group));
      return (
        (traces.length > 0 ||
          !!likelyNamesake(view, inquiry) ||
          (isSilentSibling &&
            (isMismatch(inquiry, candidate) || departedNamesakes(view, inquiry).length > 0))) &&
        `is the controller of ${own[0]}, and its role does not name the status of ${inquiry.type.kind} objects`
      );
    },
  },
  {
    name: 'only-waits',
    because: (candidate, { inquiry }) =>
      has(candidate, 'mentions') &&
      !isPlausible(inquiry, candidate) &&
      'names the object in its log only while it works on another',
  },
];

/** Whether anything shows that the type had a controller other than this workload. */
function hadAnother(candidate: Candidate, { view, inquiry, traces, candidates }: Scene): boolean {
  return (
    traces.length > 0 ||
    isMismatch(inquiry, candidate) ||
    candidates.some((other) => other !== candidate && other.permissions.namesStatus) ||
    !!likelyNamesake(view, inquiry)
  );
}

/** A role that names the status of some types, and not of this one, is that of the controller of those. */
function ownGroupsOf({ view, inquiry }: Scene, { principal, permissions }: Candidate): string[] {
  if (!inquiry.native || inquiry.foreign || permissions.namesStatus) return [];
  if (compareInstalls(view, inquiry, principal.workload) === 'together') return [];
  const own = [...new Set(groupsWrittenBy(grantsOf(view, principal.user), true))];
  // A controller may put a finalizer that is named after its own API group on a sibling's type.
  const [namedAfter = inquiry.type.group] = [inquiry.type.group, ...own]
    .filter((group) => `.${inquiry.domain}`.endsWith(`.${group}`))
    .sort((a, b) => b.length - a.length);
  return namedAfter === inquiry.type.group ? own : [];
}

/** These outrank identity: the sidecars of all drivers share a field manager, and snapshot-controller logs every snapshot. */
function whyNotTheSidecar(candidate: Candidate, { view, inquiry }: Scene): Ruling | undefined {
  const { principal, permissions, ties, logsError } = candidate;
  const [sidecar] = inquiry.entry?.controller.containers ?? [];
  // A provisioner that is no CSI driver puts the same finalizer on its volumes.
  if (!inquiry.entry?.controller.perCsiDriver || (inquiry.typeKey === Types.volume && !inquiry.driver))
    return undefined;
  const served = driverOfPrincipal(view, inquiry, principal);
  if (served?.own && served.by === 'Lease') return undefined;
  if (runsSidecar(inquiry, principal) || has(candidate, 'manager'))
    return served && !served.own && (served.by !== 'name' || !logsError)
      ? { rule: 'other-driver', reason: `belongs to CSI driver ${served.driver}, going by its ${served.by}` }
      : undefined;
  return ties.size > 0 || permissions.update === 'specific'
    ? { rule: 'no-sidecar', reason: `has no ${sidecar} container` }
    : undefined;
}

export function whyPassedOver(candidate: Candidate, scene: Scene): Ruling | undefined {
  const foreign = whyNotTheSidecar(candidate, scene);
  if (foreign) return foreign;
  if ([...candidate.ties.keys()].some((tie) => TIE_CLASSES[tie] === 'identity')) return undefined;
  const own =
    candidate.ties.size > 0 || isPlausible(scene.inquiry, candidate) ? ownGroupsOf(scene, candidate) : [];
  for (const { name, because } of objections) {
    const reason = because(candidate, scene, own);
    if (reason) return { rule: name, reason };
  }
  return undefined;
}
