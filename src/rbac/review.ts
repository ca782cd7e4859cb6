import type { Access, ObjectRef } from '../snapshot/question.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { rbacCoverage, rolesAllow } from './grants.ts';

export interface AccessDecision {
  allowed: boolean;
  /** Only the API server's review is proof, because other authorizers can allow what no role does. */
  by: 'review' | 'roles' | 'some-roles';
  reason?: string;
}

/** Decides whether an access is allowed; undefined if neither an access review nor the roles can tell. */
export function review(view: View, access: Access, want: boolean): AccessDecision | undefined {
  const answer = view.ask({ ask: 'access', ...access }, want);
  if (answer) return { ...answer, by: 'review' };
  if (rolesAllow(view, access)) return { allowed: true, by: 'roles' };
  const coverage = rbacCoverage(view, access.namespace);
  return coverage === 'none'
    ? undefined
    : { allowed: false, by: coverage === 'whole' ? 'roles' : 'some-roles' };
}

/** Formats an access, as in `delete widgets.example.com "w1" in namespace shop`. */
export function describeAccess({ verb, group, resource, namespace, name }: Access): string {
  const [base = '', subresource] = resource.split('/');
  const what = typeKey({ resource: base, group }) + (subresource ? `/${subresource}` : '');
  return [verb, what, name && `"${name}"`, namespace && `in namespace ${namespace}`]
    .filter(Boolean)
    .join(' ');
}

/** Returns the object that an access refers to. An empty name means all objects in the namespace. */
export function objectOfAccess({ group, resource, namespace, name = '' }: Access): ObjectRef {
  return { type: typeKey({ group, resource: resource.split('/')[0] ?? '' }), namespace, name };
}
