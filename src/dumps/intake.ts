import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { type Contents, unreadableGap } from './contents.ts';
import { detachedCopy } from './dumped-object.ts';
import { toFileError } from './file-error.ts';
import { checkSize, lastChunks, readAllBytes, unwrap } from './files/bytes.ts';
import type { DumpFile, Unlisted } from './files/file.ts';
import { clusterInfoRole, splitLogs, withStartLine } from './layouts/cluster-info.ts';
import { latestTimestamp, mustGatherRole } from './layouts/must-gather.ts';
import { bundleTimeIn, rancherBundleRole } from './layouts/rancher-bundle.ts';
import type { FileRole } from './layouts/role.ts';
import { bundleErrorGap, DISCOVERY_ERRORS, supportBundleRole, timeInName } from './layouts/support-bundle.ts';
import { Limits } from './limits.ts';
import { keepTail } from './logs.ts';
import { addObjects } from './objects.ts';
import type { Parsed } from './text/document.ts';
import { parseText } from './text/parse.ts';
import { discoveryIn } from './types/discovery.ts';

const OBJECT_FILE = /\.(json|ya?ml)(\.gz)?$/i;
const TEXT_FILE = /\.(txt|out)$/i;
const LOG_FILE = /\.log(\.\d+)?(\.gz)?$/i;
/** macOS adds a `._` file with extended attributes next to each file in an archive. */
const APPLE_DOUBLE_FILE = /(?:^|\/)\._[^/]*$/;
const MAX_PATH = 4096;

export async function addFiles(contents: Contents, files: AsyncIterable<DumpFile | Unlisted>): Promise<void> {
  let count = 0;
  for await (const file of files) {
    if (++count > Limits.files) {
      throw new UserError(
        `the dump exceeds the limit of ${Limits.files.toLocaleString('en')} files`,
        'Pass the directory that contains only the dump.',
      );
    }
    if ('flaw' in file) contents.gaps.push(unreadableGap(file.label, file.flaw));
    else if (file.path.length <= MAX_PATH && !APPLE_DOUBLE_FILE.test(file.path)) {
      const role =
        supportBundleRole(file.path) ??
        mustGatherRole(file.path) ??
        rancherBundleRole(file.path) ??
        clusterInfoRole(file.path);
      try {
        await (role ? addLayoutFile(contents, file, role) : addLooseFile(contents, file));
      } catch (error) {
        contents.gaps.push({ ...unreadableGap(file.label, toFileError(error)), foreign: !role });
        if (role?.content === 'discovery') contents.discovery.partial = true;
      }
    }
  }
}

/** Parses kubectl's output, and keeps the logs that `cluster-info dump` prints between its lists. */
export function parseOutput(contents: Contents, text: string): Promise<Parsed> {
  return parseText(takeLogs(contents, text), true);
}

function takeLogs(contents: Contents, text: string): string {
  const { rest, logs } = splitLogs(text);
  for (const [container, log] of logs) keepTail(contents.logs, container, Buffer.from(log));
  return rest;
}

async function textOf(file: DumpFile): Promise<string> {
  checkSize(file.size);
  const bytes = file.path.endsWith('.gz') ? (await unwrap(file.open())).bytes : file.open();
  return decode(await readAllBytes(bytes));
}

async function addLooseFile(contents: Contents, file: DumpFile): Promise<void> {
  if (LOG_FILE.test(file.path)) contents.logs.withoutPod++;
  const expected = OBJECT_FILE.test(file.path);
  if (!expected && !TEXT_FILE.test(file.path)) return;
  const text = await textOf(file);
  contents.statedAt ??= bundleTimeIn(text);
  const versioned = text.includes('apiVersion');
  const foreign = !versioned || !/\buid"?:/.test(text);
  if ((foreign && contents.layouts.size > 0) || !(expected || versioned)) return;
  addObjects(contents, await parseOutput(contents, text), { ...file, foreign });
}

async function addLayoutFile(contents: Contents, file: DumpFile, role: FileRole): Promise<void> {
  if (role.layout === 'support-bundle') contents.namedAt ??= timeInName(file.path);
  if (!role.ambiguous && role.content !== 'objects') contents.layouts.add(role.layout);
  switch (role.content) {
    case 'objects': {
      const text = await textOf(file);
      // Go writes null for a list that it failed to get. The bundle's errors file has the reason.
      if (!/^null\s*$/.test(text)) addObjects(contents, await parseText(text, true), { ...file, role });
      return;
    }
    case 'log':
      return keepTail(contents.logs, role, await lastChunks(file.open(), Limits.logTailBytes));
    case 'marked-logs':
      takeLogs(
        contents,
        file.size > Limits.markedLogBytes
          ? withStartLine(decode(await lastChunks(file.open(), Limits.markedLogBytes)))
          : await textOf(file),
      );
      return;
    case 'timestamp':
      contents.statedAt = Math.max(contents.statedAt ?? 0, latestTimestamp(await textOf(file)) ?? 0);
      return;
    case 'version':
      contents.serverVersion = textAt(await documentOf(file), 'string');
      return;
    case 'discovery': {
      const { types, partial } = detachedCopy(discoveryIn(await documentOf(file)));
      contents.discovery.types = contents.discovery.types.concat(types);
      contents.discovery.partial ||= partial;
      return;
    }
    case 'errors': {
      const gap = bundleErrorGap(role.about, await documentOf(file));
      if (gap) contents.gaps.push(gap);
      if (gap && role.about === DISCOVERY_ERRORS) contents.discovery.partial = true;
      return;
    }
    case 'nothing':
      return;
  }
}

async function documentOf(file: DumpFile): Promise<unknown> {
  const { documents, flaws } = await parseText(await textOf(file), false);
  if (flaws[0]) throw flaws[0];
  return documents[0]?.value;
}
