import type { Named, RbacSubject } from '../snapshot/schema/body.ts';

const PREFIX = 'system:serviceaccount:';

export function userOf(account: Named): string {
  return `${PREFIX}${account.namespace}:${account.name}`;
}

export function accountOf(user: string): Named | undefined {
  const [namespace, name, extra] = user.startsWith(PREFIX) ? user.slice(PREFIX.length).split(':') : [];
  return namespace && name && extra === undefined ? { namespace, name } : undefined;
}

/** Returns the user's implicit groups. An access review adds none, so it would otherwise miss grants to groups. */
export function groupsOf(user: string): string[] {
  const account = accountOf(user);
  return account
    ? ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`, 'system:authenticated']
    : ['system:authenticated'];
}

/** Returns a unique key for a binding's subject. A User subject may be a ServiceAccount's username. */
export function subjectKey(subject: RbacSubject, bindingNamespace: string | undefined): string {
  if (subject.kind === 'Group') return groupKey(subject.name);
  if (subject.kind === 'User') return subject.name;
  return userOf({ namespace: subject.namespace ?? bindingNamespace ?? '', name: subject.name });
}

export function groupKey(group: string): string {
  return `Group ${group}`;
}
