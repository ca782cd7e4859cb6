import type { CatalogBlocker, Setting } from '../catalog/entry.ts';
import { WITHHELD } from './distil/annotations.ts';
import { domainOf, vendorOf } from './finalizers.ts';
import type { KubeObject } from './schema/object.ts';
import { splitTypeKey } from './types.ts';
import type { View } from './view.ts';

/** A setting that pauses an object or protects it from deletion. */
export interface BlockingSetting {
  code: CatalogBlocker['code'];
  setting: Setting;
  description: string;
  /** The catalog's note on how the setting blocks deletion. Undefined if that is only guessed from its name. */
  note?: string;
  /** The list without the blocking entry, if the setting is one entry of a list. */
  lifted?: string;
  /** True if the rest of the list was not stored, so the user has to edit it. */
  byHand?: boolean;
}

const PAUSE =
  /^(is)?(paused?|suspend(ed)?|(pause|suspend|skip|ignore|disable|stop)reconcil\w*|reconcil\w*(paused?|suspended|disabled))$/;

const PROTECTION =
  /^(enable)?((deletion|delete|termination)protect(ion|ed)(enabled)?|prevent(deletion|delete|destroy)|donotdelete|protect(ed)?|protect(from)?deletion)$/;

const YES = /^(true|yes|on|enabled|1|)$/i;

export function blockingSettingsOn(view: View, object: KubeObject, finalizer: string): BlockingSetting[] {
  if (!object.annotations && !object.labels && !object.body?.switches) return [];
  const entry = view.catalogEntry(object, finalizer);
  const known = (entry?.blockers ?? []).flatMap(({ code, setting, contains, except, note }) =>
    matches(object, setting, contains)
      .filter((found) => !except?.includes(settingKey(found)))
      .map(
        (found): BlockingSetting => ({
          code,
          setting: found,
          description: describe(found) + (contains ? ` (${contains})` : ''),
          note,
          lifted: contains && without(object.annotations?.[settingKey(found)] ?? '', contains),
          byHand: !!contains && object.annotations?.[settingKey(found)]?.startsWith(WITHHELD),
        }),
      ),
  );
  const settings = settingsOf(object);
  if (settings.length === 0) return known;
  const settled = [
    ...known.map(({ setting }) => setting),
    ...(entry?.harmless ?? []),
    ...(entry?.releases ?? []).map(({ setting }) => setting),
  ].map(settingKey);
  const vendors = [domainOf(finalizer), splitTypeKey(object.type).group].map(vendorOf);
  const guessed = settings.flatMap((setting): BlockingSetting[] => {
    const key = settingKey(setting);
    const word = (key.split('field' in setting ? '.' : '/').at(-1) ?? '').replace(/[-_.]/g, '').toLowerCase();
    const code = PAUSE.test(word) ? 'paused' : PROTECTION.test(word) && 'deletion-protected';
    // Another project's annotation means nothing to this finalizer's controller.
    const ours =
      'field' in setting
        ? key.split('.').length <= (code === 'paused' ? 2 : 3)
        : !key.includes('/') || vendors.includes(vendorOf(domainOf(key)));
    return code && ours && !settled.includes(key) ? [{ code, setting, description: describe(setting) }] : [];
  });
  return [...known, ...guessed];
}

/** Removes an entry from a list. A `=true` entry becomes `=false`, as a controller may ignore a missing attribute. */
function without(list: string, entry: string): string {
  if (entry.endsWith('=true')) return list.replace(entry, entry.replace(/true$/, 'false'));
  return list
    .split(',')
    .filter((each) => !each.includes(entry))
    .join();
}

export function settingKey(setting: Setting): string {
  if ('field' in setting) return setting.field;
  if ('label' in setting) return setting.label;
  return 'annotation' in setting ? setting.annotation : setting.annotationPrefix;
}

function describe(setting: Setting): string {
  if ('field' in setting) return `${setting.field}: ${setting.value}`;
  return `the ${'label' in setting ? 'label' : 'annotation'} ${settingKey(setting)}`;
}

function settingsOf({ annotations = {}, labels = {}, body }: KubeObject): Setting[] {
  const on = <T>(map: Record<string, T>): [string, T][] =>
    Object.entries(map).filter(([, value]) => YES.test(String(value)));
  return [
    ...on(annotations).map(([annotation, value]) => ({ annotation, value })),
    ...on(labels).map(([label, value]) => ({ label, value })),
    ...on(body?.switches ?? {}).flatMap(([field, value]) => (value === '' ? [] : { field, value })),
  ];
}

export function matches(object: KubeObject, setting: Setting, contains = ''): Setting[] {
  if ('field' in setting) return object.body?.switches?.[setting.field] === setting.value ? [setting] : [];
  if ('annotationPrefix' in setting) {
    return Object.keys(object.annotations ?? {}).flatMap((annotation) =>
      annotation.startsWith(setting.annotationPrefix) ? { annotation } : [],
    );
  }
  const value = ('label' in setting ? object.labels : object.annotations)?.[settingKey(setting)];
  return value?.includes(contains) && (setting.value ?? value).toLowerCase() === value.toLowerCase()
    ? [setting]
    : [];
}
