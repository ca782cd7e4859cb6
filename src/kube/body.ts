import { isWebPage } from '../messages/log-line.ts';
import { parseExact } from '../model/exact-json.ts';

/** Takes a body as it arrives. Every attempt gets a new one, so a retry starts from nothing. */
export interface BodySink<T> {
  write(chunk: Buffer): void;
  end(): T;
}

/** A successful status with a body that is cut short, or is not what was asked for. */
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
        throw new MalformedBody('the answer is not complete JSON');
      }
      return convert(document);
    },
  };
}

export function documentSink(): BodySink<unknown> {
  return jsonSink((document) => document);
}

/** A proxy may answer with its sign-in page and a status of success, which is no silent log. */
export function logSink(contentType: string, maxBytes: number): BodySink<string> {
  const tail = tailSink(maxBytes);
  return {
    write: tail.write,
    end() {
      const text = tail.end();
      // Every line of a log starts with its timestamp, whatever type a server guesses for it.
      if (!/^\d{4}-/.test(text) && (contentType.includes('html') || isWebPage(text)))
        throw new MalformedBody('the answer is a web page, and no log');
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
