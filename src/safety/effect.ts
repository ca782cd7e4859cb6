import type { Access, ObjectRef } from '../snapshot/question.ts';
import type { Webhook } from '../snapshot/schema/body.ts';
import type { Propagation } from './cascade.ts';

/** One object, and no later one of the same name. */
export type Identity = ObjectRef & { uid: string };

/** What a write or a piece of advice does directly. `footprint` works out all that may follow. */
export type Effect =
  /** The object is written to, or created. stuckctl `reverts` its own temporary changes even under hands-off. */
  | { changes: ObjectRef; reverts?: true }
  | { deletes: Identity; propagation?: Propagation }
  /** Whatever blocks its deletion ends, so that its cleanup runs. A live object only lets go of what waits on it. */
  | { releases: Identity }
  /**
   * A finalizer goes without its cleanup. Its `controller` is known not to run, is overruled for this one object, or
   * is told by a switch in the catalog to keep the data.
   */
  | { strips: Identity; finalizer: string; controller: 'absent' | 'overruled' | 'told' }
  /** The workload starts, or gets past what stopped it. */
  | { starts: Identity }
  /** So does the controller of a finalizer on that type, wherever it runs. */
  | { resumes: string; finalizer: string }
  /** The webhook no longer refuses anything. */
  | { unblocks: Webhook }
  | { grants: Access; for: Identity };
