import { withoutColour } from '../../text/terminal.ts';
import { lineCounter, type Parsed } from './document.ts';
import { detectEdit } from './edits.ts';
import { parseJson } from './json.ts';

/** The first line that is JSON or YAML. A prompt such as `[me@host ~]$` is neither. */
const START =
  /^[ \t]*(?:\{(?=\s*(?:["}#]|\w+:))|\[(?=\s*["{\]])|---(?:\s|$)|- |%YAML|(?!error:|warning:)["']?[a-z][\w./-]{0,62}["']? ?:(?:\s|$))/m;
const JSON_START = /^\s*(?:\{\s*["}]|\[\s*(?:["\]]|\{\s*["}]))/;
// The look-behinds keep U+2028, which may stand in a string, from starting a line.
/** A message that kubectl writes to stderr. Messages are never indented, but values in its output always are. */
const MESSAGE =
  /^(?<![^\n])(?:[Ww]arning:|WARNING|[IWE]\d{4} \d\d:|Error from server|error:|No resources found|Cluster info dumped).*/gm;
/** A prompt with a command or with nothing after it, on a line that does not start like YAML or JSON. */
const PROMPT =
  /^(?<![^\n])(?![\s{"'-]|[\w./-]{1,253}:\s).{0,200}[$#%>❯+] ?(?:(?:sudo )?(?:kubectl|oc|k|cat|echo) .*)?$/gm;
const FENCE = /^(?<![^\n])```[\w ]*$/m;
const OBJECT = /\b(?:apiVersion|kind|metadata)"?:/;
/** Limits the work, because each part is parsed with the blank lines of all earlier parts in front of it. */
const MAX_PARTS = 100;
const KLOG = /^[IWE]\d{4} \d\d:.*/gm;

/** Blanks out each line instead of removing it, so that line numbers still match the file. */
const blankLines = (text: string): string => text.replace(/[^\n]+/g, '');

/**
 * Parses any number of JSON or YAML documents, ignoring prompts and other terminal output. With `appended`, YAML
 * documents need no separator, as when a file is built with `>>`.
 */
export async function parseText(saved: string, appended: boolean): Promise<Parsed> {
  const plain = withoutColour(saved);
  const altered = detectEdit(plain);
  if (altered) return { documents: [], flaws: [altered] };
  const parts = plain.replace(/^\uFEFF/gm, '').split(FENCE);
  if (parts.length > MAX_PARTS) parts.push(parts.splice(MAX_PARTS).join(''));
  const parsed: Required<Parsed> = { documents: [], flaws: [], skipped: [] };
  let above = '';
  // A Markdown fence ends a document.
  for (const [at, part] of parts.entries()) {
    const text = above + part;
    const lineAt = lineCounter(text);
    if (parts.length === 1 || OBJECT.test(part)) {
      const { documents, flaws } = await parseBlock(text, appended);
      parsed.documents = parsed.documents.concat(documents);
      parsed.flaws.push(...flaws);
      for (const { 0: line, index } of text.matchAll(KLOG))
        parsed.skipped.push({ line: lineAt(index), text: line, fenced: false });
    } else if (/\S/.test(part.replace(PROMPT, ''))) {
      parsed.skipped.push({ line: lineAt(text.search(/\S/)), text: part, fenced: at % 2 === 1 });
    }
    if (parts.length > 1) above += blankLines(part);
  }
  return parsed;
}

async function parseBlock(block: string, appended: boolean): Promise<Parsed> {
  const quiet = block.replace(MESSAGE, '').replace(PROMPT, '');
  const start = quiet.search(START);
  if (start < 0) return { documents: [], flaws: [] };
  const text = blankLines(quiet.slice(0, start)) + quiet.slice(start);
  // JSON is YAML too, but parses many times faster. Only YAML has a separator between documents.
  if (JSON_START.test(text) && !text.includes('\n---')) return parseJson(text);
  const { parseYaml } = await import('./yaml.ts');
  return parseYaml(text, appended);
}
