import { readFile } from 'node:fs/promises';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { YAMLException } from 'js-yaml';
import type { z } from 'zod';
import { builtInCatalog, type Catalog } from '../catalog/catalog.ts';
import type { CatalogEntry, Setting } from '../catalog/entry.ts';
import { entrySchema } from '../catalog/schema.ts';
import { UserError } from '../model/errors.ts';
import { distilAnyKind } from '../snapshot/distil/any-kind.ts';
import { printable } from '../text/terminal.ts';
import { describeSystemError } from './system-error.ts';
import { loadWithLines, type YamlNode, yamlLineOf } from './yaml-lines.ts';

interface Problem {
  line: number;
  message: string;
}

const MAX_PROBLEMS = 5;

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
  string: 'text',
};

/** Returns the user's entries in file order, then the built-in entries. */
export async function loadCatalog(paths: string[]): Promise<Catalog> {
  const entries: CatalogEntry[][] = [];
  for (const path of paths) entries.push(parseCatalog(await readText(path), path));
  return [...entries.flat(), ...builtInCatalog];
}

async function readText(path: string): Promise<string> {
  try {
    return decode(await readFile(path));
  } catch (error) {
    throw new UserError(printable(`cannot read the catalog ${path}: ${describeSystemError(error)}`));
  }
}

function parseCatalog(text: string, file: string): CatalogEntry[] {
  const entries: CatalogEntry[] = [];
  const problems: Problem[] = [];
  const firstSeen = new Map<string, number>();

  for (const item of itemsIn(text, file)) {
    const result = entrySchema.safeParse(item.value, { error: issueMessage });
    if (!result.success) {
      problems.push(...result.error.issues.flatMap((issue) => problemsOf(issue, item)));
      continue;
    }
    problems.push(...unsupportedFieldProblems(result.data, item));
    // Reject duplicates: the second entry would never be used, even if it is the more cautious one.
    const { finalizer, kinds = [] } = result.data;
    const key = [finalizer, ...kinds.toSorted()].join(' ');
    const first = firstSeen.get(key);
    if (first === undefined) firstSeen.set(key, item.line);
    else problems.push({ line: item.line, message: `${finalizer} already has an entry on line ${first}` });
    entries.push(result.data);
  }
  if (problems.length > 0) throw invalidCatalogError(file, problems);
  return entries;
}

/** Reports keptBy fields that a snapshot does not store. An unseen `unless` would make a cleanup look harmless. */
function unsupportedFieldProblems({ cleanup }: CatalogEntry, item: YamlNode): Problem[] {
  return (cleanup?.keptBy ?? []).flatMap(({ setting, onlyIf, unless = [] }, index) =>
    [setting, onlyIf, ...unless].flatMap((each) =>
      each && 'field' in each && !isStoredInSnapshot(each)
        ? {
            line: yamlLineOf(item, ['cleanup', 'keptBy', index]),
            message: `cleanup.keptBy names ${each.field}, which stuckctl does not read; use an annotation, a label, or a boolean or policy field of the spec`,
          }
        : [],
    ),
  );
}

function isStoredInSnapshot({ field, value }: Extract<Setting, { field: string }>): boolean {
  const object = field.split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
  return distilAnyKind(object).switches?.[field] === value;
}

function invalidCatalogError(file: string, problems: Problem[]): UserError {
  const lines = problems
    .sort((a, b) => a.line - b.line)
    .slice(0, MAX_PROBLEMS)
    .map(({ line, message }) => printable(`${file}:${line}: ${message}`));
  if (problems.length > MAX_PROBLEMS) lines.push(`and ${problems.length - MAX_PROBLEMS} more`);
  return new UserError(
    lines.join('\n'),
    'A catalog is a YAML list of entries; docs/catalog.md has the format.',
  );
}

/** Returns the entries in a file. Each YAML document is a list of entries, a single entry, or empty. */
function itemsIn(text: string, file: string): YamlNode[] {
  try {
    return loadWithLines(text)
      .filter(({ value }) => value !== null)
      .flatMap((document) => (Array.isArray(document.value) ? document.children : document));
  } catch (error) {
    throw error instanceof YAMLException ? invalidCatalogError(file, [syntaxProblem(error, text)]) : error;
  }
}

/** Mistakes that are hard to see, and for which the parser's own message is misleading. */
const INVISIBLE_MISTAKES: [RegExp, string][] = [
  [/^ *\t/, 'indent with spaces, not tabs'],
  [/\u00a0/, 'the line has a no-break space; type a plain one'],
  [/^```/, 'remove the Markdown code fence'],
];

function syntaxProblem({ mark, reason }: YAMLException, text: string): Problem {
  const lines = text.split('\n');
  // The parser may report the error one line late.
  for (const index of [mark.line - 1, mark.line]) {
    const cause = INVISIBLE_MISTAKES.find(([pattern]) => pattern.test(lines[index] ?? ''))?.[1];
    if (cause) return { line: index + 1, message: `not valid YAML: ${cause}` };
  }
  return { line: mark.line + 1, message: `not valid YAML: ${reason}` };
}

function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing';
  if (issue.input === null || issue.code === 'too_small') return 'is empty';
  if (issue.code === 'invalid_type') return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  if (issue.code !== 'invalid_value') return undefined;
  // Do not stringify a list or mapping: YAML aliases can make it circular.
  const given = typeof issue.input === 'object' ? '' : `, not ${JSON.stringify(issue.input).slice(0, 40)}`;
  return `must be one of ${issue.values.join(', ')}${given}`;
}

function problemsOf(issue: z.core.$ZodIssue, entry: YamlNode): Problem[] {
  const name = issue.path.filter((key) => typeof key === 'string').join('.') || 'an entry';
  if (issue.code !== 'unrecognized_keys') {
    return [{ line: yamlLineOf(entry, issue.path), message: `${name} ${issue.message}` }];
  }
  return issue.keys.map((key) => ({
    line: yamlLineOf(entry, [...issue.path, key]),
    message: `unknown key ${JSON.stringify(key)} in ${name}`,
  }));
}
