import { cascadeFlag } from '../actions/command.ts';
import { releaseNotFound } from '../diagnosis/release.ts';
import { type Command, invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import type { Propagation } from '../safety/cascade.ts';
import { cascadeOf, deleteStarts } from '../safety/cascade.ts';
import { recordsOf } from '../snapshot/managed-by.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf } from '../text/phrases.ts';
import { commandLine } from '../text/shell.ts';
import { hasKeepPolicy } from './kept.ts';
import { describeDeletion } from './lineage.ts';
import { type Installed, membersOf } from './membership.ts';

export type { Installed };

interface Explained {
  object: KubeObject;
  reason: string;
}

/** The predicted result of `helm uninstall`. */
export interface Uninstall {
  release: Named;
  command: Command;
  roots: KubeObject[];
  kept: KubeObject[];
  /** Objects that are marked for Helm to keep, but would be deleted anyway. */
  notKept: Explained[];
  /** Objects with the release's annotations that Helm may not have installed. Only Helm is allowed to delete them. */
  uncertain: Explained[];
  /** True if a Secret or ConfigMap records the release. If none does, it may still be installed with SQL storage. */
  recorded: boolean;
  /** True if the release has no such record, and all its roots are already terminating. */
  isUninstalled: boolean;
}

export function uninstallCommand({ name, namespace }: Named, propagation: Propagation): Command {
  return invoke(
    'helm',
    'uninstall',
    name,
    '-n',
    namespace,
    cascadeFlag(propagation),
    '--wait',
    '--timeout',
    '5m',
  );
}

/** Returns the objects of a release, which may be none. */
export function releaseContentOf(
  view: View,
  release: Named,
  installed: Installed[],
  propagation: Propagation,
): Uninstall {
  const members = membersOf(view, release, installed);
  const roots = members.flatMap(({ object, keptByChart, doubt }) => (keptByChart || doubt ? [] : object));
  const cascade = cascadeOf(view, deleteStarts(roots, propagation));
  const isDeleted = ({ object }: { object: KubeObject }): boolean => cascade.deletions.has(object);
  const recorded = recordsOf(view, release).length > 0;
  return {
    release,
    command: uninstallCommand(release, propagation),
    roots,
    kept: members.flatMap((each) => (each.keptByChart && !isDeleted(each) ? each.object : [])),
    notKept: members
      .filter((each) => hasKeepPolicy(each.object) && isDeleted(each))
      .map(({ object, keptBy, keptByChart }) => ({
        object,
        reason: keptByChart
          ? describeDeletion(view, cascade, object)
          : `${view.label(object)} got the annotation from ${listOf(keptBy)}, and Helm obeys only the one in the chart.`,
      })),
    uncertain: members.flatMap(({ object, keptByChart, doubt }) =>
      doubt && !keptByChart && !isDeleted({ object }) ? { object, reason: doubt } : [],
    ),
    recorded,
    isUninstalled: !recorded && roots.every(({ deletionTimestamp }) => deletionTimestamp),
  };
}

/** Like `releaseContentOf`, but throws if there is nothing to uninstall. */
export function uninstallOf(
  view: View,
  release: Named,
  installed: Installed[],
  propagation: Propagation,
): Uninstall {
  const uninstall = releaseContentOf(view, release, installed, propagation);
  const { isUninstalled, roots, kept, uncertain } = uninstall;
  if (!isUninstalled || uncertain.some(({ object }) => !object.deletionTimestamp)) return uninstall;
  const left = roots.length + kept.length + uncertain.length;
  if (left === 0) throw releaseNotFound(view, release);
  throw new UserError(
    `Helm release ${release.name} in namespace ${release.namespace} has nothing left to delete: it has ${count(left, 'object')}, terminating or kept`,
    `To see what is stuck, run diagnose ${commandLine('--release', release.name, '-n', release.namespace)}.`,
  );
}
