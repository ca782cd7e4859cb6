/**
 * Matches the text that a terminal or CI log acts on within a line: controls, the invisible characters that reorder or break
 * a line, the GitHub runner's `##[` and Azure Pipelines' `##vso[`.
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const UNSAFE = /[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]|#(?=#(vso)?\[)/gi;

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
