import { documentText } from './document-text.ts';

/** Matches a word that no Markdown dialect acts on, with the punctuation of a sentence around it. */
const PLAIN_WORD = /^[("']*(?:[\p{L}\p{N}][\p{L}\p{N}./,'=-]*|\d+(?:-\d\d){2}T[\d:.+-]+Z?)[)"'.,:;?!]*$/u;
const AUTOLINK = /www\.|\bGH-\d/i;

/**
 * Formats untrusted text as inline Markdown. Doubtful words go into code spans, because a backslash does not stop
 * GitHub and GitLab from making links, mentions and emoji out of the rendered text.
 */
export function prose(text: string): string {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of documentText(text).split(/\s+/)) {
    if (word === '') continue;
    const plain = word.length <= 512 && PLAIN_WORD.test(word) && !AUTOLINK.test(word);
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return (
    runs
      .map(({ plain, words }) => (plain ? words.join(' ') : codeInSentence(words.join(' '))))
      .join(' ')
      // At the start of a block, a number would open a list.
      .replace(/^(\d+)([.)])/, '$1\\$2')
  );
}

/** Keeps a final full stop or comma outside the code span, so that a flag can be copied without it. */
function codeInSentence(text: string): string {
  return /[\w\])][.,]$/.test(text) ? `${code(text.slice(0, -1))}${text.at(-1)}` : code(text);
}

export function code(text: string): string {
  const content = documentText(text).trim() || ' ';
  const ticks = ticksAround(content, 1);
  const pad = content.includes('`') ? ' ' : '';
  return `${ticks}${pad}${content}${pad}${ticks}`;
}

export function codeBlock(language: string, text: string): string[] {
  const ticks = ticksAround(text, 3);
  return [`${ticks}${language}`, ...text.trimEnd().split('\n').map(documentText), ticks];
}

/** Returns more backticks than any run in the text, so that the text cannot close them. */
function ticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
