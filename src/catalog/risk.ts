import type { Risk } from '../model/report.ts';
import type { CatalogEntry, ReleaseSwitch } from './entry.ts';

const STORAGE_FINALIZER =
  /storage\.kubernetes\.io\/|volume\.kubernetes\.io\/|^kubernetes\.io\/pvc?-|^external-attacher\//;
/** Also matches plurals, because the resource name is used when the kind is unknown. */
const STORAGE_KIND = /^(persistentvolume|volumeattachment|volumesnapshot(content|class|classe)?)s?$/i;

/** Returns the minimum risk of removing a finalizer. The object's settings and footprint can only raise it. */
export function removalRisk(finalizer: string, entry: CatalogEntry | undefined, kinds: string[]): Risk {
  const storage = STORAGE_FINALIZER.test(finalizer) || kinds.some((kind) => STORAGE_KIND.test(kind));
  return storage || entry?.loss === 'data' ? 'data-loss' : 'skip-cleanup';
}

export function releaseRisk({ destroys }: ReleaseSwitch): Risk {
  return destroys ? 'data-loss' : 'skip-cleanup';
}

/** Returns the risk of an entry's advice. Free text can ask for anything, so the default is the highest level. */
export function adviceRisk(entry: CatalogEntry): Risk {
  return entry.adviceRisk ?? 'data-loss';
}
