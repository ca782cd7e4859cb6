import { builtInCatalog, type Catalog } from '../../catalog/catalog.ts';
import type { Setting } from '../../catalog/entry.ts';
import { MANAGED_BY_KEYS } from '../../catalog/managed-by-markers.ts';
import { groupBy } from '../../model/group-by.ts';
import { MARKER_PREFIX } from '../marker.ts';
import { mask, maskIdentifier } from '../mask.ts';
import { isSecretKey } from '../secrets/keys.ts';

export const WITHHELD = '(withheld)';
const OWN_PREFIX = 'stuckctl.io/';
const FLAG = /^(true|false|yes|no|on|off|enabled|disabled|0|1|)$/i;
const MARK = /^[\w.-]{1,317}$/;
const NAME = /^[a-z0-9][a-z0-9./-]{0,252}$/;

/** The annotations that rules read, each with the value format that the rules accept. */
const READ_BY_RULES: [key: RegExp, value: RegExp][] = [
  [/^meta\.helm\.sh\/release-name(space)?$/, NAME],
  [/^helm\.sh\/resource-policy$/, /^\s*keep\s*$/i],
  [/^argocd\.argoproj\.io\/tracking-id$/, /^[\w./-]{1,317}:[\w./-]{1,317}:[\w.:/-]{1,317}$/],
  [/^argocd\.argoproj\.io\/sync-options$/, /^([a-z]{1,40}=[a-z]{1,12}[, ]*){1,12}$/i],
  [/(owner(-?(name|ref|reference)s?)?|primary-resource)$/i, /^[\w.-]{1,253}(\/[\w.-]{1,253}){0,3}$/],
  [/class(-?name)?$/i, NAME],
];

interface Switch {
  key: string;
  value?: string | boolean;
  contains?: string;
}

const switchesByCatalog = new WeakMap<Catalog, Map<string, Switch[]>>();

function switchesOf(catalog: Catalog): Map<string, Switch[]> {
  const asSwitch = (setting: Setting | undefined, contains?: string): Switch[] =>
    setting && 'annotation' in setting ? [{ key: setting.annotation, value: setting.value, contains }] : [];
  const known =
    switchesByCatalog.get(catalog) ??
    groupBy(
      catalog.flatMap(({ blockers = [], releases = [], cleanup }) => [
        ...blockers.flatMap(({ setting, contains }) => asSwitch(setting, contains)),
        ...[...releases, ...(cleanup?.keptBy ?? [])]
          .flatMap(({ setting, onlyIf, unless = [] }) => [setting, onlyIf, ...unless])
          .flatMap((setting) => asSwitch(setting)),
      ]),
      ({ key }) => key,
    );
  switchesByCatalog.set(catalog, known);
  return known;
}

function storedValue(key: string, value: string, catalog: Catalog): string {
  if (FLAG.test(value) || key.startsWith(MARKER_PREFIX)) return value;
  if (key.startsWith(OWN_PREFIX)) return mask(value);
  const switches = switchesOf(catalog).get(key) ?? [];
  if (switches.some((each) => String(each.value ?? '').toLowerCase() === value.toLowerCase())) return value;
  // Removing one entry from a list means writing the others back, so keep them unless one may be a secret.
  const matched = switches.flatMap(({ contains }) => (contains && value.includes(contains) ? contains : []));
  if (matched.length > 0) return mask(value) === value ? value : [WITHHELD, ...new Set(matched)].join(' ');
  const understood =
    READ_BY_RULES.some(([name, form]) => name.test(key) && form.test(value)) ||
    (MANAGED_BY_KEYS.has(key) && MARK.test(value));
  return understood && !isSecretKey(key.slice(key.indexOf('/') + 1)) && maskIdentifier(value) === value
    ? value
    : WITHHELD;
}

/** Keeps every key, but only the values that a rule or the catalog reads. Any other value may be a secret. */
export function distilAnnotations(
  all: Record<string, string> | undefined,
  catalog: Catalog = builtInCatalog,
): Record<string, string> | undefined {
  // last-applied-configuration repeats the whole body, a Secret's data included.
  const entries = all && Object.entries(all).filter(([key]) => !key.endsWith('last-applied-configuration'));
  if (!entries?.length) return undefined;
  return Object.fromEntries(entries.map(([key, value]) => [key, storedValue(key, value, catalog)]));
}

const MAX_SHARED_MARKS = 5000;
const marksByCatalog = new WeakMap<Catalog, Map<string, Record<string, string> | undefined>>();

/** Distils management labels and annotations. All objects of a release have the same ones, so they share a copy. */
export function distilMarks(
  marks: Record<string, string>,
  catalog: Catalog = builtInCatalog,
): Record<string, string> | undefined {
  const shared = marksByCatalog.get(catalog) ?? new Map();
  marksByCatalog.set(catalog, shared);
  let key = '';
  for (const name in marks) key += `${name}=${marks[name]?.length}:${marks[name]}`;
  if (!shared.has(key)) {
    if (shared.size === MAX_SHARED_MARKS) shared.clear();
    shared.set(key, distilAnnotations(marks, catalog));
  }
  return shared.get(key);
}
