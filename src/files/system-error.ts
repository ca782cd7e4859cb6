import { getSystemErrorMap } from 'node:util';

/** Describes a system error without the path, because people sometimes paste a private key in place of its path. */
export function describeSystemError(error: unknown): string {
  const { code, errno = 0 } = error as NodeJS.ErrnoException;
  if (code === 'EISDIR') return 'it is a directory';
  return getSystemErrorMap().get(errno)?.[1] ?? code ?? 'unknown error';
}
