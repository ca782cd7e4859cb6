import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../', import.meta.url));

export const manualPages = readdirSync(`${root}docs`)
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

export const textOf = (page) => readFileSync(`${root}${page}`, 'utf8');

export const blocksIn = (page, language) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)].flatMap(([, tag, body]) =>
    language.test(tag) ? { tag, body } : [],
  );

/** Returns a page's commands in order. The command of a `console` block comes with its sample output. */
export const commandsIn = (page) =>
  blocksIn(page, /^(sh|console)$/).flatMap(({ tag, body }) => {
    if (tag === 'sh')
      return body
        .trimEnd()
        .split(/(?<!\\)\n/)
        .map((command) => ({ command }));
    const [, command, sample] = /^\$ ([^\n]*)\n(.*)$/s.exec(body);
    return { command, sample };
  });
