import type { Json } from '../model/json.ts';

// The records of klog and of logfmt: a message, and `key="value"` pairs.

/** klog lets a key have spaces in it. */
const NEXT = String.raw`(?= [\w./ -]{1,60}=|$)`;
/** A value ends at the quote that a key follows. Snapshots hold records whose inner quotes are not escaped. */
const QUOTED = String.raw`"((?:\\.|[^\\])*?)"${NEXT}`;
const KLOG_MESSAGE = new RegExp(`^${QUOTED}`, 's');
const PAIR = new RegExp(String.raw` ?([\w./ -]{1,60})=(?:${QUOTED}|(.*?)${NEXT})`, 'gsy');
/** How klog writes a value of several lines. */
const BLOCK = /=<\n(.*?)(?:\n >|$)/gs;

/** The fields of such a record, with its message as `msg`. Undefined for any other text. */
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
  // Of a key that is repeated, the first is the logger's own and the others were added along the way.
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
