import type { CatalogEntry, ReleaseSwitch, Setting, Switch } from '../catalog/entry.ts';
import { matches } from './blocking-settings.ts';
import type { KubeObject } from './schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types } from './types.ts';
import type { View } from './view.ts';

/** Returns the catalog entry's release switches that would work on this object. */
export function workingReleases(view: View, object: KubeObject, entry: CatalogEntry): ReleaseSwitch[] {
  return (entry.releases ?? []).filter(
    (release) =>
      wouldWork(object, release) &&
      (!('field' in release.setting) || isWritable(view, object, release.setting.field, entry)),
  );
}

/** Returns true if the switch is set on the object and no other setting overrides it. */
export function isSwitchedOn(object: KubeObject, each: Switch): boolean {
  const { setting } = each;
  // Require the exact value, because a project may ignore other spellings.
  const isExact =
    !('annotation' in setting && setting.value) || object.annotations?.[setting.annotation] === setting.value;
  return isExact && isSet(object, setting) && wouldWork(object, each);
}

function wouldWork(object: KubeObject, { onlyIf, unless = [] }: Switch): boolean {
  // Without the body, a field that overrides the switch could be missed.
  if (!object.body && unless.some((other) => 'field' in other)) return false;
  return (!onlyIf || isSet(object, onlyIf)) && !unless.some((other) => isSet(object, other));
}

function isSet(object: KubeObject, setting: Setting): boolean {
  if (!('field' in setting)) return matches(object, setting).length > 0;
  return String(object.body?.switches?.[setting.field]).split(',').includes(String(setting.value));
}

function isWritable(view: View, object: KubeObject, field: string, entry: CatalogEntry): boolean {
  if (isBuiltInGroup(splitTypeKey(object.type).group)) return true;
  const listed = view.objects.get({ type: Types.crd, name: object.type });
  const { fields, immutable = [] } = (listed && view.fetch(listed)?.body?.crd) ?? {};
  if (immutable.some((path) => `${field}.`.startsWith(`${path}.`))) return false;
  if (object.body?.switches?.[field] !== undefined) return true;
  // The server silently drops unknown fields. Without a schema, trust only catalog entries that cite a source.
  if (!fields) return !!entry.sources?.length;
  const names = field.split('.');
  return names.every((name, depth) => fields[names.slice(0, depth).join('.')]?.includes(name) ?? true);
}
