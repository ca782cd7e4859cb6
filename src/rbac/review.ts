import type { Access, ObjectRef } from '../snapshot/question.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { rbacCoverage, rolesAllow } from './grants.ts';

export interface AccessDecision {
  allowed: boolean;
  /** Other authorizers than RBAC can allow what no role does, so only the server's review is proof. */
  by: 'review' | 'roles' | 'some-roles';
  reason?: string;
}

/** Undefined when neither the server nor the roles can tell. */
export function review(view: View, access: Access, want: boolean): AccessDecision | undefined {
  const answer = view.ask({ ask: 'access', ...access }, want);
  if (answer) return { ...answer, by: 'review' };
  if (rolesAllow(view, access)) return { allowed: true, by: 'roles' };
  const coverage = rbacCoverage(view, access.namespace);
  return coverage === 'none'
    ? undefined
    : { allowed: false, by: coverage === 'whole' ? 'roles' : 'some-roles' };
}

/** As in `delete widgets.example.com "w1" in namespace shop`. */
export function describeAccess({ verb, group, resource, namespace, name }: Access): string {
  const [base = '', subresource] = resource.split('/');
  const what = typeKey({ resource: base, group }) + (subresource ? `/${subresource}` : '');
  return [verb, what, name && `"${name}"`, namespace && `in namespace ${namespace}`]
    .filter(Boolean)
    .join(' ');
}

/** The one object that an access is about, or with an empty name all in its namespace. */
export function objectOfAccess({ group, resource, namespace, name = '' }: Access): ObjectRef {
  return { type: typeKey({ group, resource: resource.split('/')[0] ?? '' }), namespace, name };
}
