import type { ObjectName } from '../model/report.ts';

export function qualifiedName({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Formats an object as `Widget shop/w1`. */
export function label(object: ObjectName): string {
  return `${object.kind} ${qualifiedName(object)}`;
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  // toLocaleString would load ICU's data, which costs more than the rest of a small report.
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${amount === 1 ? singular : plural}`;
}

/** Formats a list as `a, b and 3 more`. */
export function listOf(items: readonly string[], limit = 3): string {
  if (items.length > limit) return `${items.slice(0, limit).join(', ')} and ${items.length - limit} more`;
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`;
}

/** Formats a duration in one unit, as kubectl shows ages. */
export function age(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 2 * 86_400) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86_400)}d`;
}

export function sentences(texts: (string | undefined)[], limit = 4): string | undefined {
  const distinct = [...new Set(texts.flatMap((text) => text?.split(/(?<=\.) (?=[A-Z])/) ?? []))];
  const more =
    distinct.length > limit + 1 ? [`And ${distinct.length - limit} similar notes.`] : distinct.slice(limit);
  return [...distinct.slice(0, limit), ...more].join(' ') || undefined;
}
