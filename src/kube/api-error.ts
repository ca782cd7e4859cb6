import type { V1StatusDetails } from '@kubernetes/client-node';

export type StatusDetails = Pick<V1StatusDetails, 'kind' | 'name' | 'group'>;

export interface ApiErrorFields {
  status: number;
  reason?: string;
  details?: StatusDetails;
  uncertain?: boolean;
}

/** A request that failed, after any retries. */
export class ApiError extends Error {
  /** The HTTP status; 0 if no complete response arrived. */
  readonly status: number;
  /** The Status's reason. `Timeout`, `Network` or `Tls` if there was no response; otherwise empty. */
  readonly reason: string;
  readonly details?: StatusDetails;
  /** True for a write that may or may not have been applied. Read the object back before doing anything else. */
  readonly uncertain: boolean;

  constructor(message: string, { status, reason = '', details, uncertain = false }: ApiErrorFields) {
    super(message);
    this.name = 'ApiError';
    this.status = status;
    this.reason = reason;
    this.details = details;
    this.uncertain = uncertain;
  }
}
