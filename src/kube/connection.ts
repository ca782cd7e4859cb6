import { createCredentials } from './credentials.ts';
import { endpointOf } from './endpoint.ts';
import { impersonationOf } from './impersonation.ts';
import { selectContext } from './kubeconfig.ts';
import { createTransport, type Transport } from './transport.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
/** A longer timer overflows, and fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export interface ConnectOptions {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  as?: string;
  asGroups?: string[];
  asUid?: string;
  /** For each attempt, body included. 0 means the default: no request goes without a deadline. */
  requestTimeoutMs?: number;
  env: NodeJS.ProcessEnv;
  userAgent: string;
  /** Gets each request and its outcome, without credentials or bodies. */
  trace?: (line: string) => void;
  /** Gets the server's warnings, each once, and those about the configuration. The text is untrusted. */
  warn?: (text: string) => void;
  /** Reads reject with its reason. Writes go on, so that clean-up works after Ctrl-C. */
  signal?: AbortSignal;
}

export interface Connection {
  context: string;
  /** Safe to print. */
  server: string;
  /** The context's namespace. */
  namespace: string | undefined;
  impersonating: boolean;
  /** It uses the pod's ServiceAccount, and no kubeconfig. */
  inCluster: boolean;
  /** Gets the credentials now, which may take a person's time. */
  logIn(): Promise<unknown>;
  /** Epoch milliseconds, by the server's clock when the local one is more than 2 s off. */
  now(): number;
  /** Fires on close, and on the caller's signal. */
  ended: AbortSignal;
  /** Ends every request, socket and credential plugin. */
  close(): void;
  /** For createReader and createWriter only. */
  transport: Transport;
}

/** Reads the configuration. Nothing is dialled, and no plugin runs, before the first request. */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const { env, signal, warn = () => undefined } = options;
  const selection = await selectContext(options);
  const { endpoint, credential } = await endpointOf(selection, env);
  const impersonation = impersonationOf(selection.user, options);
  const closed = new AbortController();
  const interrupted = new AbortController();
  const credentials = createCredentials(selection, endpoint, credential, {
    env,
    warn,
    closed: closed.signal,
  });
  const transport = createTransport({
    endpoint,
    credentials,
    impersonation,
    userAgent: options.userAgent,
    timeoutMs: Math.min(options.requestTimeoutMs || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS),
    trace: options.trace,
    warn,
    interrupted: interrupted.signal,
    closed: closed.signal,
  });
  const interrupt = (): void => interrupted.abort(signal?.reason);
  if (signal?.aborted) interrupt();
  signal?.addEventListener('abort', interrupt);

  return {
    context: selection.context,
    server: endpoint.server,
    namespace: selection.namespace,
    impersonating: impersonation !== undefined,
    inCluster: !!selection.inCluster,
    logIn: credentials.current,
    now: transport.now,
    ended: interrupted.signal,
    close() {
      signal?.removeEventListener('abort', interrupt);
      interrupted.abort();
      closed.abort();
    },
    transport,
  };
}
