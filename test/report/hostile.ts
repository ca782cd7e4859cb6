import fc from 'fast-check';
import { expect } from 'vitest';
import { comment } from '../../src/model/command.ts';
import type { Report } from '../../src/model/report.ts';
import { cause, object, report } from './samples.ts';

/** Syntax of terminals, CI runners, Markdown, HTML, XML, DOT and Mermaid. */
const FRAGMENTS = [
  ...[
    '\u001b[31m',
    '\u009b',
    '\0',
    '\r',
    '\n',
    '\n\n',
    '\t',
    '\u2028',
    '\u202e',
    '\ud800',
    '\uffff',
    '\u00a0',
  ],
  ...['::error::', '::', '##[group]', '##vso[', '%0A', '%', ',', ':', '[[ATTACHMENT|a.txt]]'],
  ...[
    '`',
    '``',
    '```',
    '~~~',
    '*',
    '**b**',
    '_i_',
    '~~s~~',
    '# ',
    '- ',
    '1. ',
    '1) ',
    '> ',
    '---',
    '    ',
    '|',
  ],
  ...['[a](b)', '![a](b)', '[a]: b', 'https://example.com', 'www.example.com', 'a@example.com', '@octocat'],
  ...[
    '#1',
    ':tada:',
    '$x$',
    '$$x$$',
    '<b>',
    '<br>',
    '</svg>',
    '<!--',
    ']]>',
    '&',
    '&amp;',
    '&#60;',
    '"',
    "'",
  ],
  ...['\\', '\\N', '\\n', '"];', '}', '-->', '"]', '%%{init:{}}%%', '%% ', '#60;', ';', 'fa:fa-car', 'end'],
  ...['direction LR', 'style a fill:#f00;', 'click n1', ':::a', '@{', '\ufb02\u00b0\u00b060\u00b6\u00df'],
  ...[' ', 'word', 'é', '日本', '😀'],
];

export const hostileText = fc
  .array(
    fc.oneof(
      { weight: 5, arbitrary: fc.constantFrom(...FRAGMENTS) },
      fc.string({ unit: 'binary', minLength: 1, maxLength: 3 }),
    ),
    {
      minLength: 1,
      maxLength: 6,
    },
  )
  .map((parts) => parts.join(''));

/** A report with `text` in every field that a cluster or a dump can influence. */
export function reportContaining(text: string): Report {
  const name = { kind: text, namespace: text, name: text };
  return report({
    source: { type: 'cluster', context: text, observedAt: '2026-03-01T12:00:00Z' },
    scope: { description: text, arguments: [text] },
    coverage: {
      complete: false,
      typesRead: 1,
      typesTotal: 2,
      gaps: [{ resource: text, reason: text, message: text, needs: text }],
    },
    objects: [object(text, text, { id: `a${text}` }), object(text, text, { ...name, id: `b${text}` })],
    edges: [{ from: `a${text}`, to: `b${text}`, type: 'refers-to', inferred: true, via: text }],
    causes: [
      cause([`b${text}`], {
        summary: text,
        subject: name,
        evidence: [{ text, source: text }],
        ruledOut: [text],
        finalizers: [text, text],
        remedies: [{ summary: text, risk: 'repair', loses: text, command: comment(text), automatic: true }],
      }),
    ],
    disksAtRisk: [
      { claim: name, volume: text, driver: text, handle: text, reclaimPolicy: text, command: comment(text) },
    ],
    temporaryChanges: [{ object: name, summary: text, run: text, expiresAt: text, abandoned: true }],
  });
}

/** Runs `check` on each fragment alone, then on seeded mixtures. */
export async function forHostileText(check: (text: string) => unknown, mixtures = 300): Promise<void> {
  const property = fc.asyncProperty(hostileText, async (text) => {
    await check(text);
  });
  const examples = FRAGMENTS.map((fragment): [string] => [fragment]);
  await fc.assert(property, { seed: 20_260_301, numRuns: examples.length + mixtures, examples });
}

/** Any format can end up in a CI log. */
export function expectInertInLogs(output: string): void {
  expect(output).not.toMatch(/[^\P{Cc}\n]|[\p{Cs}\u2028-\u202e]/u);
  expect(output).not.toMatch(/^\s*::|##(vso)?\[/im);
}

/** Renderers wrap lines and collapse blanks as they like. */
export function withoutBlanks(text: string): string {
  return text.replace(/[\s\u200b]/g, '');
}
