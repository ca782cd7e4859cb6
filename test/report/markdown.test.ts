import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { documentText } from '../../src/report/document-text.ts';
import { markdown, markdownWithin } from '../../src/report/markdown.ts';
import { prose } from '../../src/report/markdown-text.ts';
import { mermaid } from '../../src/report/mermaid.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { expectInertInLogs, forHostileText, reportContaining, withoutBlanks } from './hostile.ts';
import { chain, clean, incomplete, manyCauses, shop, wide } from './samples.ts';

interface Token {
  type: string;
  info: string;
  content: string;
  children: Token[] | null;
}

const parser = new MarkdownIt({ html: true, linkify: true });
// Like GitHub, link only addresses that have a scheme or start with www.
parser.linkify.set({ fuzzyLink: false }).add('www.', { validate: /^\S+/ });

function tokens(text: string): Token[] {
  return parser.parse(text, {}).flatMap((token: Token) => token.children ?? token);
}

test('a report matches the golden file, with its graph as Mermaid', async () => {
  await expect(markdown(shop, NO_ROUTE)).toMatchFileSnapshot('golden/shop.md');
  expect(tokens(markdown(shop, NO_ROUTE)).find((token) => token.info === 'mermaid')?.content).toBe(
    mermaid(shop),
  );
});

test('an incomplete scan does not read as a clean one', () => {
  expect(markdown(clean, NO_ROUTE)).toMatch(/^## stuckctl: Nothing is stuck\n/);
  expect(markdown(incomplete, NO_ROUTE)).toMatch(/^## .*not everything could be read\n.*needs list secrets/s);
});

test('10,000 objects with one cause make a short page', () => {
  expect(markdown(wide(10_000), NO_ROUTE)).toContain('- And 9,980 more');
  expect(markdown(wide(10_000), NO_ROUTE).length).toBeLessThan(3000);
  expect(markdown(chain(10_000), NO_ROUTE).length).toBeLessThan(3000);
});

test('hostile text adds no markup', async () => {
  const markup = (text: string): string[] =>
    tokens(markdown(reportContaining(text), NO_ROUTE))
      .map((token) => token.type + token.info)
      .filter((type) => !/^(text|code_inline|paragraph_)/.test(type));
  const harmless = markup('word');
  await forHostileText((text) => {
    expectInertInLogs(markdown(reportContaining(text), NO_ROUTE));
    expect(markup(text)).toEqual(harmless);
  });
});

test('hostile text is all still there, with mentions, emoji and maths only inside code', () =>
  forHostileText((text) => {
    const parsed = tokens(prose(text));
    expect(withoutBlanks(parsed.map((token) => token.content).join(''))).toBe(
      withoutBlanks(documentText(text)),
    );
    for (const { type, content } of parsed) if (type === 'text') expect(content).not.toMatch(/[@#$]|:\w+:/);
  }));

test('a cut report fits, keeps the worst causes and the gaps, and counts the rest', () => {
  const report = { ...manyCauses(50), coverage: incomplete.coverage };
  for (let limit = 0; limit < 8000; limit += 97) {
    expect(Buffer.byteLength(markdownWithin(report, NO_ROUTE, limit))).toBeLessThanOrEqual(limit);
  }
  const cut = markdownWithin(report, NO_ROUTE, 8000);
  const shown = cut.match(/^### \d+\./gm) ?? [];
  expect(shown.slice(0, 2)).toEqual(['### 1.', '### 2.']);
  expect(cut).toContain('### Not read');
  expect(cut).toContain(`leaves out ${50 - shown.length} causes`);
});
