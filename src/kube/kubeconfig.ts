import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { UserError } from '../model/errors.ts';
import { type Entry, settingOf } from './entry.ts';
import { type Kubeconfig, kubeconfigPaths, loadKubeconfig } from './kubeconfig-files.ts';

const SERVICE_ACCOUNT_DIRECTORY = '/var/run/secrets/kubernetes.io/serviceaccount';
const NAMES_SHOWN = 8;

export interface Choice {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  env: NodeJS.ProcessEnv;
}

/** The selected context. Other entries are not validated, so a broken one does no harm. */
export interface Selection {
  context: string;
  namespace: string | undefined;
  cluster: Entry;
  user: Entry;
  inCluster?: boolean;
}

export async function selectContext(
  choice: Choice,
  serviceAccountDirectory: string = SERVICE_ACCOUNT_DIRECTORY,
): Promise<Selection> {
  const config = loadKubeconfig(choice.kubeconfig, choice.env);
  const contextName = choice.context || config.currentContext;
  const context = contextName ? find(config, 'context', contextName) : undefined;
  const clusterName = choice.cluster || settingOf(context?.fields.cluster);
  if (clusterName === undefined) {
    if (context) {
      throw new UserError(`Context "${context.name}" names no cluster.`, `Add one to it in ${context.file}.`);
    }
    const selection = choice.user ? undefined : inCluster(choice.env, serviceAccountDirectory);
    if (selection) return selection;
    throw nothingSelected(config, choice);
  }
  const cluster = find(config, 'cluster', clusterName);
  // As in kubectl, the context's user may be missing from the kubeconfig. Requests are then anonymous.
  const user = choice.user
    ? find(config, 'user', choice.user)
    : config.user.get(settingOf(context?.fields.user) ?? '');
  return {
    context: contextName ?? clusterName,
    namespace: settingOf(context?.fields.namespace),
    cluster,
    user: user ?? { name: '', fields: {}, file: cluster.file },
  };
}

function find(config: Kubeconfig, section: 'cluster' | 'user' | 'context', name: string): Entry {
  const entry = config[section].get(name);
  if (entry) return entry;
  throw new UserError(
    `The kubeconfig has no ${section} "${name}".`,
    config[section].size > 0
      ? `Choose one with --${section}: ${namesOf(config[section])}.`
      : 'Point --kubeconfig or KUBECONFIG at the file that defines it.',
  );
}

function namesOf(entries: Map<string, Entry>): string {
  const names = [...entries.keys()].sort();
  const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}

function nothingSelected(config: Kubeconfig, { kubeconfig, env }: Choice): UserError {
  if (config.context.size > 0) {
    return new UserError(
      'The kubeconfig has no current context.',
      `Choose one with --context: ${namesOf(config.context)}.`,
    );
  }
  const paths = kubeconfigPaths(kubeconfig, env);
  return new UserError(
    `No cluster is configured${paths.length > 0 ? ` in ${paths.join(', ')}` : ''}.`,
    'Pass --kubeconfig or set KUBECONFIG. To try stuckctl without a cluster, run: stuckctl diagnose --demo',
  );
}

/** Mirrors inClusterClientConfig in client-go. */
function inCluster(env: NodeJS.ProcessEnv, directory: string): Selection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const file = join(directory, 'token');
  if (!host || !port || !existsSync(file)) return undefined;
  const name = 'in-cluster';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const authority = existsSync(join(directory, 'ca.crt')) ? 'ca.crt' : undefined;
  const namespaceFile = join(directory, 'namespace');
  const mounted = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined;
  return {
    inCluster: true,
    context: name,
    namespace: env.POD_NAMESPACE || mounted || undefined,
    cluster: { name, file, fields: { server, 'certificate-authority': authority } },
    user: { name, file, fields: { tokenFile: file } },
  };
}
