import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../model/errors.ts';
import { mapAt } from '../model/json.ts';
import type { Manifest } from '../preflight/target.ts';
import { describeFileError, FileError, toFileError } from './file-error.ts';
import { type Bytes, bytesOf, readAllBytes } from './files/bytes.ts';
import { itemsIn } from './items.ts';
import { parseText } from './text/parse.ts';

const HINT = 'Give -f the YAML or JSON files that you would give to `kubectl delete -f`.';

/** Returns the objects that `kubectl delete -f` would delete, in order. Each path is a file, a directory or `-`. */
export async function readManifests(
  paths: string[],
  stdin: NodeJS.ReadableStream,
  recursive: boolean,
): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const path of paths) {
    if (/^https?:\/\//.test(path)) {
      throw new UserError('-f does not fetch URLs', 'Download the file, or pipe it to `-f -`.');
    }
    if (path === '-') found.push(await withFileLabel('standard input', () => manifestsIn(bytesOf(stdin))));
    else {
      for (const file of await withFileLabel(path, () => filesAt(path, recursive))) {
        found.push(await withFileLabel(file, () => manifestsIn(createReadStream(file))));
      }
    }
  }
  const manifests = found.flat();
  if (manifests.length > 0) return manifests;
  const labels = paths.map((path) => (path === '-' ? 'standard input' : path));
  throw new UserError(`there are no Kubernetes objects in ${labels.join(', ')}`, HINT);
}

async function withFileLabel<T>(label: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new UserError(`cannot read ${describeFileError(label, toFileError(error))}`, HINT);
  }
}

/** Lists the manifest files. Like kubectl (ExpandPathsToFileVisitors), follows links to files but not directories. */
async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const child = join(path, entry.name);
    if (entry.isDirectory()) files.push(recursive ? await filesAt(child, true) : []);
    else if (/\.(json|ya?ml)$/.test(entry.name)) files.push([child]);
  }
  return files.flat();
}

async function manifestsIn(bytes: Bytes): Promise<Manifest[]> {
  const text = decode(await readAllBytes(bytes));
  const { documents, flaws } = await parseText(text, false);
  if (flaws[0]) throw flaws[0];
  if (documents.length === 0) {
    const stray = text.split('\n').findIndex((line) => !/^\s*(#|---|\.\.\.|null\s*$|$)/.test(line));
    if (stray >= 0) throw new FileError('not a Kubernetes object', stray + 1);
  }
  return documents.flatMap(({ value, line }) =>
    [...itemsIn(value)].map((item) => {
      if ('problem' in item) throw new FileError(item.problem, line);
      const { apiVersion, kind, namespace, name, raw } = item;
      const resourcePolicy = mapAt(raw, 'metadata', 'annotations')?.['helm.sh/resource-policy'];
      return {
        apiVersion,
        kind,
        ...(namespace && { namespace }),
        name,
        ...(resourcePolicy !== undefined && { resourcePolicy }),
      };
    }),
  );
}
