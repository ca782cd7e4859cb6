import { readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { findHomeDir } from '@kubernetes/client-node/dist/config.js';
import { loadAll, Type, YAMLException } from 'js-yaml';
import { describeSystemError } from '../files/system-error.ts';
import { SCHEMA, safeReason } from '../files/yaml.ts';
import { UserError } from '../model/errors.ts';
import { isRecord, type Json, recordAt, recordsAt } from '../model/json.ts';
import { type Entry, settingOf } from './entry.ts';

export interface Kubeconfig {
  currentContext: string | undefined;
  cluster: Map<string, Entry>;
  user: Map<string, Entry>;
  context: Map<string, Entry>;
}

/**
 * Mirrors ClientConfigLoadingRules.Load in client-go: the first file to define something wins.
 *
 * client-node's loader is not used: it lets the last file win, and throws on a missing file, a repeated name or
 * UTF-16. It also ignores tokenFile and kuberc, impersonates only a user, passes no cluster to a plugin, and supports
 * no intermediate CA, system trust or HTTPS_PROXY. The kubectl cluster test in test/kube/ compares stuckctl and the
 * library with kubectl.
 */
export function loadKubeconfig(explicit: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig {
  const merged: Kubeconfig = {
    currentContext: undefined,
    cluster: new Map(),
    user: new Map(),
    context: new Map(),
  };
  for (const path of kubeconfigPaths(explicit, env)) {
    const document = readKubeconfig(path, Boolean(explicit));
    merged.currentContext ??= settingOf(document['current-context']);
    for (const section of ['cluster', 'user', 'context'] as const) {
      for (const item of recordsAt(document[`${section}s`])) {
        const name = settingOf(item.name);
        if (name === undefined || merged[section].has(name)) continue;
        merged[section].set(name, { name, fields: recordAt(item[section]), file: resolve(path) });
      }
    }
  }
  return merged;
}

export function kubeconfigPaths(explicit: string | undefined, env: NodeJS.ProcessEnv): string[] {
  if (explicit) return [explicit];
  if (env.KUBECONFIG) return [...new Set(env.KUBECONFIG.split(delimiter).filter(Boolean))];
  const path = inKubeDirectory('config', env);
  return path ? [path] : [];
}

export function inKubeDirectory(
  name: string,
  env: NodeJS.ProcessEnv,
  platform: string = process.platform,
): string | undefined {
  // findHomeDir reads process.env, so call it only on Windows, which has several possible home directories.
  const home = platform === 'win32' ? findHomeDir(platform) : env.HOME || env.USERPROFILE;
  return home ? join(home, '.kube', name) : undefined;
}

/** kubectl reads YAML 1.1, where `yes` and `off` are booleans as well. */
const BOOLEAN = new Type('tag:yaml.org,2002:bool', {
  kind: 'scalar',
  resolve: (text) => /^(true|y|yes|on|false|n|no|off)$/i.test(text),
  construct: (text) => /^(true|y|yes|on)$/i.test(text),
});

/** Parses YAML documents. As in kubectl, the last duplicate key wins. Kubeconfigs and plugins use only the first. */
export function parseDocuments(bytes: Buffer): unknown[] {
  return loadAll(decode(bytes), null, { schema: SCHEMA.extend({ implicit: [BOOLEAN] }), json: true });
}

function readKubeconfig(path: string, required: boolean): Json {
  const hint = 'Repair the file, or choose another with --kubeconfig.';
  let document: unknown;
  try {
    document = parseDocuments(readFileSync(path))[0] ?? {};
  } catch (error) {
    if (error instanceof YAMLException) {
      // The parser's message quotes the line, which may contain a token or a key.
      const where = `on line ${error.mark.line + 1}${safeReason(error)}`;
      throw new UserError(`The kubeconfig ${path} is not valid YAML ${where}.`, hint);
    }
    if (!required && (error as NodeJS.ErrnoException).code === 'ENOENT') return {};
    throw new UserError(
      `Cannot read the kubeconfig ${path}: ${describeSystemError(error)}.`,
      'Check the path given by --kubeconfig or KUBECONFIG.',
    );
  }
  if (!isRecord(document) || (document.kind ?? 'Config') !== 'Config') {
    throw new UserError(`${path} is not a kubeconfig.`, hint);
  }
  return document;
}
