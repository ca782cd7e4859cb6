import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { explain, topicsIn } from '../../src/explain/explain.ts';
import { entryFacts } from '../../src/explain/finalizer.ts';
import { quotedWordsIn, wrapCommands } from '../../src/text/wrap-command.ts';

const INDENT = '       ';
const topics = topicsIn(builtInCatalog);
const text = (topic?: string) => explain(topic, builtInCatalog, 'text');

/** Returns the words that bash makes of each command. The words are only printed: no command runs. */
function argumentsOf(commands: string[]) {
  const input = [
    `PATH=/nonexistent; show() { printf '%s\\0' "$@"; printf '\\1'; }; date() { echo 1; }`,
    ...commands.map((command) => `show ${command.replaceAll(' | ', " '|' ")}`),
  ].join('\n');
  const output = execFileSync('bash', { input, encoding: 'utf8' });
  return output
    .split('\x01')
    .slice(0, -1)
    .map((call) => call.split('\0').map((word) => (/^(\{"|\[\{)/.test(word) ? JSON.parse(word) : word)));
}

/** A `--flag=value` that is too long for a line is printed as two words, which mean the same. */
const withFlagsSplit = (command: string, width: number) =>
  quotedWordsIn(command)
    .map((word) => (`${INDENT}  ${word} \\`.length > width ? word.replace(/^(--[\w-]+)=/, '$1 ') : word))
    .join(' ');

const pasted = (command: string, width: number) =>
  wrapCommands([quotedWordsIn(command)], width, INDENT).join('\n');

test('every line fits 80 columns, unless it is one word that is wider', () => {
  const lines = [undefined, ...topics].flatMap((topic) => text(topic).split('\n'));
  expect(lines.filter((line) => line.length > 80 && !/\S{81}/.test(line))).toEqual([]);
});

test('a name or path in a catalog entry is never split', () => {
  const split = builtInCatalog.flatMap((entry) => {
    const printed = text(entry.finalizer);
    return entryFacts(entry)
      .flatMap(([, fact]) => fact.split(' '))
      .filter((word) => !printed.includes(word));
  });
  expect(split).toEqual([]);
});

test.each([80, 50])('a command wrapped at %d columns has the same arguments when pasted', (width) => {
  const commands = topics
    .map((topic) => JSON.parse(explain(topic, builtInCatalog, 'json')))
    .flatMap((document) => document.entries ?? document)
    .flatMap(({ confirm = [], fixes = [] }) => [...confirm, ...fixes])
    .flatMap((step) => step.commands ?? []);
  const awkward = [
    `kubectl annotate x 'a=it'\\''s a long value, with commas, quotes and spaces, that fits on no line at all'`,
    `kubectl annotate x $'a=one \\' two, three \\x0a four, five six seven eight nine ten eleven twelve thirteen'`,
    `kubectl patch x -p '{"a":"a string, with commas, that is much too long to fit on one line","b":"\\",\\""}'`,
  ];
  const all = [...new Set(commands), ...awkward];
  const expected = argumentsOf(all.map((command) => withFlagsSplit(command, width)));
  expect(expected).toHaveLength(all.length);
  expect(argumentsOf(all.map((command) => pasted(command, width)))).toEqual(expected);
});
