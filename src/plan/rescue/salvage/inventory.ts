import type { Target } from '../../../actions/definition.ts';

/** The folders of saved manifests. The restore applies the top one, the Secrets and `content`, and no other. */
export const shelves = ['', 'secrets', 'content', 'jobs', 'owned', 'volumes'] as const;
export type Shelf = (typeof shelves)[number];

/** One object of a Namespace or CRD that is being deleted, as it was first read. */
export interface Item extends Target {
  shelf: Shelf;
  /** Its operators' finalizers. */
  finalizers: string[];
  /** Its status was written through the subresource, so a create does not bring that back. */
  hasStatus: boolean;
  /** For a PVC. */
  volume?: string;
  hadOwner?: true;
  /** For a workload that was scaled to zero. */
  atZero?: true;
}

/** What this run has read, and holds in memory. */
export interface Captured {
  container: Target;
  items: Item[];
  /** Kubernetes had begun to delete its content by then. */
  wasLate?: boolean;
  /** The types whose list failed. */
  unread: string[];
  /** The namespace for the copies of its Secrets. */
  holding: string;
}

/** What this run and earlier ones have put on disk. */
export interface Saved extends Pick<Captured, 'container' | 'holding' | 'wasLate'> {
  folder: string;
  /** The container's manifest. */
  file: string;
  savedAt: string;
  items: (Item & { file: string })[];
}

export interface Inventory {
  captured?: Captured;
  saved?: Saved;
}

/** In the folder: a go-template that turns the copies in the holding namespace into the original Secrets. */
export const SECRETS_TEMPLATE = 'secrets.tmpl';

export const onShelf = <T extends Item>(items: T[], shelf: Shelf): T[] =>
  items.filter((item) => item.shelf === shelf);
