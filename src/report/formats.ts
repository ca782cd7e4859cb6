import type { Report } from '../model/report.ts';
import { UNSAFE, unicodeEscape } from '../text/unsafe.ts';
import { connected } from './connection.ts';
import type { Style } from './style.ts';

export const formats = [
  'text',
  'table',
  'wide',
  'name',
  'json',
  'yaml',
  'markdown',
  'junit',
  'mermaid',
  'dot',
  'prometheus',
] as const;
export type Format = (typeof formats)[number];

/** JSON.stringify leaves C1 controls and the runner's `##[` as they are, and a terminal or CI log obeys both. */
export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(UNSAFE, unicodeEscape)}\n`;
}

/** The formats that print rows and nothing else, so that they can be piped. */
export const ROW_FORMATS: readonly Format[] = ['table', 'wide', 'name'];

export async function render(
  format: Format,
  report: Report,
  style: Style,
  origin: string[],
): Promise<string> {
  const rows = (lines: string[]): string => (report.causes.length > 0 ? `${lines.join('\n')}\n` : '');
  switch (format) {
    case 'text':
      return (await import('./text.ts')).text(report, style, origin);
    case 'table':
      return rows((await import('./table.ts')).tableLines(report, style));
    case 'wide':
      return rows((await import('./table.ts')).wideLines(report));
    case 'name':
      return rows((await import('./table.ts')).nameLines(report));
    case 'json':
      return json(connected(report, style));
    case 'yaml':
      return (await import('./yaml.ts')).yaml(connected(report, style));
    case 'markdown':
      return (await import('./markdown.ts')).markdown(report, style);
    case 'junit':
      return (await import('./junit.ts')).junit(report, style);
    case 'mermaid':
      return (await import('./mermaid.ts')).mermaid(report);
    case 'dot':
      return (await import('./dot.ts')).dot(report);
    case 'prometheus':
      return (await import('./prometheus.ts')).prometheus([{ report }]);
  }
}
