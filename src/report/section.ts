// A report is a list of sections. This file prints them for a terminal, as Markdown and as plain lines.

import type { Command, Message } from '../model/command.ts';
import { messageText, NO_ROUTE, type Route, shellText } from '../text/command.ts';
import { count } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import { commandLines } from './command-lines.ts';
import { code, codeBlock, prose } from './markdown-text.ts';
import { indented, MARGIN, type Style } from './style.ts';

export interface Item {
  /** Untrusted text. */
  text: string;
  /** True if `text` is a path, which is never wrapped. */
  isPath?: boolean;
  /** Further sentences, each on a new line. */
  notes?: readonly string[];
  message?: Message;
  command?: Command;
}

export interface Section {
  title: string;
  items: readonly Item[];
  /** The section in a few words, for the last screen of a long run. If it is empty, that screen omits the section. */
  brief?: string;
}

/** Builds a section. Empty items are dropped, and a section with no items prints nothing. */
export function section(
  title: string,
  items: readonly (Item | string | false | undefined)[],
  brief?: string,
): Section {
  return {
    title,
    brief,
    items: items.flatMap((item) => (item ? (typeof item === 'string' ? { text: item } : item) : [])),
  };
}

/** Returns the first `most` items, and then a sentence that counts the rest and names the option that lists them. */
export function firstOf<T>(items: readonly T[], most: number, listedBy = '-o json'): (T | string)[] {
  const rest = items.length - most;
  return rest > 1
    ? [...items.slice(0, most), `And ${count(rest, 'more', 'more')}, which ${listedBy} lists.`]
    : [...items];
}

const TITLE_WIDTH = 11;
const TEXT_COLUMN = MARGIN + TITLE_WIDTH;

/** Prints sections for a terminal: each title in a column at the left, and its items beside it. */
export const sectionLines = (sections: readonly Section[], style: Style): string[] =>
  sections.flatMap((each) => terminalLines(each, style));

function terminalLines({ title, items }: Section, style: Style): string[] {
  if (items.length === 0) return [];
  const margin = ' '.repeat(MARGIN);
  const heading = `${margin}${style.chalk.dim(title)}`;
  const isWide = title.length >= TITLE_WIDTH;
  const [only] = items.length === 1 ? items : [];
  const fitsBeside =
    only && !only.notes?.length && MARGIN + title.length + 2 + only.text.length <= style.width;
  const isBelow = isWide && !fitsBeside;
  const column = isBelow ? MARGIN + 2 : TEXT_COLUMN;
  const lines = items.flatMap((item, index) => {
    const lead =
      index === 0 && !isBelow
        ? `${heading}${' '.repeat(isWide ? 2 : TITLE_WIDTH - title.length)}`
        : ' '.repeat(column);
    if (item.isPath) return `${lead}${printable(item.text)}`;
    const bullet = only ? '' : '- ';
    return itemLines(item, `${lead}${bullet}`, column + bullet.length, style);
  });
  return isBelow ? [heading, ...lines] : lines;
}

function itemLines(
  { text, notes = [], message, command }: Item,
  lead: string,
  indent: number,
  style: Style,
): string[] {
  return [
    ...indented(style, text, indent, lead),
    ...notes.flatMap((note) => indented(style, note, indent)),
    ...(message?.text ?? []).flatMap((line) => indented(style, line, indent + 2)),
    ...(message ? commandLines({ ...style, ...NO_ROUTE }, message.command, indent + 2) : []),
    ...(command ? commandLines(style, command, indent) : []),
  ];
}

/** Prints sections as Markdown blocks, each followed by a blank line. `heading` formats a title. */
export function sectionMarkdown(
  sections: readonly Section[],
  route: Route,
  heading = (title: string): string => `### ${title}`,
): string {
  const itemText = ({ text, isPath, notes = [], message, command }: Item): string =>
    [
      `- ${isPath ? code(text) : prose(text)}`,
      // Markdown would read an empty item as the underline of a heading.
      ...notes.map((note) => `  - ${prose(note) || '(empty)'}`),
      // A code block stands outside the list, so that its lines need no indent and can be pasted from the source.
      ...(message ? ['', ...codeBlock('text', messageText(message)), ''] : []),
      ...(command ? ['', ...codeBlock('sh', shellText(command, route)), ''] : []),
    ].join('\n');
  return sections
    .filter(({ items }) => items.length > 0)
    .map(({ title, items }) => `${heading(title)}\n\n${items.map(itemText).join('\n').trimEnd()}\n\n`)
    .join('');
}

/** Prints sections as plain lines that are neither wrapped nor escaped, for JUnit and for annotations. */
export function sectionPlain(sections: readonly Section[], route: Route): string[] {
  const itemText = ({ text, notes = [], message, command }: Item): string[] => [
    text,
    ...notes,
    ...[message && messageText(message), command && shellText(command, route)].flatMap(
      (lines) => lines?.split('\n').map((line) => `  ${line}`) ?? [],
    ),
  ];
  return sections.flatMap(({ title, items }) =>
    items.length > 0 ? ['', `${title}:`, ...items.flatMap(itemText).map((line) => `  ${line}`)] : [],
  );
}
