import { ApiError } from '../kube/api-error.ts';
import type { Gap } from '../model/report.ts';

/** Converts a failed read to a gap. Rethrows errors that affect every request, such as an expired credential. */
export function gapFrom(error: unknown, resource: string, permission: string): Gap {
  if (!(error instanceof ApiError) || error.status === 401) throw error;
  const { message } = error;
  // A 403 without a Status comes from a firewall, so no RBAC permission would fix it.
  if (error.status === 403 && error.reason !== '')
    return { resource, reason: 'forbidden', message, needs: permission };
  if (error.reason === 'Timeout' || error.status === 504) return { resource, reason: 'timeout', message };
  return { resource, reason: [0, 429, 502, 503].includes(error.status) ? 'unavailable' : 'error', message };
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}
