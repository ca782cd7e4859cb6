import { spawn } from 'node:child_process';
import { sep } from 'node:path';
import { isatty } from 'node:tty';
import pLimit from 'p-limit';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { type Json, listAt, recordAt, recordsAt, textAt } from '../model/json.ts';
import type { AuthContext } from './auth-context.ts';
import type { Endpoint } from './endpoint.ts';
import { type Entry, pathIn, settingOf } from './entry.ts';
import type { Selection } from './kubeconfig.ts';
import { parseDocuments } from './kubeconfig-files.ts';
import { allowedCommand } from './kuberc.ts';

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
/** A person may have to log in through a browser. */
const ATTENDED_TIMEOUT_MS = 300_000;
const UNATTENDED_TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 1 << 20;
const LOG_IN = 'Log in to the cluster again, and check that kubectl can connect.';

/** Runs one plugin at a time: the plugins of several clusters share one terminal, and often one token cache. */
const oneAtATime = pLimit(1);

export interface Issued {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

/** Mirrors plugin/pkg/client/auth/exec in client-go. */
export async function runExecPlugin(
  { user, cluster }: Selection,
  endpoint: Endpoint,
  { env, warn, closed }: AuthContext,
): Promise<Issued> {
  const exec = recordAt(user.fields.exec);
  const name = settingOf(exec.command);
  const apiVersion = settingOf(exec.apiVersion) ?? '';
  if (!name || !API_VERSIONS.includes(apiVersion)) {
    throw new UserError(
      `The exec plugin of user "${user.name}" needs a command, and apiVersion ${API_VERSIONS.join(' or ')}.`,
      `Fetch the credentials from your provider again, or correct ${user.file}.`,
    );
  }
  const command = allowedCommand(
    name.includes('/') || name.includes(sep) ? pathIn(user, name) : name,
    env,
    warn,
  );
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new UserError(
      `The credential plugin ${name} needs a terminal.`,
      'Run stuckctl in a terminal, or choose another --user.',
    );
  }
  const spec = {
    interactive,
    cluster: exec.provideClusterInfo === true ? infoOf(cluster, endpoint) : undefined,
  };
  const variables = recordsAt(exec.env);
  const invocation = {
    command,
    args: listAt(exec.args).map(String),
    env: {
      ...env,
      ...Object.fromEntries(variables.map((variable) => [variable.name, String(variable.value ?? '')])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    interactive,
    installHint: settingOf(exec.installHint),
    closed,
  };
  return parseCredential(name, apiVersion, await oneAtATime(() => run(name, invocation)));
}

function infoOf({ fields }: Entry, endpoint: Endpoint): Json {
  const extensions = recordsAt(fields.extensions);
  return {
    server: endpoint.server,
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.ca && Buffer.from(endpoint.ca).toString('base64'),
    'proxy-url': settingOf(fields['proxy-url']),
    'disable-compression': fields['disable-compression'] === true || undefined,
    config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

interface Invocation {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  interactive: boolean;
  installHint: string | undefined;
  closed: AbortSignal;
}

function run(
  name: string,
  { command, args, env, interactive, installHint, closed }: Invocation,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    closed.throwIfAborted();
    // Login prompts and the plugin's own errors go to stderr.
    const child = spawn(command, args, {
      env,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const chunks: Buffer[] = [];
    let size = 0;
    const release = (): void => {
      clearTimeout(timer);
      closed.removeEventListener('abort', abandon);
    };
    const fail = (problem: string, hint: string = LOG_IN): void => {
      release();
      if (child.pid !== undefined) child.kill('SIGKILL');
      // A child process of the plugin may still have the pipe open.
      child.stdout.destroy();
      reject(new UserError(`The credential plugin ${name} ${problem}.`, hint));
    };
    const abandon = (): void => fail('was stopped');
    const limit = isatty(2) ? ATTENDED_TIMEOUT_MS : UNATTENDED_TIMEOUT_MS;
    const timer = setTimeout(() => fail(`did not finish in ${limit / 1000}s`), limit);
    closed.addEventListener('abort', abandon);

    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) fail('printed too much to be a credential');
    });
    child.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT')
        fail('was not found', installHint?.trim() ?? 'Install it, or add it to PATH.');
      else fail(`cannot be run: ${describeSystemError(error)}`, 'Check that it is an executable file.');
    });
    child.on('close', (code, signal) => {
      release();
      if (code === 0) resolve(Buffer.concat(chunks));
      else fail(signal ? `was ended by ${signal}` : `failed with exit code ${code}`);
    });
  });
}

/** Parses the plugin's output. The output is a secret, so no error message quotes it. */
function parseCredential(name: string, apiVersion: string, output: Buffer): Issued {
  const invalid = (problem: string): UserError =>
    new UserError(`The credential plugin ${name} ${problem}.`, LOG_IN);
  const document = recordAt(parseOutput(output));
  if (document.kind !== 'ExecCredential') throw invalid('did not print an ExecCredential');
  if (document.apiVersion !== apiVersion) throw invalid(`did not return apiVersion ${apiVersion}`);
  const status = recordAt(document.status);
  const token = textAt(status.token);
  const cert = textAt(status.clientCertificateData);
  const key = textAt(status.clientKeyData);
  if (Boolean(cert) !== Boolean(key)) throw invalid('returned a certificate or a key, but not both');
  if (!token && !cert) throw invalid('returned neither a token nor a certificate');
  return { token, cert, key, expiresAt: Date.parse(textAt(status.expirationTimestamp) ?? '') || undefined };
}

function parseOutput(output: Buffer): unknown {
  try {
    return parseDocuments(output)[0];
  } catch {
    return undefined;
  }
}
