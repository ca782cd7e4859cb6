import type { Action } from '../../actions/action.ts';
import { whyWriteForbidden } from '../../actions/effects.ts';
import { storageOf } from '../../actions/volume-data.ts';
import { readStored } from '../../collect/stored.ts';
import { ApiError } from '../../kube/api-error.ts';
import type { Reader } from '../../kube/reader.ts';
import { at, textAt } from '../../model/json.ts';
import {
  describeUidMentions,
  isUpdatedBy,
  staleUidAdvice,
  type UidMention,
  type UidSearch,
  uidMentionsIn,
  uidUpdatesFor,
} from '../../plan/rescue/references.ts';
import type { Advice, Replacement } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { distilCrd } from '../../snapshot/distil/crd.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { hasSeveralVersions } from '../../snapshot/stored-version.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { addressOf } from '../guarded-write.ts';

/** Returns true for types that only record the past. No controller follows a UID in them. */
const isHistory = (type: ObjectType): boolean =>
  [Types.event, 'controllerrevisions.apps'].includes(typeKey(type)) || type.kind.endsWith('PolicyReport');
/** Secret values are never read, and a CRD's schema is large and refers to no object. */
const METADATA_ONLY = ['secrets', Types.crd];

/** Like `losslessVersionOf`, but fetches the CRD, which the planner may not have read. */
async function storedVersionOf(reader: Reader, type: ObjectType): Promise<string> {
  const { version, versions = [] } = type;
  if (!hasSeveralVersions(type)) return version;
  const crd = await readStored(reader, addressOf({ type: Types.crd, name: typeKey(type) }));
  return versions.find((each) => each === distilCrd(crd).crd?.storage) ?? version;
}

/** Searches every type that has objects for the old UID: in all namespaces if allowed, or else in the object's. */
async function findUidMentions(
  reader: Reader,
  view: View,
  search: UidSearch,
): Promise<{ mentions: UidMention[]; unread: string[]; unreadElsewhere: string[] }> {
  const unread: string[] = [];
  const unreadElsewhere: string[] = [];
  const list = async (type: ObjectType, namespace?: string): Promise<UidMention[]> => {
    const key = typeKey(type);
    const version = await storedVersionOf(reader, type);
    const keep = (raw: unknown): UidMention[] => {
      const [namespace, name = '', uid = ''] = ['namespace', 'name', 'uid'].map((field) =>
        textAt(at(raw, 'metadata'), field),
      );
      const pinned = version !== type.version || !!type.conversionFailure;
      return uidMentionsIn(
        search,
        { type: key, kind: type.kind, version, pinned, namespace, name, uid },
        raw,
      );
    };
    const address = { ...type, version, namespace };
    const { items } = await (METADATA_ONLY.includes(key)
      ? reader.listMetadata(address, (metadata) => keep({ metadata }), { details: true })
      : reader.listEach(address, keep));
    return items.flat();
  };
  const failed = (error: unknown): undefined => {
    if (!(error instanceof ApiError)) throw error;
  };
  const { namespace } = search.target;
  const types = view.snapshot.types.filter(
    (type) =>
      !isHistory(type) &&
      (typeKey(type) === search.target.type ||
        view.coverage(typeKey(type)) !== 'whole' ||
        view.objects.select(typeKey(type)).length > 0),
  );
  const found = await Promise.all(
    types.map(async (type) => {
      const all = await list(type).catch(failed);
      if (all) return all;
      const own = type.namespaced && namespace ? await list(type, namespace).catch(failed) : undefined;
      (own ? unreadElsewhere : unread).push(typeKey(type));
      return own ?? [];
    }),
  );
  return { mentions: found.flat(), unread: unread.sort(), unreadElsewhere: unreadElsewhere.sort() };
}

function searchFor(
  view: View,
  step: Step,
  { target, dependents, content }: Replacement,
  saved: unknown,
): UidSearch {
  const volumes = step.actions.flatMap((action) => (action.do === 'reserve' ? action.target : []));
  const bound = content ? [content.source, content.copy] : volumes;
  const handles = bound
    .flatMap((each) => view.objects.get(each) ?? [])
    .map((each) => storageOf(each).handle ?? '');
  // The old VolumeSnapshotContent is deleted, so a field that contains its name is stale too.
  const boundNames = [...handles, ...(content ? [content.copy] : volumes).map(({ name }) => name)].filter(
    (name) => name.includes(target.uid),
  );
  return { target, dependents, bound, boundNames, deletedAt: textAt(saved, 'metadata', 'deletionTimestamp') };
}

interface ReferenceUpdater {
  /** The UID of the new object. */
  uid: string | undefined;
  /** Applies the actions, and returns those not applied. Undefined if, say, another client created the new object. */
  write?(actions: Action[]): Promise<Action[]>;
}

/**
 * Finds every field that contains the old UID, and replaces the UID where that is certainly correct. Without an
 * `updater`, only reports what would happen. `isClean` is false if any field still contains the old UID.
 */
export async function updateUidReferences(
  reader: Reader,
  view: View,
  step: Step,
  replacement: Replacement,
  saved: unknown,
  updater?: ReferenceUpdater,
): Promise<{ isClean: boolean; advice: Advice[] }> {
  const { target } = replacement;
  const { mentions, unread, unreadElsewhere } = await findUidMentions(
    reader,
    view,
    searchFor(view, step, replacement, saved),
  );
  const proposed = uidUpdatesFor(mentions, target).filter(
    (action) => !whyWriteForbidden(view, action) && (!updater || updater.write),
  );
  const unapplied = (proposed.length > 0 && (await updater?.write?.(proposed))) || [];
  const updates = proposed.filter((action) => !unapplied.includes(action));
  const stale = mentions.filter((each) => !isUpdatedBy(each, updates));
  const updated = mentions.filter((each) => !stale.includes(each));
  const gaps = [
    unread.length > 0 && listOf(unread),
    unreadElsewhere.length > 0 && `${listOf(unreadElsewhere)} in other namespaces`,
  ].filter(Boolean);
  const texts = [
    !updater && updated.length > 0 && `The new UID would be written to ${describeUidMentions(updated)}.`,
    gaps.length > 0 &&
      `Could not list these types to search for the old UID ${target.uid}: ${gaps.join('; ')}.`,
  ];
  return {
    isClean: stale.length === 0,
    advice: [
      ...texts.flatMap((text) => (text ? { text } : [])),
      ...staleUidAdvice(stale, target, updater?.uid),
    ],
  };
}
