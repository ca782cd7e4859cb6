import { isWebPage } from '../messages/log-line.ts';
import { parseExact } from '../model/exact-json.ts';

/** Consumes a response body as it arrives. Each attempt gets a new sink, so a retry starts empty. */
export interface BodySink<T> {
  write(chunk: Buffer): void;
  end(): T;
}

/** A response with a success status, but a truncated or unexpected body. */
export class MalformedBody extends Error {}

const NEWLINE = 0x0a;

export function textSink(): BodySink<string> {
  const chunks: Buffer[] = [];
  return { write: (chunk) => void chunks.push(chunk), end: () => Buffer.concat(chunks).toString() };
}

export function converted<From, To>(
  sink: BodySink<From | Promise<From>>,
  convert: (value: From) => To | Promise<To>,
): BodySink<Promise<To>> {
  return { write: sink.write, end: async () => convert(await sink.end()) };
}

export function jsonSink<T>(convert: (document: unknown) => T): BodySink<T> {
  const text = textSink();
  return {
    write: text.write,
    end() {
      let document: unknown;
      try {
        document = parseExact(text.end());
      } catch {
        // The parser's own message quotes the body, which may be a Secret.
        throw new MalformedBody('the response is not complete JSON');
      }
      return convert(document);
    },
  };
}

export function documentSink(): BodySink<unknown> {
  return jsonSink((document) => document);
}

/** Reads a log. Rejects a proxy's sign-in page, which would otherwise be mistaken for a log with no errors. */
export function logSink(contentType: string, maxBytes: number): BodySink<string> {
  const tail = tailSink(maxBytes);
  return {
    write: tail.write,
    end() {
      const text = tail.end();
      // Every log line starts with a timestamp, whatever content type the server guesses.
      if (!/^\d{4}-/.test(text) && (contentType.includes('html') || isWebPage(text)))
        throw new MalformedBody('the response is a web page, not a log');
      return text;
    },
  };
}

/** Keeps the newest whole lines that fit. The API's `limitBytes` would keep the oldest. */
export function tailSink(maxBytes: number): BodySink<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      while (chunks[0] && size - chunks[0].length > maxBytes) size -= chunks.shift()?.length ?? 0;
    },
    end() {
      const bytes = Buffer.concat(chunks);
      if (bytes.length <= maxBytes) return bytes.toString();
      const cut = bytes.length - maxBytes;
      const lineEnd = bytes.indexOf(NEWLINE, cut - 1);
      return bytes.toString('utf8', lineEnd === -1 || lineEnd === bytes.length - 1 ? cut : lineEnd + 1);
    },
  };
}
