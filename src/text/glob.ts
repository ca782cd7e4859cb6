import picomatch from 'picomatch';

/** Names are not paths, so `*` must also match a slash. */
const OPTIONS = { bash: true, dot: true, strictBrackets: true, windows: false };

/** Compiles a glob with `*`, `?`, `[a-z]` and `{a,b}`. Throws if the glob is malformed. */
export function globMatcher(glob: string): (name: string) => boolean {
  return picomatch(glob, OPTIONS);
}

/** Compiles a catalog's glob, in which only `*` is special, and matches any text or none. */
export function wildcardPattern(glob: string): RegExp {
  // picomatch gives a slash, a dot and `**` their meaning in a path, even behind a backslash.
  const plain = glob
    .replace(/\*+/g, '*')
    .replace(/[^\w*-]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  // picomatch refuses an empty glob, and a label's value may be empty.
  if (plain === '') return /^$/;
  return picomatch.makeRe(plain, { ...OPTIONS, fastpaths: false, strictSlashes: true, flags: 's' });
}
