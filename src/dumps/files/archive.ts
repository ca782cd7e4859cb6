import { pipeline, Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { UserError } from '../../model/errors.ts';
import { DamagedFileError, FileError, toFileError } from '../file-error.ts';
import { Limits, sizeText } from '../limits.ts';
import type { Bytes } from './bytes.ts';
import type { DumpFile, Unlisted } from './file.ts';

/** Streams the regular files of a tar archive. If the archive is damaged, the files before the damage are yielded. */
export async function* filesIn(bytes: Bytes, archive: string): AsyncGenerator<DumpFile | Unlisted> {
  const checkTotal = (size: number): void => {
    if (size <= Limits.archiveBytes) return;
    throw new UserError(
      `${archive} unpacks to more than the limit of ${sizeText(Limits.archiveBytes)}`,
      'Unpack only the API objects, and pass that directory.',
    );
  };
  // Headers give the size early. Counting bytes also catches padding, which no header includes.
  async function* counted(): Bytes {
    let size = 0;
    for await (const chunk of bytes) {
      size += chunk.length;
      checkTotal(size);
      yield chunk;
    }
  }
  const entries = extract();
  pipeline(Readable.from(counted(), { objectMode: false }), entries, () => undefined);

  let declaredSize = 0;
  try {
    for await (const entry of entries) {
      const { name, type, size = 0, mtime } = entry.header;
      declaredSize += size;
      checkTotal(declaredSize);
      // Closing an entry's iterator would destroy the whole archive stream, so give readers a wrapper.
      const chunks = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
      const open = async function* (): Bytes {
        try {
          for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
        } catch (error) {
          throw archiveError(error);
        }
      };
      if (type === 'file' || type === 'contiguous-file') {
        const path = name.replaceAll('\\', '/').replace(/^\.?\//, '');
        yield { path, label: path, size, modifiedAt: mtime?.getTime() ?? 0, open };
      }
      for await (const _unread of open());
    }
  } catch (error) {
    yield { label: archive, flaw: archiveError(error) };
  }
}

function archiveError(error: unknown): FileError {
  if (error instanceof UserError) throw error;
  const isSystemError = error instanceof Error && 'errno' in error;
  return isSystemError || error instanceof FileError
    ? toFileError(error)
    : new DamagedFileError('the archive is truncated or damaged');
}
