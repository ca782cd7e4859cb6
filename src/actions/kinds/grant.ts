import { type Command, invoke, script } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import { nameInRule } from '../../rbac/escalation.ts';
import { accountOf } from '../../rbac/identity.ts';
import { describeAccess } from '../../rbac/review.ts';
import type { Access } from '../../snapshot/question.ts';
import { typeKey } from '../../snapshot/types.ts';
import { qualifiedName } from '../../text/phrases.ts';
import type { CreateDefinition, Target } from '../definition.ts';

const apiGroup = 'rbac.authorization.k8s.io';
const nameFor = (access: Access): string => `stuckctl-grant-${digest(access)}`;

/** Grants a permission with a new role and binding, so that existing RBAC objects are never edited. */
export const grant: CreateDefinition<{ access: Access; clusterWide: boolean; stuck: Target }> = {
  order: 60,
  undo: 'delete',
  removes: 'nothing',
  effects: ({ access, stuck }) => [{ grants: access, for: stuck }],
  grants: ({ access }) => access,
  use: 'any-time',
  identity: ['access', 'clusterWide'],
  describe: ({ access, clusterWide }) =>
    `let ${qualifiedName(accountOf(access.user) ?? { name: access.user })} ${describeAccess({ ...access, name: nameInRule(access) })}${clusterWide && access.namespace ? ', and in every other namespace' : ''}`,
  command({ access, clusterWide }) {
    const [resource = '', subresource] = access.resource.split('/');
    const resourceArg = typeKey({ resource, group: access.group }) + (subresource ? `/${subresource}` : '');
    const [name, resourceName, account] = [nameFor(access), nameInRule(access), accountOf(access.user)];
    const role = clusterWide ? 'clusterrole' : 'role';
    const subjectFlag = account
      ? `--serviceaccount=${account.namespace}:${account.name}`
      : `--user=${access.user}`;
    const create = (kind: string, ...flags: (string | undefined)[]): Command =>
      invoke('kubectl', 'create', kind, name, ...(clusterWide ? [] : ['-n', access.namespace]), ...flags);
    return script([
      create(
        role,
        `--verb=${access.verb}`,
        `--resource=${resourceArg}`,
        resourceName && `--resource-name=${resourceName}`,
      ),
      create(`${role}binding`, `--${role}=${name}`, subjectFlag),
    ]);
  },
  creates({ access, clusterWide }, run) {
    const { group, resource, verb, user } = access;
    const [name, resourceName] = [`${nameFor(access)}-${run}`, nameInRule(access)];
    const role = clusterWide ? 'ClusterRole' : 'Role';
    const rule = {
      apiGroups: [group],
      resources: [resource],
      verbs: [verb],
      resourceNames: resourceName && [resourceName],
    };
    const subjects = [{ kind: 'ServiceAccount', ...accountOf(user) }];
    return [
      { kind: role, rules: [rule] },
      { kind: `${role}Binding`, roleRef: { apiGroup, kind: role, name }, subjects },
    ].map((body) => ({
      type: `${body.kind.toLowerCase()}s.${apiGroup}`,
      namespace: clusterWide ? undefined : access.namespace,
      name,
      manifest: { apiVersion: `${apiGroup}/v1`, ...body },
    }));
  },
};
