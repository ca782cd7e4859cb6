import type { Target } from '../../../actions/definition.ts';

/** The subfolders of saved manifests. The restore applies only the top folder, the Secrets and `content`. */
export const subfolders = ['', 'secrets', 'content', 'jobs', 'owned', 'volumes'] as const;
export type Subfolder = (typeof subfolders)[number];

/** One object in a terminating Namespace or CRD, as it was first read. */
export interface InventoryItem extends Target {
  shelf: Subfolder;
  /** The object's operator finalizers. */
  finalizers: string[];
  /** True if the status was written through the status subresource, so that a create does not restore it. */
  hasStatus: boolean;
  /** The name of a PVC's PV. */
  volume?: string;
  hadOwner?: true;
  /** Set on a workload that was scaled to zero. */
  atZero?: true;
}

/** The objects that this run has read and has in memory. */
export interface Captured {
  container: Target;
  items: InventoryItem[];
  /** True if Kubernetes had already started deleting the content when it was read. */
  wasLate?: boolean;
  /** The types that could not be listed. */
  unread: string[];
  /** The namespace that stores the copies of the Secrets. */
  holding: string;
}

/** The manifests that this run and earlier runs have saved to disk. */
export interface SavedManifests extends Pick<Captured, 'container' | 'holding' | 'wasLate'> {
  folder: string;
  /** The path of the Namespace's or CRD's own manifest. */
  file: string;
  savedAt: string;
  items: (InventoryItem & { file: string })[];
}

export interface Inventory {
  captured?: Captured;
  saved?: SavedManifests;
}

/** The file name of a go-template that turns the copies in the holding namespace into the original Secrets. */
export const SECRETS_TEMPLATE = 'secrets.tmpl';

export const inSubfolder = <T extends InventoryItem>(items: T[], shelf: Subfolder): T[] =>
  items.filter((item) => item.shelf === shelf);
