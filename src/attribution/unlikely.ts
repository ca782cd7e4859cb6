import { grantsOf } from '../rbac/grants.ts';
import { Types } from '../snapshot/types.ts';
import { type Candidate, hasTie, type Ruling } from './candidates.ts';
import { isPlausible } from './choice.ts';
import { isFieldManagerMismatch, TIE_CLASSES } from './identity.ts';
import { compareInstalls } from './installs.ts';
import { areRelatedDomains } from './names.ts';
import { groupsWrittenBy } from './permissions.ts';
import { driverOfPrincipal, runsSidecar } from './sidecars.ts';
import type { CandidateContext } from './signs-of-life.ts';
import { deletedWorkloadsWithSameManager, likelyDeletedController } from './traces.ts';

// Controllers of one project share a field manager, have RBAC for each other's types and log each other's objects.
// These rules keep a surviving controller from being mistaken for a deleted one. They mark a workload as unlikely
// without ruling it out, so the verdict stays at `possible`.

interface UnlikelyRule {
  name: string;
  /** `own` lists the API groups that the candidate controls; empty if it may control this type too. */
  because: (candidate: Candidate, scene: CandidateContext, own: string[]) => string | false;
}

export const unlikelyRules: UnlikelyRule[] = [
  {
    name: 'installed-apart',
    // One operator's CRDs may span several releases, but a project's own label does identify a separate component.
    because: (candidate, scene, own) =>
      own.length > 0 &&
      compareInstalls(
        scene.view,
        scene.inquiry,
        candidate.principal.workload,
        hadAnotherController(candidate, scene),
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
          (objects.some(({ body }) => body?.conditions?.length) && hadAnotherController(candidate, scene))) &&
        `is the controller of ${own[0]}, and cannot update the status of ${type.kind} objects`
      );
    },
  },
  {
    name: 'outlived-controller',
    because: (candidate, scene, own) => {
      const { view, inquiry, traces, acts } = scene;
      if (own.length === 0 || own.includes(inquiry.type.group)) return false;
      // Many scaffolded operators share a field manager. A deleted one counts only against an inactive sibling.
      const isSilentSibling =
        candidate.health.state === 'running' &&
        acts.length === 0 &&
        own.some((group) => areRelatedDomains(group, inquiry.type.group));
      return (
        (traces.length > 0 ||
          !!likelyDeletedController(view, inquiry) ||
          (isSilentSibling &&
            (isFieldManagerMismatch(inquiry, candidate) ||
              deletedWorkloadsWithSameManager(view, inquiry).length > 0))) &&
        `is the controller of ${own[0]}, and its role does not list the status of ${inquiry.type.kind} objects`
      );
    },
  },
  {
    name: 'only-waits',
    because: (candidate, { inquiry }) =>
      hasTie(candidate, 'mentions') &&
      !isPlausible(inquiry, candidate) &&
      'logs the object only while working on a different object',
  },
];

/** Returns true if there is evidence that the type had a controller other than this workload. */
function hadAnotherController(
  candidate: Candidate,
  { view, inquiry, traces, candidates }: CandidateContext,
): boolean {
  return (
    traces.length > 0 ||
    isFieldManagerMismatch(inquiry, candidate) ||
    candidates.some((other) => other !== candidate && other.permissions.namesStatus) ||
    !!likelyDeletedController(view, inquiry)
  );
}

/** Returns the API groups that the candidate controls: its role lists their status, but not this type's status. */
function ownGroupsOf({ view, inquiry }: CandidateContext, { principal, permissions }: Candidate): string[] {
  if (!inquiry.native || inquiry.foreign || permissions.namesStatus) return [];
  if (compareInstalls(view, inquiry, principal.workload) === 'together') return [];
  const own = [...new Set(groupsWrittenBy(grantsOf(view, principal.user), true))];
  // A controller may put a finalizer that is named after its own API group on a sibling's type.
  const [namedAfter = inquiry.type.group] = [inquiry.type.group, ...own]
    .filter((group) => `.${inquiry.domain}`.endsWith(`.${group}`))
    .sort((a, b) => b.length - a.length);
  return namedAfter === inquiry.type.group ? own : [];
}

/** Overrides identity ties: all drivers' sidecars share a field manager, and snapshot-controller logs all snapshots. */
function whyNotTheSidecar(candidate: Candidate, { view, inquiry }: CandidateContext): Ruling | undefined {
  const { principal, permissions, ties, logsError } = candidate;
  const [sidecar] = inquiry.entry?.controller.containers ?? [];
  // A non-CSI provisioner puts the same finalizer on its PVs.
  if (!inquiry.entry?.controller.perCsiDriver || (inquiry.typeKey === Types.volume && !inquiry.driver))
    return undefined;
  const served = driverOfPrincipal(view, inquiry, principal);
  if (served?.own && served.by === 'Lease') return undefined;
  if (runsSidecar(inquiry, principal) || hasTie(candidate, 'manager'))
    return served && !served.own && (served.by !== 'name' || !logsError)
      ? {
          rule: 'other-driver',
          reason: `belongs to CSI driver ${served.driver}, according to its ${served.by}`,
        }
      : undefined;
  return ties.size > 0 || permissions.update === 'specific'
    ? { rule: 'no-sidecar', reason: `has no ${sidecar} container` }
    : undefined;
}

export function whyUnlikely(candidate: Candidate, scene: CandidateContext): Ruling | undefined {
  const foreign = whyNotTheSidecar(candidate, scene);
  if (foreign) return foreign;
  if ([...candidate.ties.keys()].some((tie) => TIE_CLASSES[tie] === 'identity')) return undefined;
  const own =
    candidate.ties.size > 0 || isPlausible(scene.inquiry, candidate) ? ownGroupsOf(scene, candidate) : [];
  for (const { name, because } of unlikelyRules) {
    const reason = because(candidate, scene, own);
    if (reason) return { rule: name, reason };
  }
  return undefined;
}
