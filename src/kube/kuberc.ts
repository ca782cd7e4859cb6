import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { YAMLException } from 'js-yaml';
import which from 'which';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { at, type Json, listAt, recordsAt, textAt } from '../model/json.ts';
import { inKubeDirectory, parseDocuments } from './kubeconfig-files.ts';

/** Returns the program to run for a plugin, if credentialPluginPolicy allows it. Mirrors client-go's exec package. */
export function allowedCommand(
  command: string,
  env: NodeJS.ProcessEnv,
  warn: (text: string) => void,
): string {
  const path = env.KUBERC || inKubeDirectory('kuberc', env);
  if (!path || path === 'off' || env.KUBECTL_KUBERC?.toLowerCase() === 'false') return command;
  const preference = readPreference(path, Boolean(env.KUBERC), warn);
  const policy = preference?.credentialPluginPolicy ?? '';
  const allowlist = preference?.credentialPluginAllowlist ?? undefined;
  const refuse = (why: string): UserError =>
    new UserError(
      `The credential plugin ${command} is not allowed to run: ${why}.`,
      `Change the policy in ${path}, or choose another --user.`,
    );
  if (policy === 'DenyAll') throw refuse('credentialPluginPolicy is DenyAll');
  if (policy === '' || policy === 'AllowAll') {
    if (allowlist) throw refuse('credentialPluginAllowlist needs credentialPluginPolicy: Allowlist');
    return command;
  }
  if (policy !== 'Allowlist') throw refuse('credentialPluginPolicy is not AllowAll, DenyAll or Allowlist');

  // Run the exact path that was checked, because a kubeconfig can give its plugin a different PATH.
  const find = (name: string): string | undefined => {
    const found = which.sync(name, { path: env.PATH, nothrow: true });
    return found ? resolve(found) : undefined;
  };
  const program = find(command);
  if (!program) throw refuse('it was not found, so credentialPluginAllowlist cannot be checked');
  // kubectl 1.35 calls the field `name`.
  const allowed = listAt(allowlist).flatMap(
    (entry) => textAt(entry, 'command') ?? textAt(entry, 'name') ?? [],
  );
  if (!allowed.map(find).includes(program)) throw refuse('it is not in credentialPluginAllowlist');
  return program;
}

/** Reads the kuberc. As in kubectl, an unusable file is an error only if KUBERC names it. */
function readPreference(path: string, explicit: boolean, warn: (text: string) => void): Json | undefined {
  let problem = 'it contains no kubectl.config.k8s.io Preference';
  try {
    const documents = recordsAt(parseDocuments(readFileSync(path)));
    const [newest, older] = ['v1beta1', 'v1alpha1'].map((version) =>
      documents.find(
        (item) => item.kind === 'Preference' && item.apiVersion === `kubectl.config.k8s.io/${version}`,
      ),
    );
    if (newest || older || documents.length === 0) return newest ?? older;
  } catch (error) {
    if (!explicit && at(error, 'code') === 'ENOENT') return undefined;
    problem =
      error instanceof YAMLException
        ? `line ${error.mark.line + 1} is not valid YAML`
        : describeSystemError(error);
  }
  if (explicit)
    throw new UserError(`Cannot use the kuberc ${path}: ${problem}.`, 'Repair it, or unset KUBERC.');
  warn(`The kuberc ${path} is ignored: ${problem}.`);
  return undefined;
}
