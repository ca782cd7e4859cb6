import type { Json } from '../model/json.ts';

// Parses klog and logfmt records: a message followed by `key="value"` pairs.

/** klog lets a key have spaces in it. */
const NEXT = String.raw`(?= [\w./ -]{1,60}=|$)`;
/** A value ends at the quote before the next key. Snapshots contain records whose inner quotes are not escaped. */
const QUOTED = String.raw`"((?:\\.|[^\\])*?)"${NEXT}`;
const KLOG_MESSAGE = new RegExp(`^${QUOTED}`, 's');
const PAIR = new RegExp(String.raw` ?([\w./ -]{1,60})=(?:${QUOTED}|(.*?)${NEXT})`, 'gsy');
/** Matches klog's multi-line value. */
const BLOCK = /=<\n(.*?)(?:\n >|$)/gs;

/** Returns the record's fields, with its message as `msg`; undefined if the text is not klog or logfmt. */
export function pairsIn(record: string): Json | undefined {
  const text = record.replace(BLOCK, (_, lines: string) => `=${JSON.stringify(lines.replace(/^\t/gm, ''))}`);
  const [opening = '', message] = KLOG_MESSAGE.exec(text) ?? [];
  if (message === undefined && !/^(?:[\w.]{1,60}=\S{0,200} ){0,8}msg=/.test(text)) return undefined;
  const pairs = [...text.slice(opening.length).matchAll(PAIR)].map(
    ([, key = '', quoted, bare = '']): [string, unknown] => [
      key,
      quoted === undefined ? (parseJson(bare) ?? bare) : unescaped(quoted),
    ],
  );
  // If a key is repeated, the first is the logger's own and the others were added later.
  const first = pairs.filter(([key], index) => pairs.findIndex(([other]) => other === key) === index);
  return { ...Object.fromEntries(first), ...(message !== undefined && { msg: unescaped(message) }) };
}

function unescaped(value: string): string {
  return value.replace(/\\(.)/g, (_, mark: string) => ({ n: '\n', t: '\t' })[mark] ?? mark);
}

export function parseJson(text: string): Json | undefined {
  try {
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
