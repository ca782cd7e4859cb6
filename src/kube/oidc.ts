import { readFile, realpath, stat } from 'node:fs/promises';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { dump } from 'js-yaml';
import * as oauth from 'oauth4webapi';
import { writeAtomically } from '../files/atomic-write.ts';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { recordAt, recordsAt, textAt } from '../model/json.ts';
import { ApiError } from './api-error.ts';
import type { AuthContext } from './auth-context.ts';
import { documentSink } from './body.ts';
import { endpointOf } from './endpoint.ts';
import { type Entry, settingOf } from './entry.ts';
import { parseDocuments } from './kubeconfig-files.ts';
import { exchangeFollowing } from './redirect.ts';
import { createWires } from './sockets.ts';

const PROVIDER_TIMEOUT_MS = 30_000;

/** Returns the ID token of the legacy `oidc` auth-provider, and refreshes the token if it has expired. */
export async function oidcToken(
  user: Entry,
  authContext: AuthContext,
): Promise<{ token: string; expiresAt: number }> {
  const config = recordAt(user.fields['auth-provider'], 'config');
  const stored = settingOf(config['id-token']);
  if (stored && expiryOf(stored) > Date.now()) return { token: stored, expiresAt: expiryOf(stored) };

  const tokens = await refresh({ ...user, fields: config }, authContext).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    // A provider's error page may echo the request.
    throw expired(user, error.status === 0 ? error.message : `the provider returned ${error.status}`);
  });
  Object.assign(config, tokens);
  await save(user, tokens);
  return { token: tokens['id-token'], expiresAt: expiryOf(tokens['id-token']) };
}

function expiryOf(token: string): number {
  try {
    return OpenIDConnectAuth.expirationFromToken(token) * 1000 || 0;
  } catch {
    return 0;
  }
}

function expired(user: Entry, why: string): UserError {
  return new UserError(
    `The OIDC token of user "${user.name}" has expired and cannot be refreshed: ${why}.`,
    'Log in to the cluster again.',
  );
}

interface Tokens {
  'id-token': string;
  'refresh-token': string;
}

/**
 * Refreshes the tokens with client-node's OAuth library. client-node's own refresh ignores the client secret, the
 * provider's CA and proxies. As in kubectl, the API server validates the ID token.
 */
async function refresh(provider: Entry, authContext: AuthContext): Promise<Tokens> {
  const [issuer, clientId, secret, refreshToken] = [
    'idp-issuer-url',
    'client-id',
    'client-secret',
    'refresh-token',
  ].map((key) => settingOf(provider.fields[key]));
  if (!issuer || !clientId || !refreshToken) {
    throw expired(provider, 'the auth-provider needs idp-issuer-url, client-id and refresh-token');
  }
  const https = (url: string | undefined): URL => {
    if (url?.startsWith('https://') && URL.canParse(url)) return new URL(url);
    throw expired(provider, 'the provider has no https URL');
  };
  const options = { [oauth.customFetch]: fetchFrom(provider, authContext) };
  const discovery = await (await oauth.discoveryRequest(https(issuer), options)).json();
  const server = { issuer, token_endpoint: https(textAt(discovery, 'token_endpoint')).href };
  const grant = (authentication: oauth.ClientAuth): Promise<Response> =>
    oauth.refreshTokenGrantRequest(server, { client_id: clientId }, authentication, refreshToken, options);
  // ClientSecretBasic also escapes `-`, `_` and `.`, which Go does not, and not every provider decodes.
  const basic: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${btoa([clientId, secret ?? ''].map(escapeQuery).join(':'))}`);
  // Go's oauth2 tries the header, and then the form.
  const granted = await grant(basic).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status === 0) throw error;
    return grant(secret ? oauth.ClientSecretPost(secret) : oauth.None());
  });
  const answer = recordAt(await granted.json());
  const idToken = textAt(answer.id_token);
  if (!idToken) throw expired(provider, 'the provider sent no id_token');
  return { 'id-token': idToken, 'refresh-token': textAt(answer.refresh_token) ?? refreshToken };
}

function escapeQuery(text: string): string {
  return encodeURIComponent(text).replaceAll('%20', '+');
}

/** Returns a fetch function that supports a CA and a proxy, unlike Node's. It throws on a non-2xx response. */
function fetchFrom(provider: Entry, { env, closed }: AuthContext) {
  return async (url: string, request: oauth.CustomFetchOptions<string, unknown>): Promise<Response> => {
    const { origin, pathname, search } = new URL(url);
    const fields = {
      server: origin,
      'certificate-authority': provider.fields['idp-certificate-authority'],
      'certificate-authority-data': provider.fields['idp-certificate-authority-data'],
    };
    const { endpoint } = await endpointOf({ cluster: { ...provider, fields }, user: provider }, env);
    const outcome = await exchangeFollowing({
      endpoint,
      wire: createWires(endpoint, closed)({}).fresh,
      method: request.method,
      path: pathname + search,
      headers: request.headers,
      body: request.body?.toString(),
      timeoutMs: PROVIDER_TIMEOUT_MS,
      signal: closed,
      sink: documentSink,
    });
    if ('error' in outcome) throw outcome.error;
    return Response.json(outcome.value);
  };
}

/** Saves the tokens in the kubeconfig. Providers revoke a used refresh token, so kubectl needs the new one. */
async function save(user: Entry, tokens: Tokens): Promise<void> {
  try {
    const file = await realpath(user.file);
    const [document] = parseDocuments(await readFile(file));
    const entry = recordsAt(document, 'users').find(({ name }) => settingOf(name) === user.name);
    if (!entry) return;
    Object.assign(recordAt(entry, 'user', 'auth-provider', 'config'), tokens);
    await writeAtomically(file, dump(document, { lineWidth: -1 }), (await stat(file)).mode);
  } catch (error) {
    throw new UserError(
      `Cannot save the refreshed OIDC token in ${user.file}: ${describeSystemError(error)}.`,
      'Make the file and its directory writable, then log in to the cluster again.',
    );
  }
}
