import { ApiError } from '../kube/api-error.ts';
import type { Gap } from '../model/report.ts';

/** Turns a failed read into data. What is not about this one request, such as a dead credential, is thrown on. */
export function gapFrom(error: unknown, resource: string, right: string): Gap {
  if (!(error instanceof ApiError) || error.status === 401) throw error;
  const { message } = error;
  // No right would help against the 403 of a firewall, which has no Status.
  if (error.status === 403 && error.reason !== '')
    return { resource, reason: 'forbidden', message, needs: right };
  if (error.reason === 'Timeout' || error.status === 504) return { resource, reason: 'timeout', message };
  return { resource, reason: [0, 429, 502, 503].includes(error.status) ? 'unavailable' : 'error', message };
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}
