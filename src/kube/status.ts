import { type Json, recordAt, textAt } from '../model/json.ts';
import { ApiError } from './api-error.ts';
import type { BodySink } from './body.ts';
import { Cursor, PROTOBUF_MAGIC } from './protobuf.ts';

const MAX_ERROR_BYTES = 1 << 20;
const MAX_ERROR_CHARACTERS = 200;

/** Parses an error response. Flow control, the aggregator and gateways send plain text or HTML instead of a Status. */
export function errorSink(status: number, statusText: string): BodySink<ApiError> {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(chunk) {
      if (size < MAX_ERROR_BYTES) chunks.push(chunk);
      size += chunk.length;
    },
    end() {
      const bytes = Buffer.concat(chunks);
      const fallback = `${status} ${statusText}`.trim();
      const fields = bytes.subarray(0, 4).equals(PROTOBUF_MAGIC) ? protobufStatus(bytes) : jsonStatus(bytes);
      if (!fields) return new ApiError(oneLine(bytes.toString('utf8', 0, 8192)) || fallback, { status });
      const { kind, name, group } = recordAt(fields.details);
      return new ApiError(textAt(fields.message) ?? fallback, {
        status,
        reason: textAt(fields.reason),
        details: fields.details
          ? { kind: textAt(kind), name: textAt(name), group: textAt(group) }
          : undefined,
      });
    },
  };
}

function jsonStatus(bytes: Buffer): Json | undefined {
  try {
    const fields = recordAt(JSON.parse(bytes.toString()));
    return fields.kind === 'Status' || textAt(fields.message) ? fields : undefined;
  } catch {
    return undefined;
  }
}

/** A request that prefers protobuf gets its errors in protobuf too. */
function protobufStatus(bytes: Buffer): Json {
  try {
    const status = new Cursor(bytes, PROTOBUF_MAGIC.length, bytes.length).find(2);
    const details = status?.find(5);
    return {
      message: status?.find(3)?.rest(),
      reason: status?.find(4)?.rest(),
      details: details && {
        name: details.find(1)?.rest(),
        group: details.find(2)?.rest(),
        kind: details.find(3)?.rest(),
      },
    };
  } catch {
    return {};
  }
}

function oneLine(body: string): string {
  const text = body.trimStart().startsWith('<')
    ? (/<title>([^<]+)/i.exec(body)?.[1] ?? body.replace(/<[^<>]*>/g, ' '))
    : body;
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > MAX_ERROR_CHARACTERS ? `${line.slice(0, MAX_ERROR_CHARACTERS)}...` : line;
}
