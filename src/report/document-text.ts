import { printable } from '../text/terminal.ts';

/** Makes untrusted text safe on one line of a document. XML and SVG forbid lone surrogates, U+FFFE and U+FFFF. */
export function documentText(text: string): string {
  return printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}

/** Cuts the middle out of long text, because generated names differ at their ends. */
export function clipped(text: string, limit: number): string {
  const whole = documentText(text);
  if (whole.length <= limit) return whole;
  const tail = Math.floor(limit / 3);
  // The cut can split a surrogate pair.
  return documentText(`${whole.slice(0, limit - tail - 1)}…${whole.slice(-tail)}`);
}
