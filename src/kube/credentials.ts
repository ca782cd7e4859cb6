import { readFile } from 'node:fs/promises';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { isRecord, textAt } from '../model/json.ts';
import type { AuthContext } from './auth-context.ts';
import type { Endpoint } from './endpoint.ts';
import { type Entry, pathIn, settingOf } from './entry.ts';
import type { Selection } from './kubeconfig.ts';
import type { Credential } from './static-auth.ts';

export interface Credentials {
  current(): Promise<Credential>;
  /** Call after a 401. Resolves to true if there is now a different credential to try. */
  renew(refused: Credential): Promise<boolean>;
}

type Source = () => Promise<Credential>;

/** Keeps a failing plugin, or one whose clock is wrong, from being run once per request. */
const MIN_REUSE_MS = 10_000;
/** The kubelet rotates projected tokens; client-go reads them again this often. */
const TOKEN_FILE_REUSE_MS = 60_000;

export function createCredentials(
  selection: Selection,
  endpoint: Endpoint,
  fixed: Credential,
  authContext: AuthContext,
): Credentials {
  const source: Source = endpoint.secure
    ? sourceOf(selection, endpoint, fixed, authContext)
    : async () => fixed;
  let shared: Promise<Credential> | undefined;
  let latest: Credential | undefined;
  let reloadAt = 0;

  function current(): Promise<Credential> {
    if (shared && Date.now() < reloadAt) return shared;
    reloadAt = Number.POSITIVE_INFINITY;
    latest = undefined;
    shared = source().then(
      (credential) => {
        latest = credential;
        reloadAt = Math.max(credential.expiresAt ?? reloadAt, Date.now() + MIN_REUSE_MS);
        return credential;
      },
      (error: unknown) => {
        reloadAt = Date.now() + MIN_REUSE_MS;
        throw error;
      },
    );
    return shared;
  }

  return {
    current,
    async renew(refused) {
      // Only the first request that is rejected with a credential triggers a reload.
      if (refused === latest) reloadAt = 0;
      const next = await current();
      return next.authorization !== refused.authorization || next.cert !== refused.cert;
    },
  };
}

function sourceOf(
  selection: Selection,
  endpoint: Endpoint,
  fixed: Credential,
  authContext: AuthContext,
): Source {
  const { user } = selection;
  const tokenFile = settingOf(user.fields.tokenFile);
  if (tokenFile) {
    return async () => ({
      ...fixed,
      authorization: bearer(user, await readToken(user, tokenFile)),
      expiresAt: Date.now() + TOKEN_FILE_REUSE_MS,
    });
  }
  if (fixed.authorization) {
    requireSendable(user, fixed.authorization);
  } else if (isRecord(user.fields['auth-provider'])) {
    requireOidc(user);
    return async () => {
      const { oidcToken } = await import('./oidc.ts');
      const { token, expiresAt } = await oidcToken(user, authContext);
      return { ...fixed, authorization: bearer(user, token), expiresAt };
    };
    // kubectl runs a plugin only for a user that has no other credential.
  } else if (isRecord(user.fields.exec) && !fixed.cert) {
    return async () => {
      const { runExecPlugin } = await import('./exec-plugin.ts');
      const { token, ...rest } = await runExecPlugin(selection, endpoint, authContext);
      return { ...rest, authorization: token && bearer(user, token) };
    };
  }
  return async () => ({ ...fixed });
}

function requireOidc(user: Entry): void {
  const name = textAt(user.fields['auth-provider'], 'name');
  if (name === 'oidc') return;
  const plugin =
    name === 'gcp' ? 'gke-gcloud-auth-plugin' : name === 'azure' ? 'kubelogin' : 'an exec plugin';
  throw new UserError(
    `User "${user.name}" has the auth-provider "${name ?? ''}", which stuckctl and kubectl do not support.`,
    `Switch the user to ${plugin}.`,
  );
}

async function readToken(user: Entry, tokenFile: string): Promise<string> {
  const path = pathIn(user, tokenFile);
  let problem = 'it is empty';
  try {
    const token = (await readFile(path, 'utf8')).trim();
    if (token) return token;
  } catch (error) {
    problem = describeSystemError(error);
  }
  const fallback = settingOf(user.fields.token);
  if (fallback) return fallback;
  throw new UserError(
    `Cannot read the token file ${path}: ${problem}.`,
    `Check tokenFile of user "${user.name}".`,
  );
}

function bearer(user: Entry, token: string): string {
  return requireSendable(user, `Bearer ${token.trim()}`);
}

function requireSendable(user: Entry, authorization: string): string {
  if (/^\w+ [ -~]+$/.test(authorization)) return authorization;
  throw new UserError(
    `The token of user "${user.name}" contains invalid characters.`,
    'Check the token for line breaks, or log in to the cluster again.',
  );
}
