import { invoke } from '../../model/command.ts';
import { NO_ROUTE, shellText } from '../../text/command.ts';
import { Altered } from '../flaw.ts';
import { lineCounter } from './document.ts';

// What people do to kubectl's output before they paste it. None of it is repaired: what was lost may be the cause.

const MARK = String.raw`(?:\.{3,}|…|[<[(]\s*(?:\.{3}|…|(?:snip|cut|omit|trunc|skip)[\w ]{0,30})\s*[>\])])`;
/** A mark in place of lines, of an item, or of a value that the rules read. */
const CUT = new RegExp(
  String.raw`^ *(?:- |(?:metadata|finalizers|ownerReferences|spec|status|conditions): )?${MARK}[ ,\r]*$`,
  'gim',
);
/** YAML's own end of a document. */
const DOCUMENT_END = /^\.\.\.\s*(?:#.*\n\s*)*(?:---|apiVersion:|kind:|%YAML|$)/;
/** YAML takes a leading asterisk for an alias. A support bundle's `***HIDDEN***` is read as a value. */
const STARS = /^ *(?:- |(?:- )?[\w./-]{1,320}: )\*\*(?!\*HIDDEN)/gm;
/** In the indentation, or after a key or a dash. YAML takes it for a letter. */
const NO_BREAK_SPACE = /^ *(?:- )?(?:-|[\w./-]{1,320}:)?\u00a0/gm;
const QUOTED = /^(?:> ?){1,5} {0,8}(?:- )?"?apiVersion"?:/m;
const DESCRIBED = /^Name: {2,}(\S+)\r?\n(?:.*\r?\n){0,3}?(?:Namespace|Labels|Annotations): {2,}/m;
const MOST_MARKS = 100;

/** `describe` prints no kind for a built-in type, but each has a heading of its own. */
const HEADINGS = {
  pvc: /^(Used By|Mounted By|Volume):/m,
  pv: /^Reclaim Policy:/m,
  pod: /^Containers:/m,
  node: /^Taints:/m,
  namespace: /^(No resource quota|Resource Quotas)/m,
  service: /^Session Affinity:/m,
};

/** Why a text is no longer what `kubectl get` printed, if it shows that. */
export function alterationIn(text: string): Altered | undefined {
  const flaw = (message: string, offset: number): Altered =>
    new Altered(message, lineCounter(text)(offset), commandFor(text));
  // A prompt such as `[me@host ~]$` is no JSON.
  if (!/^[ -]{0,8}"?apiVersion"?:|^(?:\{|\[\s*["{\]])/m.test(text)) {
    const quoted = text.search(QUOTED);
    if (quoted >= 0) return flaw('it is quoted with ">", as in a reply, and is no longer YAML', quoted);
    const described = text.search(DESCRIBED);
    if (described >= 0)
      return flaw('it is the output of `kubectl describe`, which leaves out too much', described);
  }
  const cut = firstOutsideText(text, CUT, (offset) => !DOCUMENT_END.test(text.slice(offset, offset + 2000)));
  if (cut !== undefined) return flaw('a part was cut out there, so it is no longer the whole object', cut);
  const space = text.includes('\u00a0') ? firstOutsideText(text, NO_BREAK_SPACE, () => true) : undefined;
  if (space !== undefined)
    return flaw(
      'the line has a no-break space, as a web page or a chat leaves it, and is no longer YAML',
      space,
    );
  const stars = text.includes('**') ? firstOutsideText(text, STARS, () => true) : undefined;
  return stars === undefined ? undefined : flaw('a value was masked there, so it is no longer YAML', stars);
}

function firstOutsideText(
  text: string,
  pattern: RegExp,
  counts: (offset: number) => boolean,
): number | undefined {
  let seen = 0;
  for (const { index } of text.matchAll(pattern)) {
    if (++seen > MOST_MARKS) break;
    if (counts(index) && !isWithinText(text, index)) return index;
  }
  return undefined;
}

/** A ConfigMap or a message may hold anything, on lines of its own under a key that opens a string. */
function isWithinText(text: string, offset: number): boolean {
  const depthOf = (line: string): number => line.search(/\S/);
  let depth = depthOf(text.slice(offset, offset + 500));
  for (let end = offset - 1; end > 0 && depth > 0; ) {
    // Nobody pastes a block of this length, and it bounds the work.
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

/** Only what has the shape of a name is taken from the text. */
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
