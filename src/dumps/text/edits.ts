import { invoke } from '../../model/command.ts';
import { NO_ROUTE, shellText } from '../../text/command.ts';
import { EditedFileError } from '../file-error.ts';
import { lineCounter } from './document.ts';

// Detects edits to pasted kubectl output. Edits are never repaired, because the lost part may contain the cause.

const MARK = String.raw`(?:\.{3,}|…|[<[(]\s*(?:\.{3}|…|(?:snip|cut|omit|trunc|skip)[\w ]{0,30})\s*[>\])])`;
/** An ellipsis or "snip" that replaces lines, an item, or a value that the rules read. */
const CUT = new RegExp(
  String.raw`^ *(?:- |(?:metadata|finalizers|ownerReferences|spec|status|conditions): )?${MARK}[ ,\r]*$`,
  'gim',
);
/** YAML's end-of-document marker, which looks like an ellipsis. */
const DOCUMENT_END = /^\.\.\.\s*(?:#.*\n\s*)*(?:---|apiVersion:|kind:|%YAML|$)/;
/** A value masked with asterisks, which YAML reads as an alias. A support bundle's `***HIDDEN***` is allowed. */
const STARS = /^ *(?:- |(?:- )?[\w./-]{1,320}: )\*\*(?!\*HIDDEN)/gm;
/** A no-break space in the indentation, or after a key or a dash. YAML treats it as a letter. */
const NO_BREAK_SPACE = /^ *(?:- )?(?:-|[\w./-]{1,320}:)?\u00a0/gm;
const QUOTED = /^(?:> ?){1,5} {0,8}(?:- )?"?apiVersion"?:/m;
const DESCRIBED = /^Name: {2,}(\S+)\r?\n(?:.*\r?\n){0,3}?(?:Namespace|Labels|Annotations): {2,}/m;
const MAX_MATCHES = 100;

/** `kubectl describe` prints no kind for a built-in type, but each type has a distinctive heading. */
const HEADINGS = {
  pvc: /^(Used By|Mounted By|Volume):/m,
  pv: /^Reclaim Policy:/m,
  pod: /^Containers:/m,
  node: /^Taints:/m,
  namespace: /^(No resource quota|Resource Quotas)/m,
  service: /^Session Affinity:/m,
};

/** Returns an error if the text is visibly not the unedited output of `kubectl get`. */
export function detectEdit(text: string): EditedFileError | undefined {
  const editError = (message: string, offset: number): EditedFileError =>
    new EditedFileError(message, lineCounter(text)(offset), commandFor(text));
  // A prompt such as `[me@host ~]$` is not JSON.
  if (!/^[ -]{0,8}"?apiVersion"?:|^(?:\{|\[\s*["{\]])/m.test(text)) {
    const quoted = text.search(QUOTED);
    if (quoted >= 0) return editError('not valid YAML: the text is quoted with ">", as in a reply', quoted);
    const described = text.search(DESCRIBED);
    if (described >= 0)
      return editError('this is `kubectl describe` output, which omits required fields', described);
  }
  const cut = firstOutsideString(
    text,
    CUT,
    (offset) => !DOCUMENT_END.test(text.slice(offset, offset + 2000)),
  );
  if (cut !== undefined) return editError('part of the object was cut out here', cut);
  const space = text.includes('\u00a0') ? firstOutsideString(text, NO_BREAK_SPACE, () => true) : undefined;
  if (space !== undefined)
    return editError(
      'not valid YAML: the line has a no-break space, often added by a web page or chat',
      space,
    );
  const stars = text.includes('**') ? firstOutsideString(text, STARS, () => true) : undefined;
  return stars === undefined ? undefined : editError('not valid YAML: a value was masked here', stars);
}

function firstOutsideString(
  text: string,
  pattern: RegExp,
  counts: (offset: number) => boolean,
): number | undefined {
  let seen = 0;
  for (const { index } of text.matchAll(pattern)) {
    if (++seen > MAX_MATCHES) break;
    if (counts(index) && !isInsideString(text, index)) return index;
  }
  return undefined;
}

/** Returns true if the offset is inside a multi-line string, such as ConfigMap data, which may contain anything. */
function isInsideString(text: string, offset: number): boolean {
  const depthOf = (line: string): number => line.search(/\S/);
  let depth = depthOf(text.slice(offset, offset + 500));
  for (let end = offset - 1; end > 0 && depth > 0; ) {
    // Limit the work. Nobody pastes a block this long.
    if (offset - end > 100_000) return true;
    const start = text.lastIndexOf('\n', end - 1) + 1;
    const line = text.slice(start, end);
    end = start - 1;
    if (depthOf(line) < 0 || depthOf(line) >= depth) continue;
    // Only a long string is folded onto further lines.
    if (/[:-] [|>][-+\d]{0,2}$/.test(line.trimEnd()) || (line.length > 70 && /[:-] \S/.test(line)))
      return true;
    depth = depthOf(line);
  }
  return false;
}

/** Returns the `kubectl get` command for the pasted object. Only valid names are copied from the text. */
function commandFor(text: string): string {
  const head = text.slice(0, 100_000);
  const field = (key: string): string | undefined =>
    new RegExp(
      `^[> \u00a0]{0,4}(?:metadata: \\{(?:.{0,300}, )?)?${key}: +([a-z0-9][a-z0-9.-]{0,252})[,}\\s]`,
      'im',
    ).exec(head)?.[1];
  const kind =
    field('kind')?.toLowerCase() ?? Object.entries(HEADINGS).find(([, heading]) => heading.test(head))?.[0];
  const namespace = field('namespace');
  const what = kind === 'list' ? ['TYPE', 'NAME'] : [kind ?? 'TYPE', field('name') ?? 'NAME'];
  return shellText(
    invoke('kubectl', 'get', ...what, ...(namespace ? ['-n', namespace] : []), '-o', 'yaml'),
    NO_ROUTE,
  );
}
