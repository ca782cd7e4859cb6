import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import type { Catalog } from '../catalog/catalog.ts';
import { isSnapshotDocument, parseSnapshot, SNAPSHOT_FORMAT } from '../files/snapshot.ts';
import { UserError } from '../model/errors.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { assemble, SUPPORTED_INPUTS_HINT } from './assemble.ts';
import { emptyContents } from './contents.ts';
import {
  DamagedFileError,
  describeFileError,
  EditedFileError,
  FileError,
  toFileError,
} from './file-error.ts';
import { type Bytes, bytesOf, readAllBytes, unwrap } from './files/bytes.ts';
import { filesUnder } from './files/directory.ts';
import type { DumpFile, Unlisted } from './files/file.ts';
import { addFiles, parseOutput } from './intake.ts';
import { addObjects } from './objects.ts';
import { parseJson } from './text/json.ts';

const SNAPSHOT_START = new RegExp(`^\\s*\\{\\s*"format":\\s*"${SNAPSHOT_FORMAT}"`);

/** Reads a snapshot or any kind of dump, detecting the format from the content. The path `-` is standard input. */
export async function readSource(
  path: string,
  stdin: NodeJS.ReadableStream,
  catalog?: Catalog,
): Promise<Snapshot> {
  const label = path === '-' ? 'standard input' : path;
  try {
    // Assume that piped input comes straight from kubectl, so it was captured now.
    if (path === '-') return await readStream(bytesOf(stdin), label, Date.now(), catalog);
    const stats = await stat(path);
    if (stats.isDirectory()) return await readFiles(filesUnder(path), label, catalog);
    return await readStream(createReadStream(path), label, stats.mtimeMs, catalog);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const flaw = toFileError(error);
    throw new UserError(`cannot read ${describeFileError(label, flaw)}`, hintFor(flaw));
  }
}

function hintFor(flaw: FileError): string {
  if (flaw instanceof EditedFileError) return `Use the unedited output of: ${flaw.command}`;
  return flaw instanceof DamagedFileError
    ? 'Copy the file again, or take a new dump.'
    : SUPPORTED_INPUTS_HINT;
}

async function readFiles(
  files: AsyncIterable<DumpFile | Unlisted>,
  label: string,
  catalog?: Catalog,
): Promise<Snapshot> {
  const contents = emptyContents(catalog);
  await addFiles(contents, files);
  return assemble(contents, label);
}

async function readStream(
  source: Bytes,
  label: string,
  modifiedAt: number,
  catalog?: Catalog,
): Promise<Snapshot> {
  const { bytes, archive } = await unwrap(source);
  if (archive) {
    const { filesIn } = await import('./files/archive.ts');
    return readFiles(filesIn(bytes, label), label, catalog);
  }
  const text = decode(await readAllBytes(bytes));
  if (!/\S/.test(text)) throw new FileError('the input is empty');
  if (SNAPSHOT_START.test(text)) return snapshotIn(text, label);
  const contents = emptyContents(catalog);
  const parsed = await parseOutput(contents, text);
  if (parsed.flaws[0] instanceof EditedFileError) throw parsed.flaws[0];
  // SNAPSHOT_START misses a snapshot that went through `jq -S` or has a shell prompt above it.
  const first = parsed.documents[0]?.value;
  if (isSnapshotDocument(first)) return parseSnapshot(first, label);
  addObjects(contents, parsed, { label, modifiedAt });
  return assemble(contents, label);
}

function snapshotIn(text: string, label: string): Promise<Snapshot> {
  const { documents, flaws } = parseJson(text);
  if (!flaws[0]) return parseSnapshot(documents[0]?.value, label);
  throw new UserError(
    `${label} is a damaged snapshot: ${flaws[0].message}`,
    'Copy the file again, or take a new snapshot with `stuckctl snapshot FILE`.',
  );
}
