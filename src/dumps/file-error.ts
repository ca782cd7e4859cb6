import { describeSystemError } from '../files/system-error.ts';

/** Why a file, or a part of it, cannot be read. The message never quotes the file, which may be a Secret. */
export class FileError extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.name = 'FileError';
    this.line = line;
  }
}

/** The file is truncated or corrupt, so another copy may be intact. */
export class DamagedFileError extends FileError {}

/** The file was edited, or came from the wrong command. `command` prints the right input. */
export class EditedFileError extends FileError {
  readonly command: string;

  constructor(message: string, line: number, command: string) {
    super(message, line);
    this.command = command;
  }
}

export function describeFileError(path: string, { line, message }: FileError): string {
  return `${path}${line === undefined ? '' : `, line ${line}`}: ${message}`;
}

/** Converts a file system or decompression error to a FileError. Any other error is a bug, and is rethrown. */
export function toFileError(error: unknown): FileError {
  if (error instanceof FileError) return error;
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (code === 'Z_BUF_ERROR') return new DamagedFileError('the compressed data is truncated');
  if (code.startsWith('Z_')) return new DamagedFileError('the compressed data is damaged');
  if (/^E[A-Z]+$/.test(code)) return new FileError(describeSystemError(error));
  throw error;
}
