import { MalformedBody } from './body.ts';

/** The prefix of a Kubernetes `runtime.Unknown` envelope. Field 2 of the envelope contains the object. */
export const PROTOBUF_MAGIC: Buffer = Buffer.from('k8s\0');

export const VARINT = 0;
export const BYTES = 2;
const FIXED_64 = 1;
const FIXED_32 = 5;

export function malformed(): MalformedBody {
  return new MalformedBody('the response is not complete protobuf');
}

/** Reads the fields of one message in place. A tag is `field << 3 | wire type`. */
export class Cursor {
  readonly bytes: Buffer;
  readonly end: number;
  at: number;

  constructor(bytes: Buffer, at: number, end: number) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  /** Reads a varint. Exact up to 2^53, which covers every tag and length. */
  varint(): number {
    let value = 0;
    for (let scale = 1; this.at < this.end && scale <= 2 ** 63; scale *= 128) {
      const byte = this.bytes[this.at++] as number;
      if (byte < 0x80) return value + byte * scale;
      value += (byte & 0x7f) * scale;
    }
    throw malformed();
  }

  /** Reads a signed integer. A negative number is ten bytes of two's complement, too wide for a double. */
  int64(): number {
    const start = this.at;
    const value = this.varint();
    if (this.at - start < 10) return value;
    let wide = 0n;
    for (let at = this.at - 1; at >= start; at--)
      wide = (wide << 7n) | BigInt((this.bytes[at] as number) & 0x7f);
    return Number(BigInt.asIntN(64, wide));
  }

  /** Skips a length-delimited value, and returns its start offset. */
  span(): number {
    return this.advance(this.varint());
  }

  /** Reads a string as a copy, so that it does not keep the network buffer alive. */
  string(): string {
    const start = this.span();
    return start === this.at ? '' : this.bytes.toString(undefined, start, this.at);
  }

  message(): Cursor {
    const start = this.span();
    return new Cursor(this.bytes, start, this.at);
  }

  skip(tag: number): void {
    const wireType = tag & 7;
    if (wireType === BYTES) this.span();
    else if (wireType === VARINT) this.varint();
    else if (wireType === FIXED_64) this.advance(8);
    else if (wireType === FIXED_32) this.advance(4);
    else throw malformed();
  }

  /** Returns the first length-delimited field with this number, without moving this cursor. */
  find(field: number): Cursor | undefined {
    const scan = new Cursor(this.bytes, this.at, this.end);
    while (scan.at < scan.end) {
      const tag = scan.varint();
      if (tag === ((field << 3) | BYTES)) return scan.message();
      scan.skip(tag);
    }
    return undefined;
  }

  rest(): string {
    return this.bytes.toString(undefined, this.at, this.end);
  }

  private advance(length: number): number {
    const start = this.at;
    if (length > this.end - start) throw malformed();
    this.at += length;
    return start;
  }
}
