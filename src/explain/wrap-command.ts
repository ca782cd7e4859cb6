/** Space for the ` \` that continues a line. */
const CONTINUATION = 2;

/** A shell word with its quotes. */
const WORD = /(?:\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+/g;

/** Returns the command's words. A flag stays with its value if both fit in `room`. */
function unitsOf(command: string, room: number): string[] {
  const units: string[] = [];
  for (const word of command.match(WORD) ?? []) {
    const last = units.at(-1) ?? '';
    const isValue = /^--?\w[\w-]*$/.test(last) && !word.startsWith('-');
    units.push(isValue && last.length + 1 + word.length <= room ? `${units.pop()} ${word}` : word);
  }
  return units;
}

/** Joins the pieces into as few lines as fit in `room`. */
function pack(pieces: string[], room: number): string[] {
  const lines: string[] = [];
  for (const piece of pieces)
    lines.push(lines.length > 0 && `${lines.at(-1)}${piece}`.length <= room ? lines.pop() + piece : piece);
  return lines;
}

/** Lays out a word that is longer than `room`. Only JSON is split. Any other word gets less indentation instead. */
function longWordLines(word: string, margin: string, room: number): string[] {
  if (!/^'[[{][^']*[\]}]'$/.test(word)) return [margin.slice(word.length - room) + word];
  // JSON allows whitespace after a comma outside a string, and the single quotes keep the lines in one word.
  return pack(word.match(/(?:"(?:[^"\\]|\\.)*"|[^",])+,?/g) ?? [word], room - 1).map(
    (line, index) => `${margin}${index > 0 ? ' ' : ''}${line}`,
  );
}

/** Wraps a one-line shell command so that it can still be pasted. `lead` starts the first line. */
export function wrapCommand(lead: string, command: string, width: number): string[] {
  if (lead.length + command.length <= width) return [lead + command];
  const margin = ' '.repeat(lead.length + 2);
  const room = width - margin.length - CONTINUATION;
  const [program = '', ...units] = unitsOf(command, room);
  const lines = [lead + program];
  for (const unit of units) {
    const line = lines.pop() ?? '';
    if (line.length + 1 + unit.length + CONTINUATION <= width) lines.push(`${line} ${unit}`);
    else
      lines.push(`${line} \\`, ...(unit.length > room ? longWordLines(unit, margin, room) : [margin + unit]));
  }
  return lines;
}
