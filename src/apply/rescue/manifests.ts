// The folder in which the manifests of one Namespace or CRD are saved, and its index.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import type { Target } from '../../actions/definition.ts';
import { asRetained } from '../../actions/kinds/retain.ts';
import { writeAtomically } from '../../files/atomic-write.ts';
import { describeSystemError } from '../../files/system-error.ts';
import { UserError } from '../../model/errors.ts';
import { at } from '../../model/json.ts';
import {
  type InventoryItem,
  inSubfolder,
  type SavedManifests,
  SECRETS_TEMPLATE,
  subfolders,
} from '../../plan/rescue/salvage/inventory.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { Types } from '../../snapshot/types.ts';
import { label } from '../../text/phrases.ts';
import { fileNameFor, saveManifest } from '../backup.ts';
import { successorOf } from '../restorable.ts';
import type { Capture } from './capture.ts';
import { storedTarget } from './checkpoint.ts';
import { templateFor } from './secret-copies.ts';

/** The index has no file extension, so `kubectl apply` skips it. */
const INDEX = 'index';

const index = z.object({
  format: z.literal('stuckctl-manifests'),
  version: z.literal(1),
  home: z.string(),
  savedAt: z.string(),
  holding: z.string(),
  wasLate: z.boolean().optional(),
  container: storedTarget,
  items: z.array(
    storedTarget.extend({
      pinned: z.boolean().optional(),
      shelf: z.enum(subfolders),
      finalizers: z.array(z.string()),
      hasStatus: z.boolean(),
      volume: z.string().optional(),
      hadOwner: z.literal(true).optional(),
      atZero: z.literal(true).optional(),
      file: z.string(),
    }),
  ),
});

const manifestsRoot = (journals: string): string => join(dirname(journals), 'manifests');

/** Returns the folder for one deletion. A second run adds to it, so objects deleted in between stay saved. */
export const manifestsFolder = (journals: string, container: Target): string =>
  join(manifestsRoot(journals), fileNameFor(label(container), container.uid));

export function savedIn(folder: string): (SavedManifests & { home: string }) | undefined {
  const path = join(folder, INDEX);
  if (!existsSync(path)) return undefined;
  try {
    const found = index.parse(JSON.parse(readFileSync(path, 'utf8')));
    return {
      ...found,
      folder,
      file: join(folder, `${fileNameFor(label(found.container), found.container.uid)}.json`),
      items: found.items.map((item) => ({ ...item, file: join(folder, item.file) })),
    };
  } catch (error) {
    throw new UserError(
      `cannot read ${path}: ${at(error, 'errno') ? describeSystemError(error) : 'the file is damaged, or from a newer stuckctl'}`,
      'You can still apply the manifests in that folder. To save the remaining objects again, move the folder away.',
    );
  }
}

/** Returns the latest save of a deleted Namespace or CRD, whose UID is unknown. `home` identifies the cluster. */
export function lastSaved(
  journals: string,
  home: string,
  ref: ObjectRef & { kind: string },
): SavedManifests | undefined {
  const root = manifestsRoot(journals);
  const prefix = fileNameFor(label(ref), '').replace(/[^-]*$/, '');
  return (existsSync(root) ? readdirSync(root) : [])
    .flatMap((name) => (name.startsWith(prefix) && savedIn(join(root, name))) || [])
    .filter((each) => each.home === home && idOf(each.container) === idOf(ref))
    .sort((a, b) => a.savedAt.localeCompare(b.savedAt))
    .at(-1);
}

function manifestOf(item: InventoryItem, raw: unknown): unknown {
  // The PV was read before its reclaim policy was set to Retain.
  if (item.type === Types.volume && item.shelf === '') return asRetained(item, raw);
  return item.hasStatus && item.finalizers.length > 0 && item.shelf === 'content'
    ? successorOf({ target: item, owners: [] }, raw)
    : raw;
}

/** Saves the manifests. One saved by an earlier run is kept, because it is closer to the state before the deletion. */
export async function saveManifests(
  folder: string,
  { container, items, holding, wasLate, bodies }: Capture,
  about: { home: string; savedAt: string },
): Promise<void> {
  const earlier = savedIn(folder);
  const known = new Set(earlier?.items.map(idOf));
  const added = items.filter((item) => !known.has(idOf(item)));
  if (!earlier)
    await saveManifest(
      folder,
      container,
      container.uid,
      successorOf({ target: container, owners: [] }, bodies.get(container.uid)),
    );
  const all = [...(earlier?.items ?? [])];
  for (const item of added) {
    const manifest = manifestOf(item, bodies.get(item.uid));
    all.push({ ...item, file: await saveManifest(join(folder, item.shelf), item, idOf(item), manifest) });
  }
  const write = (name: string, text: string): Promise<void> =>
    writeAtomically(join(folder, name), text, 0o600).catch((error: unknown) => {
      throw new UserError(
        `cannot write ${join(folder, name)}: ${describeSystemError(error)}`,
        'Free up disk space, and rerun this command immediately.',
      );
    });
  const templates = inSubfolder(added, 'secrets').map((item) => templateFor(item, bodies.get(item.uid)));
  if (templates.length > 0) {
    const before =
      earlier && inSubfolder(earlier.items, 'secrets').length > 0
        ? readFileSync(join(folder, SECRETS_TEMPLATE), 'utf8')
        : '';
    await write(SECRETS_TEMPLATE, before + templates.join(''));
  }
  // Write the index last, so that after a kill it never lists a file that was not written.
  const listed = all.map((item) => ({ ...item, file: relative(folder, item.file) }));
  const content = {
    format: 'stuckctl-manifests',
    version: 1,
    ...about,
    savedAt: earlier?.savedAt ?? about.savedAt,
    holding,
    wasLate: earlier ? earlier.wasLate : wasLate,
    container,
    items: listed,
  };
  await write(INDEX, `${JSON.stringify(content)}\n`);
}
