import { whyFailed } from '../files/system-error.ts';

/** Why a file, or a part of it, cannot be read. The message never quotes the file, which may be a Secret. */
export class Flaw extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.name = 'Flaw';
    this.line = line;
  }
}

/** The file is truncated or corrupt, so another copy may be intact. */
export class Damage extends Flaw {}

/** The file was edited, or came from the wrong command. `command` prints the right input. */
export class Altered extends Flaw {
  readonly command: string;

  constructor(message: string, line: number, command: string) {
    super(message, line);
    this.command = command;
  }
}

export function describeFlaw(path: string, { line, message }: Flaw): string {
  return `${path}${line === undefined ? '' : `, line ${line}`}: ${message}`;
}

/** Converts a file system or decompression error to a FileError. Any other error is a bug, and is rethrown. */
export function flawOf(error: unknown): Flaw {
  if (error instanceof Flaw) return error;
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (code === 'Z_BUF_ERROR') return new Damage('the compressed data is truncated');
  if (code.startsWith('Z_')) return new Damage('the compressed data is damaged');
  if (/^E[A-Z]+$/.test(code)) return new Flaw(whyFailed(error));
  throw error;
}
