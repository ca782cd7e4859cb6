import { invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import { type Route, shellText } from '../text/command.ts';
import { ApiError } from './api-error.ts';
import type { Connection } from './connection.ts';

/** Converts a connection or authentication failure to a UserError with a hint. Returns other errors unchanged. */
export function explainFailure(
  error: unknown,
  { server, context, impersonating }: Connection,
  route: Route,
): unknown {
  if (!(error instanceof ApiError)) return error;
  const where = `${server} (context ${context})`;
  const why = error.message.replace(/\.$/, '');
  if (error.status === 401) {
    return new UserError(
      `${where} did not accept your credentials.`,
      server.startsWith('http:')
        ? 'Credentials are never sent over plain http. Use the https address of the server.'
        : 'They may have expired. Log in to the cluster again, or choose another --context.',
    );
  }
  if (error.status === 403)
    return new UserError(`${where} denied access: ${why}.`, denialHint(why, impersonating, route));
  if (error.reason === 'Tls') {
    return new UserError(
      `Cannot make a trusted TLS connection to ${where}: ${why}.`,
      "Check the cluster's server, certificate-authority and tls-server-name in the kubeconfig, or fetch it again.",
    );
  }
  if (error.reason === 'Timeout' || error.status === 504) {
    return new UserError(
      `${where} timed out: ${why}.`,
      'Check your network or VPN. If the server is only slow, raise --request-timeout.',
    );
  }
  if (error.status === 0 || error.status === 502 || error.status === 503) {
    return new UserError(
      `Cannot reach ${where}: ${why}.`,
      'Check that the cluster is up, and check your network, VPN or proxy. Or choose another --context.',
    );
  }
  if (error.reason === 'NotKubernetes') {
    return new UserError(
      `${where} does not respond like a Kubernetes API server: ${why}.`,
      "Check the cluster's server in the kubeconfig, including its port and path.",
    );
  }
  if (error.status === 429 || error.status >= 500) {
    return new UserError(
      `${where} returned ${error.status}: ${why}.`,
      `The API server is overloaded or unhealthy. Try again, or check it with: ${shellText(invoke('kubectl', 'get', '--raw', '/readyz?verbose'), route)}`,
    );
  }
  return error;
}

function denialHint(message: string, impersonating: boolean, route: Route): string {
  if (message.includes('"system:anonymous"')) {
    return 'The request was anonymous. Log in to the cluster, or choose a --context that has a user.';
  }
  return impersonating
    ? 'Check that you can impersonate that identity, and that the identity has the permission.'
    : `See your permissions with: ${shellText(invoke('kubectl', 'auth', 'can-i', '--list'), route)}`;
}
