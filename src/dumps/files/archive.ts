import { pipeline, Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { UserError } from '../../model/errors.ts';
import { Damage, Flaw, flawOf } from '../flaw.ts';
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

  let announced = 0;
  try {
    for await (const entry of entries) {
      const { name, type, size = 0, mtime } = entry.header;
      announced += size;
      checkTotal(announced);
      // Closing an entry's iterator would destroy the whole archive stream, so give readers a wrapper.
      const chunks = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
      const open = async function* (): Bytes {
        try {
          for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
        } catch (error) {
          throw damage(error);
        }
      };
      if (type === 'file' || type === 'contiguous-file') {
        const path = name.replaceAll('\\', '/').replace(/^\.?\//, '');
        yield { path, label: path, size, modifiedAt: mtime?.getTime() ?? 0, open };
      }
      for await (const _unread of open());
    }
  } catch (error) {
    yield { label: archive, flaw: damage(error) };
  }
}

function damage(error: unknown): Flaw {
  if (error instanceof UserError) throw error;
  const ofSystem = error instanceof Error && 'errno' in error;
  return ofSystem || error instanceof Flaw
    ? flawOf(error)
    : new Damage('the archive is truncated or damaged');
}
