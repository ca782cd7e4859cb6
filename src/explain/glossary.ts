import { ruleTerms } from './rule-terms.ts';
import { aliases, termsByGroup } from './terms.ts';

export interface Term {
  term: string;
  group: string;
  meaning: string;
}

/** Every term. A word such as `catalog` appears twice, because a rule has the same name. */
export const glossary: readonly Term[] = [
  ...Object.entries(termsByGroup).flatMap(([group, terms]) =>
    Object.entries(terms).map(([term, meaning]) => ({ term, group, meaning })),
  ),
  ...ruleTerms.map(([term, meaning]) => ({ term, group: 'Rules in --why', meaning })),
];

/** Returns the topic in lower case, with hyphens for spaces. */
export const hyphenated = (topic: string): string => topic.toLowerCase().replace(/[\s-]+/g, '-');

/** Returns every meaning of a word. Accepts singular or plural, and a bare number for an exit code. */
export function meaningsOf(topic: string): Term[] {
  const name = hyphenated(topic);
  const spellings = [name, `${name}s`, name.replace(/s$/, ''), `exit-code-${name.replace(/^exit-/, '')}`].map(
    (spelling) => (Object.hasOwn(aliases, spelling) ? aliases[spelling] : spelling),
  );
  const found = spellings.find((spelling) => glossary.some(({ term }) => term === spelling));
  return glossary.filter(({ term }) => term === found);
}
