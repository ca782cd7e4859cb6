import { isSecretKey, mayNameSecret } from './keys.ts';
import { type IsName, matchAt, type Span, valueAt } from './values.ts';

/** A possible key. User names and ARNs are skipped: their colons are not separators, and denials need them. */
const WORD =
  /\b(?:system|arn):[\w:./@-]+|((?:(?:api|access|private|secret|account|license|encryption) (?=key))?[\w.-]+)/gi;
const QUOTE = String.raw`\\{0,15}["']`;
const ASSIGNS = String.raw`(?:${QUOTE})?\]?[ \t]{0,20}([=-]>|:=|==?|:|%3D)(?: [|>]-?\n)?[ \t]{0,40}`;

const ASSIGNMENT = new RegExp(ASSIGNS, 'iy');
/** The key is itself a value, as in an env variable: `{"name": "TOKEN", "value": "x"}`. */
const VALUE_FIELD = new RegExp(String.raw`(?:${QUOTE})?[,\s]\s{0,40}(?:${QUOTE})?value${ASSIGNS}`, 'iy');
const NEXT_ITEM = new RegExp(`${QUOTE}, ?(?=${QUOTE})`, 'y');
const NEXT_ARGUMENT = / (?!-)/y;
/** How the API server quotes the field that it rejects, with the rest of that field's path. */
const FIELD_ERROR = /[\w.[\]-]{0,100}: (?:Invalid|Unsupported|Duplicate) value: /y;
/** A change, as Terraform and other diffs print it: `"old" -> "new"`. */
const NEW_VALUE = new RegExp(`(?:${QUOTE}|[)\\]}])? [=-]> `, 'y');
const OLD_VALUE = / {1,60}= (?=\\{0,15}"[^\n]{0,500}?" -> )/y;
/** A key in a sentence or in SQL. "secret" is not included, because `secret "name"` names an object. */
const PROSE_KEY = /^(?:password|passphrase|token|\w+ key)$/i;
const PROSE_SEPARATOR = new RegExp(
  String.raw`(?:(?: is)? |\()(?=${QUOTE}[^\s"']|(?=[^\s\d]{0,100}\d)[^\s"']{6})`,
  'y',
);

/** Words that are keys only before a certain separator. After `-p`, a port, a path or a patch is not a password. */
const OTHER_KEYS: [key: RegExp, separator: RegExp][] = [
  [/^identified$/i, / (?:with \w{1,40} )?by (?:password )?(?=["'\\]|(?!(?:the|an?|its|their|name) )\S)/iy],
  [
    /^-p$/i,
    new RegExp(
      String.raw`(?:[ =]|${QUOTE}, ?)(?!(?:${QUOTE})?(?:[-/.{[]|\d{1,5}(?::\d+)?(?![^\s"'\\])))`,
      'y',
    ),
  ],
  // Diffs and validation errors quote parts of a spec, and any spec field may contain a secret.
  // "Unsupported value" errors are exempt, because they are about enum fields.
  [/./, OLD_VALUE],
  [
    /^(?!metadata\.|.*name$)/i,
    new RegExp(`(?!\\S{0,100}: Unsupported)${FIELD_ERROR.source}(?=${QUOTE})`, 'y'),
  ],
];
const ELEMENT_TEXT = new RegExp(
  String.raw`((?:${QUOTE})?(?: [^<>]{0,200})?>)(?:<!\[CDATA\[.*?\]\]>|<value>)?.*?(?=<\\?/[\w:.-]{1,100}>)`,
  'sy',
);

/** How the next error of a chain starts: with a kind and a quoted name, or with one of these words. */
const NEXT_ERROR =
  /[a-z]{1,63}(?:\.[\w.-]{1,253})? \\{0,8}"|(?:failed|unable|cannot|could|context|connection|not|no|error|invalid|timed|dial|rpc|the|waiting|still|operation|admission) /iy;
/** The text that follows the name of an object, a host or an image: a sentence, a port or a version. */
const AFTER_NAME = /(?<= )[a-z]{1,20} [a-z(]|(?<=:)(?:\d{2,5}|v?\d+\.[\d.]+)(?![\w@])/iy;

/** How a structured log writes a reference. */
const REFERENCE = /^(?:\\*"name(?:space)?\\*": ?\\*"[a-z0-9.-]+\\*",? ?){1,2}$/;
/** Text that is clearly an error: `Unauthorized`, `AccessDenied`, `oauth2: cannot ...` or `403 Forbidden`. */
const ERROR_TEXT =
  /(?:Unauthorized|Forbidden|(?:No|Invalid|Expired)[A-Z][A-Za-z]{1,40}(?=: )|[A-Za-z]{1,40}(?:Error|Exception|Denied|NotFound))(?![^\s:,"])|EOF\b|(?:oauth2|x509|tls|http): |[45]\d\d [A-Z]/y;

const SCHEME = /(?:Bearer|Basic|Digest|Negotiate|Token|ApiKey) /iy;
const COOKIES = /(?:\S+; (?=[\w.-]+=))+/y;
const REST_OF_LINE = /[^\n]*/y;
/** In a connection string a value ends at a semicolon, and not at a space. */
const TO_SEMICOLON =
  /[^=;"\n]{1,100}(?=;(?: ?[\w ]{1,40}=|["'\\]|$))|(?<=;[\w ]{1,40}=)[^=;"\n]{1,100}(?=;)/y;

interface Key {
  word: string;
  /** Up to 60 characters before the key. */
  before: string;
  end: number;
}

/** Returns true if the word is part of a sentence, as in `cannot read the secret: `, and not a field name. */
function isNoun(word: string, before: string): boolean {
  return /^(?:[Ss]ecrets?|credentials?|token|signature)$/.test(word) && /[A-Za-z] $/.test(before);
}

function assigned(text: string, { word, before, end }: Key): Span | undefined {
  const [separator, sign] = matchAt(ASSIGNMENT, text, end) ?? [];
  if (!separator) return undefined;
  const index = end + separator.length;
  if (sign !== ':') return valueAt(text, index, matchAt(SCHEME, text, index) ? SCHEME : TO_SEMICOLON);
  // In `cannot read token: secrets "x" not found` the colon only chains two errors.
  const isName = /\/$|\w \\*"$/.test(before) || /^(?:v1\.Secret|secrets)$/.test(word);
  if (matchAt(SCHEME, text, index)) return valueAt(text, index, SCHEME);
  if (matchAt(NEXT_ERROR, text, index) || (isName && matchAt(AFTER_NAME, text, index))) return undefined;
  if ((isName || isNoun(word, before)) && /\s$/.test(separator) && matchAt(ERROR_TEXT, text, index))
    return undefined;
  return valueAt(text, index, /\n *$/.test(before) ? REST_OF_LINE : COOKIES);
}

function following(separator: RegExp, text: string, { end }: Key): Span | undefined {
  const [found] = matchAt(separator, text, end) ?? [];
  return found ? valueAt(text, end + found.length) : undefined;
}

function enclosed(text: string, { before, end }: Key): Span | undefined {
  const [all, tag = ''] = (/<[^<>/]*$/.test(before) && matchAt(ELEMENT_TEXT, text, end)) || [];
  return all ? { start: end + tag.length, end: end + all.length } : undefined;
}

function valueAfter(text: string, key: Key): Span | undefined {
  const isFlag = key.word.startsWith('-');
  // A list of names, such as ["secrets", "pods"], is not a key-value pair.
  const isPair = isFlag || (/[[(]\\*["']$/.test(key.before) && !/^secrets$/.test(key.word));
  return (
    following(FIELD_ERROR, text, key) ??
    following(VALUE_FIELD, text, key) ??
    assigned(text, key) ??
    enclosed(text, key) ??
    (isPair ? following(NEXT_ITEM, text, key) : undefined) ??
    (isFlag ? following(NEXT_ARGUMENT, text, key) : undefined) ??
    (PROSE_KEY.test(key.word) ? following(PROSE_SEPARATOR, text, key) : undefined)
  );
}

function isReference(text: string, { start, end }: Span, { word }: Key, isName: IsName): boolean {
  if (!mayNameSecret(word)) return false;
  const value = text.slice(start, end);
  // The value is a name if the same message also has it in the API server's form, `secrets "name"`.
  if (text.replaceAll('\\', '').includes(`secrets "${value}"`)) return true;
  return REFERENCE.test(value) || isName(value);
}

/** Returns the quoted repeats of a value. Validators and parsers often quote a value again without its key. */
function repeatsOf(text: string, value: string): Span[] {
  const spans: Span[] = [];
  for (
    let at = value.length < 4 ? -1 : text.indexOf(value);
    at >= 0;
    at = text.indexOf(value, at + value.length)
  )
    if (/["']/.test(text[at - 1] ?? '') && /["'\\]/.test(text[at + value.length] ?? ''))
      spans.push({ start: at, end: at + value.length });
  return spans;
}

/** Returns the value of every secret-like key. The key, the syntax and the value are checked independently. */
export function secretValues(text: string, isName: IsName): Span[] {
  const spans: Span[] = [];
  for (const { 0: all, 1: word, index } of text.matchAll(WORD)) {
    if (!word || index < (spans.at(-1)?.end ?? 0)) continue;
    const end = index + all.length;
    const separator = OTHER_KEYS.find(([name, after]) => matchAt(after, text, end) && name.test(word))?.[1];
    const isSecret = isSecretKey(word);
    if (!isSecret && !separator) continue;
    const key = { word, before: text.slice(Math.max(0, index - 60), index), end };
    const value =
      (separator && following(separator, text, key)) ?? (isSecret ? valueAfter(text, key) : undefined);
    if (!value) continue;
    for (const each of [value, following(NEW_VALUE, text, { ...key, end: value.end })])
      if (each && each.end > each.start && !isReference(text, each, key, isName)) spans.push(each);
  }
  const values = new Set(spans.map(({ start, end }) => text.slice(start, end)));
  return [...spans, ...[...values].flatMap((value) => repeatsOf(text, value))];
}
