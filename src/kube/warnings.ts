import type { WireResponse } from './wire.ts';

/** A policy may produce a different warning for each of thousands of objects. */
const MAX_WARNINGS = 20;
const WARNING = /(?:^|,)\s*(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g;

/** Reports each distinct `Warning: 299` header once, as kubectl does. */
export function warningsTo(warn: (text: string) => void): (method: string, answer: WireResponse) => void {
  const seen = new Set<string>();
  return (method, { headers }) => {
    for (const [, code, quoted = ''] of headers.warning?.matchAll(WARNING) ?? []) {
      // Node reads headers as Latin-1, and the API server writes them as UTF-8.
      const text = Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString();
      // Skip deprecation warnings on reads. A scan lists every type, so they would appear on every run.
      if (code !== '299' || text === '' || (method === 'GET' && /deprecated/i.test(text))) continue;
      if (seen.has(text) || seen.size === MAX_WARNINGS) continue;
      seen.add(text);
      warn(text);
    }
  };
}
