import { UserError } from '../model/errors.ts';
import { listAt, recordAt } from '../model/json.ts';
import { type Entry, settingOf } from './entry.ts';

export type Headers = Record<string, string | string[]>;

export interface Identity {
  user: string;
  groups: string[];
}

/** Returns the impersonation headers. Each flag overrides the kubeconfig field of the same name, as in kubectl. */
export function impersonationOf(
  { fields }: Entry,
  flags: { as?: string; asGroups?: string[]; asUid?: string },
): Headers | undefined {
  const user = flags.as || settingOf(fields.as);
  const groups = flags.asGroups?.length ? flags.asGroups : listAt(fields, 'as-groups').map(String);
  const uid = flags.asUid || settingOf(fields['as-uid']);
  const extra = Object.entries(recordAt(fields['as-user-extra']));
  if (!user) {
    if (groups.length === 0 && !uid && extra.length === 0) return undefined;
    throw new UserError('A group or UID can only be impersonated together with a user.', 'Add --as USER.');
  }
  const headers = impersonate({ user, groups });
  if (uid) headers['impersonate-uid'] = headerValue(uid);
  for (const [key, values] of extra) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = listAt(values).map(String).map(headerValue);
  }
  return headers;
}

export function impersonate({ user, groups }: Identity): Headers {
  return { 'impersonate-user': headerValue(user), 'impersonate-group': groups.map(headerValue) };
}

/** Node writes headers as Latin-1, and the API server reads them as UTF-8. */
function headerValue(name: string): string {
  if (/\p{Cc}/u.test(name)) {
    throw new UserError(
      'A name to impersonate contains a control character.',
      'Check --as, --as-group and --as-uid.',
    );
  }
  return Buffer.from(name).toString('latin1');
}
