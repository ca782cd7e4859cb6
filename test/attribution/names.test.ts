import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAnyGlob, matchesGlob } from '../../src/attribution/names.ts';

function means([first, ...glob], name) {
  if (first === undefined) return name === '';
  if (first !== '*') return name[0] === first && means(glob, name.slice(1));
  return means(glob, name) || (name !== '' && means([first, ...glob], name.slice(1)));
}

const text = fc.string({ unit: fc.constantFrom(...'aA1-_./\\?![]{}()|+@^$,"é \n'), maxLength: 3 });

test('in a catalog glob, only * is special, and it matches any text', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text), { maxLength: 4 }), text, (parts, other) => {
      const glob = parts.map(([literal]) => literal).join('*');
      const filled = parts.flat().slice(0, -1).join('');
      for (const name of [filled, other, filled + other, other + filled, filled.toUpperCase()]) {
        expect(matchesGlob(glob, name)).toBe(means(glob, name));
        expect(matchesAnyGlob(['z', glob], name)).toBe(means(glob.toLowerCase(), name.toLowerCase()));
      }
    }),
    { numRuns: 2000 },
  );
});
