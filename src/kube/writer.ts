import type { Permit } from '../safety/authorize.ts';
import type { Connection } from './connection.ts';
import { requestFor, type Write } from './mutation.ts';

export type { Write };

export interface Writer {
  /**
   * A real write is repeated only when it provably was not applied. When that cannot be known, the
   * ApiError is `uncertain`. The connection's signal does not cancel it.
   */
  send(write: Write, permit: Permit): Promise<unknown>;
}

export function createWriter({ transport }: Connection): Writer {
  return {
    send: async (write, { dryRun }) =>
      transport.send({ ...(await requestFor(write, dryRun)), uninterruptible: true }),
  };
}
