import type { Reader } from '../kube/reader.ts';
import { groupsOf } from '../rbac/identity.ts';
import type { Access } from '../snapshot/question.ts';
import { hasStatus } from './gap.ts';

export async function reviewAccess(
  reader: Reader,
  { user, verb, group, resource: full, namespace, name }: Access,
): Promise<{ allowed: boolean; reason?: string }> {
  const [resource, subresource] = full.split('/');
  const spec = {
    user,
    groups: groupsOf(user),
    resourceAttributes: { verb, group, resource, subresource, namespace, name },
  };
  try {
    return await reader.review('subjectaccessreviews', spec);
  } catch (error) {
    // A namespace admin can create a LocalSubjectAccessReview, but not a cluster-wide review.
    if (hasStatus(error, 403) && namespace)
      return reader.review('localsubjectaccessreviews', spec, namespace);
    throw error;
  }
}
