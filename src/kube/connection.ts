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
  /** The timeout of each attempt, including the body. 0 means the default: every request has a deadline. */
  requestTimeoutMs?: number;
  env: NodeJS.ProcessEnv;
  userAgent: string;
  /** Called with each request and its outcome, without credentials or bodies. */
  trace?: (line: string) => void;
  /** Called once with each server or configuration warning. The text is untrusted. */
  warn?: (text: string) => void;
  /** Aborts reads with the signal's reason. Writes continue, so that cleanup works after Ctrl-C. */
  signal?: AbortSignal;
}

export interface Connection {
  context: string;
  /** The server's URL, without credentials, so it is safe to print. */
  server: string;
  /** The context's namespace. */
  namespace: string | undefined;
  impersonating: boolean;
  /** True if the connection uses the pod's ServiceAccount instead of a kubeconfig. */
  inCluster: boolean;
  /** Gets the credentials now. This may wait for an interactive login. */
  logIn(): Promise<unknown>;
  /** Epoch milliseconds, by the server's clock when the local one is more than 2 s off. */
  now(): number;
  /** Fires on close, and on the caller's signal. */
  ended: AbortSignal;
  /** Ends every request, socket and credential plugin. */
  close(): void;
  /** Only createReader and createWriter use the transport. */
  transport: Transport;
}

/** Reads the kubeconfig. No connection is opened and no plugin runs until the first request. */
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
