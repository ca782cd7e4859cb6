/** Returns the plural that kubebuilder would give a kind. */
export function guessPlural(kind: string): string {
  const word = kind.toLowerCase();
  if (word === 'endpoints') return word;
  if (/(s|x|z|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}

/** Picks a kind's plural from the resources that are known to exist in its group. */
export function pluralAmong(kind: string, resources: ReadonlySet<string>): string {
  const word = kind.toLowerCase();
  const guess = guessPlural(kind);
  const forms = [
    guess,
    `${word}s`,
    `${word}es`,
    word.replace(/y$/, 'ies'),
    word.replace(/fe?$/, 'ves'),
    word.replace(/[ei]x$/, 'ices'),
    word.replace(/is$/, 'es'),
    word.replace(/us$/, 'i'),
    word.replace(/(um|on)$/, 'a'),
    word,
  ];
  return forms.find((form) => resources.has(form)) ?? guess;
}
