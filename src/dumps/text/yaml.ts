import { type LoadOptions, load, YAMLException } from 'js-yaml';
import { MANIFEST_SCHEMA, SCHEMA, safeReason } from '../../files/yaml.ts';
import { at, listAt } from '../../model/json.ts';
import { DamagedFileError, FileError } from '../file-error.ts';
import { Limits, sizeText } from '../limits.ts';
import { lineCounter, type Parsed } from './document.ts';

const OPTIONS: LoadOptions & { maxDepth: number } = { schema: SCHEMA, maxDepth: Limits.nesting };
const TOO_DEEP = `nested deeper than the limit of ${Limits.nesting} levels`;
const REDACTED = '***HIDDEN***';
const MAX_ERRORS = 100;

export function parseYaml(text: string, appended: boolean): Parsed {
  const parsed: Parsed = { documents: [], flaws: [] };
  const lineAt = lineCounter(text);
  const budget = { left: text.length + Limits.aliasGrowth };
  for (const [start, end] of documentRanges(text, appended)) {
    const source = text.slice(start, end);
    const content = source.search(/^[ \t]*[^\s#%]/m);
    if (content < 0) continue;
    const firstLine = lineAt(start);
    const line = lineAt(start + content);
    try {
      const value = appended ? loadRedacted(source) : loadManifest(source);
      if (source.includes('*')) checkAliasBudget(value, budget, 0, line);
      if (isTruncatedList(value)) {
        parsed.documents.push({ value: { items: listAt(value, 'items').slice(0, -1) }, line });
        parsed.flaws.push(new DamagedFileError('the list is truncated', lineAt(end - 1)));
      } else if (value !== null && value !== undefined) parsed.documents.push({ value, line });
    } catch (error) {
      parsed.flaws.push(yamlError(error, firstLine, lineAt(end - 1)));
      if (budget.left < 0 || parsed.flaws.length >= MAX_ERRORS) break;
    }
  }
  return parsed;
}

/** Loads YAML that a support bundle may have redacted. The redaction mark parses as an alias, and duplicates keys. */
function loadRedacted(source: string): unknown {
  if (!source.includes(REDACTED)) return load(source, OPTIONS);
  return load(source.replaceAll(REDACTED, '(hidden)'), { ...OPTIONS, json: true });
}

/** Loads a manifest. As in kubectl, the last duplicate key wins, except where that would drop a whole object. */
function loadManifest(source: string): unknown {
  const isOneObject = (source.match(/^apiVersion:/gm) ?? []).length < 2;
  return load(source.replaceAll(REDACTED, '(hidden)'), {
    ...OPTIONS,
    schema: MANIFEST_SCHEMA,
    json: isOneObject,
  });
}

function* documentRanges(text: string, appended: boolean): Generator<[number, number]> {
  let start = 0;
  let versioned = false;
  for (const { 0: mark, index } of text.matchAll(/^(?:(?:---|\.\.\.)(?=\s|$)|apiVersion:)/gm)) {
    const separator = mark !== 'apiVersion:';
    // kubectl sorts keys, so a second apiVersion is where its next output begins.
    if (separator || (versioned && appended)) {
      yield [start, index];
      start = separator ? index + mark.length : index;
    }
    versioned = !separator;
  }
  yield [start, text.length];
}

/** Returns true for a truncated list. Truncated YAML often parses, but kubectl writes a list's kind after its items. */
function isTruncatedList(value: unknown): boolean {
  const has = (key: string): boolean => at(value, key) !== undefined;
  return has('apiVersion') && has('items') && !has('metadata') && !/List$/.test(String(at(value, 'kind')));
}

/** Throws if expanding aliases exceeds the budget. Aliases are cheap to parse, but walking the result may never end. */
function checkAliasBudget(value: unknown, budget: { left: number }, depth: number, line: number): void {
  budget.left -= typeof value === 'string' ? value.length + 1 : 1;
  if (budget.left < 0) {
    throw new FileError(
      `YAML aliases expand by more than the limit of ${sizeText(Limits.aliasGrowth)}`,
      line,
    );
  }
  if (depth > Limits.nesting) throw new FileError(TOO_DEEP, line);
  if (typeof value !== 'object' || value === null) return;
  if (!Array.isArray(value)) for (const key of Object.keys(value)) budget.left -= key.length;
  for (const child of Object.values(value)) checkAliasBudget(child, budget, depth + 1, line);
}

function yamlError(error: unknown, firstLine: number, lastLine: number): FileError {
  if (error instanceof FileError) return error;
  if (!(error instanceof YAMLException)) return new FileError('not valid YAML', firstLine);
  const line = Math.min(firstLine + (error.mark?.line ?? 0), lastLine);
  if (error.reason.includes('maxDepth')) return new FileError(TOO_DEEP, line);
  return new FileError(`not valid YAML${safeReason(error)}`, line);
}
