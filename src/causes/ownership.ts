import { targetOf } from '../remedies/action.ts';
import { listOf } from '../report/phrases.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { groupOf } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Finding, Fix } from './finding.ts';

function releaseFix(
  view: View,
  dependent: KubeObject,
  owner: KubeObject,
  summary: string,
  loses?: string,
): Fix {
  const index =
    dependent.owners?.findIndex(({ uid, blockOwnerDeletion }) => uid === owner.uid && blockOwnerDeletion) ??
    0;
  return {
    summary,
    risk: 'repair',
    loses,
    actions: [{ do: 'release-owner', target: targetOf(view, dependent), ownerUid: owner.uid, index }],
  };
}

/** Derived from the references, since the collector's OwnerRefInvalidNamespace events expire. */
export function invalidOwnerReference(
  view: View,
  dependent: KubeObject,
  owner: KubeObject,
): Finding | undefined {
  const flaw = flawOf(view, dependent, owner);
  if (!flaw) return undefined;
  const stays = dependent.deletionTimestamp
    ? undefined
    : `${view.label(dependent)} stays behind. Delete it yourself if it is not needed.`;
  return {
    code: 'invalid-owner-reference',
    key: `${owner.uid}|${dependent.type}`,
    confidence: 'confirmed',
    summary: `${view.label(dependent)} blocks its owner, but ${flaw.short}.`,
    subject: view.nameOf(dependent),
    evidence: [
      {
        text: `Its reference to ${view.label(owner)} has blockOwnerDeletion. ${flaw.long}`,
        source: `ownerReferences of ${view.label(dependent)}`,
      },
    ],
    fixes: [
      releaseFix(
        view,
        dependent,
        owner,
        'Clear blockOwnerDeletion on that reference, which frees the owner.',
        stays,
      ),
    ],
  };
}

function flawOf(
  view: View,
  dependent: KubeObject,
  owner: KubeObject,
): { short: string; long: string } | undefined {
  if (owner.namespace && dependent.namespace && owner.namespace !== dependent.namespace) {
    return { short: 'lives in another namespace', long: 'An owner reference cannot cross namespaces.' };
  }
  // One that is being deleted already needs no collector.
  if (dependent.deletionTimestamp) return undefined;
  for (const { apiVersion, kind } of dependent.owners ?? []) {
    const group = groupOf(apiVersion);
    const [type] = view.typesNamed(kind, group);
    if (type?.namespaced && !dependent.namespace) {
      return {
        short: 'can never be collected',
        long: `A cluster-scoped object cannot have a namespaced ${kind} as an owner, so the garbage collector leaves it alone.`,
      };
    }
    // The collector maps a reference by its version too.
    const version = apiVersion.split('/').at(-1) ?? '';
    const unserved = type
      ? type.versions?.includes(version) === false
      : view.coverage(`${kind.toLowerCase()}.${group}`) === 'whole';
    if (unserved) {
      return {
        short: 'can never be collected',
        long: `It also names an owner of kind ${kind} (${apiVersion}), which the cluster no longer serves, so the garbage collector cannot decide on it.`,
      };
    }
  }
  return undefined;
}

/** `certain` when Kubernetes itself enforces every wait of the cycle. */
export function ownershipCycle(
  view: View,
  members: KubeObject[],
  link: { owner: KubeObject; dependent: KubeObject } | undefined,
  certain: boolean,
): Finding {
  const names = members.map((member) => view.label(member));
  const [first] = members;
  return {
    code: 'ownership-cycle',
    key: first?.uid ?? '',
    confidence: certain ? 'confirmed' : 'likely',
    summary: members.length === 1 ? `${names[0]} waits on itself.` : `${listOf(names)} wait on each other.`,
    subject: view.nameOf(link?.dependent ?? first ?? { type: '', name: '' }),
    evidence: [
      {
        text: `Each is being deleted, and waits for the next to go first${certain ? '' : ', by what their controllers say'}.`,
        source: certain ? 'ownerReferences' : 'messages',
      },
    ],
    fixes: [
      link
        ? releaseFix(
            view,
            link.dependent,
            link.owner,
            'Clear blockOwnerDeletion on one reference, which opens the cycle.',
          )
        : {
            summary:
              'Remove the reference that one of them holds to another, so that its controller can finish.',
            risk: 'repair',
          },
    ],
  };
}
