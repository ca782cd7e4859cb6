import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { kubectl } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import { readStored } from '../../collect/stored.ts';
import { ApiError } from '../../kube/api-error.ts';
import type { Reader } from '../../kube/reader.ts';
import { type Command, invoke } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import type { Advice, Salvage } from '../../plan/rescue/task.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { Types } from '../../snapshot/types.ts';
import { count, label, listOf } from '../../text/phrases.ts';
import { fileNameFor, saveManifest } from '../backup.ts';
import { addressOf } from '../guarded-write.ts';

/** One for each deletion, so that a second run adds to what the first saved and has vanished since. */
export const manifestsFolder = (journals: string, container: Target): string =>
  join(dirname(journals), 'manifests', fileNameFor(label(container), container.uid));

/** The top is applied first, then `content`, and no other. An empty Secret would pass for the real one, and an owner makes its own. */
function shelfOf({ type }: Target, raw: unknown): string {
  if (type === 'secrets') return 'secrets';
  // Created again, it would run again, on the restored disks.
  if (type === 'jobs.batch' || (type === Types.pod && at(raw, 'spec', 'restartPolicy') !== 'Always'))
    return 'jobs';
  const isMade = listAt(raw, 'metadata', 'ownerReferences').some((owner) => at(owner, 'controller'));
  if (isMade && type !== Types.claim) return 'owned';
  // kubectl goes by file name, and admission refuses a pod that comes before its account.
  return type === Types.serviceAccount ? '' : 'content';
}

/** All is read before anything is written, since the objects are vanishing. Gives the types that could not be. */
export async function saveManifests(
  reader: Reader,
  folder: string,
  { container, objects }: Salvage,
): Promise<{ saved: number; unread: string[] }> {
  const unread: string[] = [];
  const read = async (alike: Target[]): Promise<[Target, unknown][]> => {
    const [first] = alike;
    if (!first) return [];
    const namespace = container.type === Types.namespace ? first.namespace : undefined;
    const byUid = new Map(alike.map((target) => [target.uid, target]));
    try {
      const { items } = await reader.list({ ...addressOf(first), namespace, name: undefined });
      return items.flatMap((raw): [Target, unknown][] => {
        const target = byUid.get(textAt(raw, 'metadata', 'uid') ?? '');
        return target ? [[target, raw]] : [];
      });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      unread.push(first.type);
      return [];
    }
  };
  const [own, ...lists] = await Promise.all([
    readStored(reader, addressOf(container)),
    ...[...groupBy(objects, ({ type }) => type).values()].map(read),
  ]);
  if (own) await saveManifest(folder, container, container.uid, own);
  for (const [target, raw] of lists.flat())
    await saveManifest(join(folder, shelfOf(target, raw)), target, idOf(target), raw);
  return { saved: lists.flat().length, unread };
}

export function restoreAdvice(
  folder: string,
  { container, objects, rebind, doubts }: Salvage,
  saved: number,
  unread: string[],
): Advice[] {
  const hasSecrets = objects.some(({ type }) => type === 'secrets');
  const apply = (path: string): Command => invoke('kubectl', 'apply', '--server-side', '-f', path);
  const secrets = invoke('kubectl', 'get', 'secrets', '-n', container.name, '-o', 'yaml');
  return [
    ...(unread.length > 0 ? [{ text: `${listOf(unread)} could not be read, and are not saved.` }] : []),
    ...(hasSecrets
      ? [
          {
            text: 'The values of its Secrets are not saved. To copy them while they last:',
            commands: [secrets],
          },
        ]
      : []),
    ...doubts,
    {
      text: `The manifests of ${count(saved, 'object')} are saved. To restore them${rebind.length > 0 ? ', with their disks' : ''}:`,
      commands: [
        kubectl('wait', container, '--for=delete', '--timeout=10m'),
        ...rebind,
        apply(folder),
        ...(existsSync(join(folder, 'content')) ? [apply(join(folder, 'content'))] : []),
      ],
    },
    ...(rebind.length > 0
      ? [
          {
            text: 'A PVC that had gone already has no manifest. Create it with its old name, and with spec.volumeName set to its volume.',
          },
        ]
      : []),
  ];
}
