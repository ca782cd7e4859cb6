import type { Access, ObjectRef } from '../snapshot/question.ts';
import type { Webhook } from '../snapshot/schema/body.ts';
import type { Propagation } from './cascade.ts';

/** Identifies one object. The UID excludes a later object with the same name. */
export type Identity = ObjectRef & { uid: string };

/** The direct result of a write or a manual fix. `footprint` computes everything that may follow from it. */
export type Effect =
  /** The object is written to or created. `reverts` undoes a temporary change, which hands-off allows. */
  | { changes: ObjectRef; reverts?: true }
  | { deletes: Identity; propagation?: Propagation }
  /** The object is unblocked, so its cleanup runs. For a live object, only the objects waiting for it are. */
  | { releases: Identity }
  /**
   * A finalizer is removed without its cleanup. Its controller is known not to run (`absent`), is overruled for this
   * object (`overruled`), or is told to keep the data by a setting in the catalog (`told`).
   */
  | { strips: Identity; finalizer: string; controller: 'absent' | 'overruled' | 'told' }
  /** The workload starts, or recovers from the fault that stopped it. */
  | { starts: Identity }
  /** The controller of `finalizer` on the type `resumes` works again, wherever it runs. */
  | { resumes: string; finalizer: string }
  /** The webhook no longer rejects any request. */
  | { unblocks: Webhook }
  | { grants: Access; for: Identity };
