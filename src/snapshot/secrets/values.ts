/** The part of a text that is hidden. */
export interface Span {
  start: number;
  end: number;
}

/** Returns true if a word is an object's name, a name that an object refers to, or a name in a known namespace. */
export type IsName = (word: string) => boolean;

/** Returns the namespace in `namespace/name`. A login looks the same, so callers check that the namespace exists. */
export function namespaceIn(word: string): string | undefined {
  return /^([a-z0-9-]{1,63})\/[a-z0-9][a-z0-9.-]{0,252}$/.exec(word)?.[1];
}

/**
 * Returns the spans that the patterns match, without a leading capture group. To limit backtracking, every repetition
 * in a pattern must be bounded, or unable to overlap the next.
 */
export function spansOf(patterns: RegExp[], text: string): Span[] {
  return patterns
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .map(({ 0: all, 1: kept = '', index }) => ({ start: index + kept.length, end: index + all.length }));
}

/** Matches a sticky pattern at exactly this index. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Python writes `b'x'`, and every level of JSON in JSON adds backslashes. */
const OPENING_QUOTE = /[bur]?(\\{0,15})(["'`])/y;
/** A type may come first, as in `[]string{"x"}` or `Some("x")`. */
const OPENING_BRACKET = /(?:(?:\[\])?[A-Za-z][\w.]{0,30}(?=[({]))?[[({]/y;
const AFTER_QUOTE = /$|[\s,;:.)\]}>/&]|\\[nrt]/y;
/** An unquoted value. A password may contain separators, so only a space or the next quoted field ends it. */
const BARE = /(?:(?!,\\{0,15}["'][\w.-]{1,60}\\{0,15}["']\s?[:=])\S)+/y;
const CLOSERS = '"\'\\,;:)]}';

function quoted(text: string, index: number): Span | undefined {
  const [opening, escapes = '', quote = ''] = matchAt(OPENING_QUOTE, text, index) ?? [];
  if (!opening) return undefined;
  const start = index + opening.length;
  let slashes = 0;
  for (let at = start; at < text.length; at++) {
    // A quote inside the value has one more level of escaping. If a log lost that, check the text after the quote.
    const closes = text[at] === quote && slashes % (2 * escapes.length + 2) === escapes.length;
    if (closes && matchAt(AFTER_QUOTE, text, at + 1)) return { start, end: at - escapes.length };
    slashes = text[at] === '\\' ? slashes + 1 : 0;
  }
  return { start, end: text.length };
}

function bracketed(text: string, index: number): Span | undefined {
  const [opening] = matchAt(OPENING_BRACKET, text, index) ?? [];
  if (!opening) return undefined;
  const start = index + opening.length;
  let depth = 1;
  for (let at = start; at < text.length; at++) {
    const item = /[\s,:=>[({]/.test(text[at - 1] ?? '') ? quoted(text, at) : undefined;
    if (item) at = text.indexOf(text[item.start - 1] ?? '', item.end);
    if (at < 0) break;
    if ('[({'.includes(text[at] ?? '')) depth++;
    // A password that only starts with a bracket continues after the closing bracket.
    else if ('])}'.includes(text[at] ?? '') && --depth === 0)
      return /^[^\s"'\\,;:)\]}]/.test(text.slice(at + 1, at + 2))
        ? bare(text, index, at)
        : { start, end: at };
  }
  return { start, end: text.length };
}

/** Returns an unquoted value, scanning from `from`. Trailing punctuation belongs to the surrounding sentence. */
function bare(text: string, start: number, from: number): Span {
  let end = from + (matchAt(BARE, text, from)?.[0].length ?? 0);
  while (end > start && CLOSERS.includes(text[end - 1] ?? '')) end--;
  return { start, end };
}

/** Returns the value that starts at `index`. `lead` matches the start of an unquoted value that contains spaces. */
export function valueAt(text: string, index: number, lead?: RegExp): Span {
  const led = lead ? (matchAt(lead, text, index)?.[0].length ?? 0) : 0;
  return quoted(text, index) ?? bracketed(text, index) ?? bare(text, index, index + led);
}
