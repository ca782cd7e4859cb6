const MASK = '***';
const SECRET_KEY =
  'pass(?:word|wd|phrase)?|pwd|token|secret|credentials?|(?:api|access|private|secret|account|license)[-_ ]?key|signature|sig|cookie';
/** `system:serviceaccount:vault-token:ctl` is a name, and a denial is of no use without it. */
const NOT_IN_ACCOUNT = '(?<!serviceaccount:[\\w-]{0,63})';
/** How the next error of a chain starts: with a kind and a quoted name, or with one of these words. */
const NEXT_ERROR =
  '[a-z]{1,63}(?:\\.[\\w.-]{1,253})? \\\\{0,8}"|(?:failed|unable|cannot|could|context|not|no|error|invalid|timed|dial|rpc) ';

// Every repetition is bounded or cannot overlap the next, so that no line makes these backtrack far.
const RULES: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*/gs, MASK],
  [/\b(authorization\\{0,8}["']?\s?[:=]\s?\[?\\{0,8}["']?)[a-z]{0,12} ?[^\s"'\\\]]+/gi, `$1${MASK}`],
  [/\b(Bearer|Basic) (?=[a-z]{0,40}[A-Z0-9._=-])[\w.~+/=-]{6,}/g, `$1 ${MASK}`],
  [/\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}/g, MASK],
  // A password may hold a slash. Digits and then a slash are a port, and an @ further on is in the path.
  [/(:\/\/[^\s/:@]{0,200}:)(?!\d{1,5}\/)[^\s"']{1,200}@/g, `$1${MASK}@`],
  [/(:\/\/)[\w.~-]{20,200}@/g, `$1${MASK}@`],
  [/([?&](?:key|code|auth|apikey|jwt)=)[^\s"'&\\]+/gi, `$1${MASK}`],
  [
    /(\/\/(?:hooks\.slack\.com|discord(?:app)?\.com\/api\/webhooks|[\w-]{1,63}\.webhook\.office\.com)\/)[^\s"'\\]+/g,
    `$1${MASK}`,
  ],
  // An env variable, as JSON or as Go prints it.
  [
    new RegExp(
      `((?:${SECRET_KEY}|_key)\\w{0,40}\\\\{0,8}["']?, ?\\\\{0,8}["']?value\\\\{0,8}["']?: ?\\\\{0,8}["']?)[^"'\\\\,}]+`,
      'gi',
    ),
    `$1${MASK}`,
  ],
  [/(["'](?:auth|[\w-]{1,40}\.key|\.dockerconfigjson)\\{0,8}["']: ?\\{0,8}["'])[^"'\\]+/gi, `$1${MASK}`],
  [/(identified (?:with \w{1,40} )?by (["']))[^"']{1,200}/gi, `$1${MASK}`],
  [/( (?:-u|--user)[ =][\w.@-]{1,100}:)\S+/g, `$1${MASK}`],
  [
    /(\b(?:mysql\w{0,10}|mariadb)(?: \S{1,100}){0,8}? -p|\bredis-cli(?: \S{1,100}){0,8}? -a )\S+/g,
    `$1${MASK}`,
  ],
  [/(\b\w{1,64}:)[^\s/@]{1,200}(@(?:tcp|unix)\()/g, `$1${MASK}$2`],
  // A quoted value. `secret "name"` names an object, so a separator is required.
  [
    new RegExp(
      `((?:${SECRET_KEY})\\\\{0,8}["']?\\s?[:=]\\s?)(\\\\{0,8}["']).{0,2000}?(?:(?<!\\\\)\\2|$)`,
      'gi',
    ),
    `$1$2${MASK}$2`,
  ],
  [new RegExp(`((?:${SECRET_KEY})(?:=| = ))[^\\s"'&\\\\]+`, 'gi'), `$1${MASK}`],
  // In `cannot read token: secrets "x" not found` the colon only chains two errors.
  [
    new RegExp(`((?:${SECRET_KEY})${NOT_IN_ACCOUNT}["']?: ?)(?!${NEXT_ERROR})[^\\s"'\\\\]+`, 'gi'),
    `$1${MASK}`,
  ],
  [new RegExp(`(--[a-z-]{0,40}(?:${SECRET_KEY}) )[^\\s-]\\S*`, 'gi'), `$1${MASK}`],
  [/\b((?:password|passphrase|token)(?: is)? )(["'])[^"']{1,500}\2/gi, `$1$2${MASK}$2`],
  [/\b((?:password|passphrase|token)(?: is)? )(?=[^\s\d]{0,100}\d)[^\s"']{6,}/gi, `$1${MASK}`],
  [
    /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk[-_]live[-_]|AIza|ya29\.|hvs\.)[\w-]{10,})/g,
    MASK,
  ],
];

/** Mixed case with digits is a key. Names, UIDs and volume handles are in lower case. */
function looksRandom(word: string): boolean {
  return (
    (word.match(/[A-Z]/g)?.length ?? 0) > 5 && (word.match(/\d/g)?.length ?? 0) > 1 && /[a-z]/.test(word)
  );
}

const MAX_TEXT = 1500;
const MAX_WORD = 250;

/** Drops the word that the limit falls in, since half of a secret may no longer look like one. */
export function cutAtWord(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, Math.max(text.lastIndexOf(' ', limit), limit - MAX_WORD));
}

/** Shortens free text from a cluster, and hides what looks like a token or a password in it. */
export function mask(text: string): string {
  // Masking comes before the final cut, which could otherwise halve a secret past recognition.
  let masked = cutAtWord(text, MAX_TEXT * 2);
  for (const [pattern, replacement] of RULES) masked = masked.replace(pattern, replacement);
  masked = masked.replace(/[A-Za-z0-9+_=]{28,}/g, (word) => (looksRandom(word) ? MASK : word));
  return masked.length > MAX_TEXT ? `${masked.slice(0, MAX_TEXT)}...` : masked;
}
