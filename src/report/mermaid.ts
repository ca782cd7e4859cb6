import type { Report } from '../model/report.ts';
import { diagram, INK, palette } from './diagram.ts';

/** Quotes do not protect a label: Mermaid finds directives, HTML, Markdown, icons and maths inside them. */
const SYNTAX = new RegExp(
  [
    /[^A-Za-z0-9 ,./()-]/,
    // A Markdown list, rule or code block.
    /^[ -]|(?<=^\d+)[.)]/,
    // A link.
    /(?<=www)\./,
    // The lexer takes any line with `direction TB` in it for a statement.
    /(?<=direction) /,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'giu',
);

/** Mermaid 11 looks for these after decoding entities: maths, icons, `\n`, and its own entity markers. */
const SEQUENCE = /\$(?=\$)|:(?=fa-)|\\(?=n)|\ufb02(?=\u00b0)|\u00b6(?=\u00df)/g;
const ZERO_WIDTH_SPACE = '\u200b';

/** Prints the graph as a Mermaid flowchart. */
export function mermaid(report: Report): string {
  const { boxes, links } = diagram(report);
  return [
    'flowchart TD',
    ...boxes.map(({ id, look, lines }) => {
      const text = `"${lines.map(escaped).join('<br>') || ' '}"`;
      return `  ${id}${look === 'cause' ? `(${text})` : `[${text}]`}:::${look}`;
    }),
    ...links.map(
      ({ from, to, label, inferred }) => `  ${from} ${inferred ? '-.->' : '-->'}|"${escaped(label)}"| ${to}`,
    ),
    ...[...new Set(boxes.map((box) => box.look))].map(
      (look) => `  classDef ${look} fill:${palette[look].fill},stroke:${palette[look].stroke},color:${INK}`,
    ),
    '',
  ].join('\n');
}

function escaped(text: string): string {
  return text
    .replace(SEQUENCE, `$&${ZERO_WIDTH_SPACE}`)
    .replace(SYNTAX, (char) => `#${char.codePointAt(0)};`);
}
