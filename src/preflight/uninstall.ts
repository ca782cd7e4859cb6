import { bearsRelease, hasRecord, releaseNotFound } from '../diagnosis/release.ts';
import { type Command, invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import type { Propagation } from '../safety/cascade.ts';
import { cascadeOf, deleting } from '../safety/cascade.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf } from '../text/phrases.ts';
import { commandLine } from '../text/shell.ts';
import { KEEP, saysKeep } from './kept.ts';
import { describeDeletion } from './lineage.ts';
import { cascadeFlag } from './order.ts';

/** An object that bears a release's annotations. */
export interface Installed {
  ref: ObjectRef;
  /** The field managers of its resource policy. */
  keptBy: string[];
}

/** What `helm uninstall` would do. */
export interface Uninstall {
  release: Named;
  command: Command;
  roots: KubeObject[];
  kept: KubeObject[];
  /** Marked for Helm to keep, and deleted all the same. */
  notKept: { object: KubeObject; reason: string }[];
}

/** The field manager is the program's name: helm, or one that embeds it, such as Flux's helm-controller. */
const isHelm = (manager: string): boolean => /helm/i.test(manager);

/** A controller may copy its object's annotations to a dependent, as a Deployment's does to each ReplicaSet. */
function isCopy(view: View, object: KubeObject, release: Named): boolean {
  return (
    !object.managers?.some(({ name }) => isHelm(name)) &&
    ownersOf(view, object).some((owner) => bearsRelease(owner, release))
  );
}

export function uninstallOf(
  view: View,
  release: Named,
  installed: Installed[],
  propagation: Propagation,
): Uninstall {
  const members = installed.flatMap(({ ref, keptBy }) => {
    const object = view.objects.get(ref);
    if (!object || isCopy(view, object, release)) return [];
    const marked = !object.deletionTimestamp && saysKeep(object.annotations?.[KEEP]);
    // Helm reads the policy from the manifest that it stored, and not from the live object.
    return { object, keptBy, marked, spared: marked && (keptBy.length === 0 || keptBy.some(isHelm)) };
  });
  const roots = members.flatMap(({ object, spared }) => (spared ? [] : object));
  if (!hasRecord(view, release) && roots.every(({ deletionTimestamp }) => deletionTimestamp))
    throw members.length > 0 ? uninstalled(release, members.length) : releaseNotFound(view, release);

  const cascade = cascadeOf(view, deleting(roots, propagation));
  const marked = members.filter((each) => each.marked);
  return {
    release,
    command: invoke(
      'helm',
      'uninstall',
      release.name,
      '-n',
      release.namespace,
      cascadeFlag(propagation),
      '--wait',
    ),
    roots,
    kept: marked.flatMap(({ object }) => (cascade.deletions.has(object) ? [] : object)),
    notKept: marked
      .filter(({ object }) => cascade.deletions.has(object))
      .map(({ object, keptBy, spared }) => ({
        object,
        reason: spared
          ? describeDeletion(view, cascade, object)
          : `${view.label(object)} got the annotation from ${listOf(keptBy)}, and Helm obeys only the one in the chart.`,
      })),
  };
}

function uninstalled({ name, namespace }: Named, left: number): UserError {
  return new UserError(
    `Helm release ${name} in namespace ${namespace} is uninstalled already, and left ${count(left, 'object')} behind`,
    `To see what is stuck, run diagnose ${commandLine('--release', name, '-n', namespace)}.`,
  );
}
