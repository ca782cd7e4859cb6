import { messageOf } from '../../model/errors.ts';
import { DamagedFileError, FileError } from '../file-error.ts';
import { Limits } from '../limits.ts';
import { lineCounter, type Parsed } from './document.ts';

/** Parses concatenated JSON values. Stops at a broken value, because the next one's start cannot be found. */
export function parseJson(text: string): Parsed {
  const parsed: Parsed = { documents: [], flaws: [] };
  const lineAt = lineCounter(text);
  const fail = (message: string, offset: number, Kind = FileError): Parsed => {
    parsed.flaws.push(new Kind(message, lineAt(offset)));
    return parsed;
  };
  const content = /\S/g;
  for (let match = content.exec(text); match; match = content.exec(text)) {
    const start = match.index;
    if (!'{['.includes(match[0])) return fail('unexpected text after the JSON', start);
    const { end, tooDeep, unclosed } = extentOf(text, start);
    if (tooDeep) return fail(`nested deeper than the limit of ${Limits.nesting} levels`, end);
    const source = text.slice(start, end);
    try {
      parsed.documents.push({ value: JSON.parse(source), line: lineAt(start) });
    } catch (error) {
      const length = source.trimEnd().length;
      // V8 gives no position for a stray token, and its message quotes the file.
      const offset = Number(/at position (\d+)/.exec(messageOf(error))?.[1]);
      if (offset < length) return fail('not valid JSON', start + offset);
      if (unclosed) return fail('the JSON is truncated', start + length, DamagedFileError);
      return fail('the JSON that starts here has an unexpected token', start);
    }
    content.lastIndex = end;
  }
  return parsed;
}

function extentOf(text: string, start: number): { end: number; tooDeep?: boolean; unclosed?: boolean } {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = closingQuote(text, index);
    else if (character === '{' || character === '[') {
      if (++depth > Limits.nesting) return { end: index, tooDeep: true };
    } else if ((character === '}' || character === ']') && --depth === 0) return { end: index + 1 };
  }
  return { end: text.length, unclosed: true };
}

function closingQuote(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}
