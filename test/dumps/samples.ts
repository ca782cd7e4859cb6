import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { readSource } from '../../src/dumps/read.ts';

export const CREATED = '2025-03-01T08:00:00Z';
export const DELETED = '2025-03-01T09:00:00Z';
export const SAVED = '2025-03-01T12:00:00.000Z';

/** `id` is `name` or `namespace/name`. */
export function object(apiVersion, kind, id, { metadata, ...rest } = {}) {
  const [name, namespace] = id.split('/').reverse();
  const identity = { name, namespace, uid: `${kind}-${id}`, resourceVersion: '10' };
  return { apiVersion, kind, metadata: { ...identity, creationTimestamp: CREATED, ...metadata }, ...rest };
}

export const namespace = (name) => object('v1', 'Namespace', name);
export const pod = (id, more) => object('v1', 'Pod', id, more);
export const widget = (id, metadata) =>
  object('example.com/v1', 'Widget', id, {
    metadata: { deletionTimestamp: DELETED, finalizers: ['example.com/cleanup'], ...metadata },
  });
export const crd = (kind, plural, shortNames = []) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.example.com`, {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural, shortNames },
      versions: [{ name: 'v1', served: true, storage: true }],
    },
  });

export const list = (items, kind = 'List', apiVersion = 'v1') => ({ apiVersion, items, kind, metadata: {} });
export const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
/** Writes YAML in kubectl's style, with a different library from the one that stuckctl reads it with. */
export const yaml = (value) =>
  stringify(value, { sortMapEntries: true, indentSeq: false, aliasDuplicateObjects: false, version: '1.1' });

export const under = (root, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${root}/${path}`, content]));

function contentOf(path, content) {
  if (typeof content === 'string' || Buffer.isBuffer(content)) return content;
  return path.endsWith('.json') ? json(content) : yaml(content);
}

export function writeFiles(root, files, savedAt = new Date()) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contentOf(name, content));
    utimesSync(path, savedAt, savedAt);
  }
  return root;
}

/** Writes files, by path, into a directory that is deleted when the test ends. */
export function directory(files, savedAt = SAVED) {
  const root = mkdtempSync(join(tmpdir(), 'stuckctl-dump-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return writeFiles(root, files, new Date(savedAt));
}

export function tar(files, { links = {}, savedAt = SAVED } = {}) {
  const archive = pack();
  for (const [name, linkname] of Object.entries(links)) archive.entry({ name, linkname, type: 'symlink' });
  for (const [name, content] of Object.entries(files)) {
    archive.entry({ name, mtime: new Date(savedAt) }, contentOf(name, content));
  }
  archive.finalize();
  return buffer(archive);
}

export const tarGz = async (files, options) => gzipSync(await tar(files, options));

export const read = (path) => readSource(path, Readable.from([]));
export const readPiped = (...chunks) => readSource('-', Readable.from(chunks));
export const readDirectory = (files, savedAt) => read(directory(files, savedAt));
export const readFile = (content, savedAt) => read(join(directory({ dump: content }, savedAt), 'dump'));

export const idsIn = ({ objects }) =>
  objects.map(({ type, namespace, name }) => [type, namespace, name].filter(Boolean).join('/'));
/** Formats each read as `pods in shop`, with `?` for a read that is only assumed. */
export const readsIn = ({ reads }) =>
  reads.map(
    ({ type, namespace, assumed }) => type + (namespace ? ` in ${namespace}` : '') + (assumed ? '?' : ''),
  );
export const readErrorsIn = ({ gaps }) =>
  gaps.filter(({ reason }) => reason !== 'not-collected').map(({ message }) => message);
