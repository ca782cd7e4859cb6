import type { Action } from '../../actions/action.ts';
import { whyUntouchable } from '../../actions/reach.ts';
import { storageOf } from '../../actions/volume-data.ts';
import { readStored } from '../../collect/stored.ts';
import { ApiError } from '../../kube/api-error.ts';
import type { Reader } from '../../kube/reader.ts';
import { at, textAt } from '../../model/json.ts';
import {
  describeMentions,
  isMendedBy,
  leftAdvice,
  type Mention,
  mendsFor,
  mentionsIn,
  type UidSearch,
} from '../../plan/rescue/references.ts';
import type { Advice, Replacement } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { distilCrd } from '../../snapshot/distil/crd.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { hasChoice } from '../../snapshot/stored-version.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { addressOf } from '../guarded-write.ts';

/** These record what was, and nothing follows a UID in them. */
const isHistory = (type: ObjectType): boolean =>
  [Types.event, 'controllerrevisions.apps'].includes(typeKey(type)) || type.kind.endsWith('PolicyReport');
/** The values of Secrets are not read, and a CRD's schema is large and names no object. */
const METADATA_ONLY = ['secrets', Types.crd];

/** As `wholeVersionOf`, for a type whose CRD the plan had no reason to read. */
async function storedVersionOf(reader: Reader, type: ObjectType): Promise<string> {
  const { version, versions = [] } = type;
  if (!hasChoice(type)) return version;
  const crd = await readStored(reader, addressOf({ type: Types.crd, name: typeKey(type) }));
  return versions.find((each) => each === distilCrd(crd).crd?.storage) ?? version;
}

/** Lists every type that has objects, in the whole cluster or else in the object's namespace. */
async function findMentions(
  reader: Reader,
  view: View,
  search: UidSearch,
): Promise<{ mentions: Mention[]; unread: string[]; unreadElsewhere: string[] }> {
  const unread: string[] = [];
  const unreadElsewhere: string[] = [];
  const list = async (type: ObjectType, namespace?: string): Promise<Mention[]> => {
    const key = typeKey(type);
    const version = await storedVersionOf(reader, type);
    const keep = (raw: unknown): Mention[] => {
      const [namespace, name = '', uid = ''] = ['namespace', 'name', 'uid'].map((field) =>
        textAt(at(raw, 'metadata'), field),
      );
      const pinned = version !== type.version || !!type.conversionFailure;
      return mentionsIn(search, { type: key, kind: type.kind, version, pinned, namespace, name, uid }, raw);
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
  // The old content goes, so a field that holds its name is stale too.
  const boundNames = [...handles, ...(content ? [content.copy] : volumes).map(({ name }) => name)].filter(
    (name) => name.includes(target.uid),
  );
  return { target, dependents, bound, boundNames, deletedAt: textAt(saved, 'metadata', 'deletionTimestamp') };
}

interface Mender {
  /** Of the new object. */
  uid: string | undefined;
  /** Gives the actions that were not applied. Absent if nothing may be mended, as when someone else created the new object. */
  write?(actions: Action[]): Promise<Action[]>;
}

/**
 * Finds the old UID wherever it stands, and has it replaced where that is certainly right. Without a `mender` it only
 * says what would happen. `isClean` is false if any mention is left.
 */
export async function mendReferences(
  reader: Reader,
  view: View,
  step: Step,
  replacement: Replacement,
  saved: unknown,
  mender?: Mender,
): Promise<{ isClean: boolean; advice: Advice[] }> {
  const { target } = replacement;
  const { mentions, unread, unreadElsewhere } = await findMentions(
    reader,
    view,
    searchFor(view, step, replacement, saved),
  );
  const proposed = mendsFor(mentions, target).filter(
    (action) => !whyUntouchable(view, action) && (!mender || mender.write),
  );
  const unapplied = (proposed.length > 0 && (await mender?.write?.(proposed))) || [];
  const mends = proposed.filter((action) => !unapplied.includes(action));
  const left = mentions.filter((each) => !isMendedBy(each, mends));
  const mended = mentions.filter((each) => !left.includes(each));
  const gaps = [
    unread.length > 0 && listOf(unread),
    unreadElsewhere.length > 0 && `${listOf(unreadElsewhere)} in other namespaces`,
  ].filter(Boolean);
  const texts = [
    !mender && mended.length > 0 && `The new UID would be written to ${describeMentions(mended)}.`,
    gaps.length > 0 &&
      `Not searched for its old UID ${target.uid}, as they could not be listed: ${gaps.join('; ')}.`,
  ];
  return {
    isClean: left.length === 0,
    advice: [...texts.flatMap((text) => (text ? { text } : [])), ...leftAdvice(left, target, mender?.uid)],
  };
}
