import { messageOf, UserError } from '../model/errors.ts';
import { connected } from '../report/connection.ts';
import { json } from '../report/formats.ts';
import type { Style } from '../report/style.ts';
import type { ClusterFlags } from './flags.ts';
import type { Io } from './io.ts';
import { styleFor } from './session.ts';

/**
 * Runs `work`, which calls its callback with the changes so far after an error or a second Ctrl-C. Those changes are
 * printed on stderr, and with -o json on stdout too, so that a script still gets the steps and the orphaned resources.
 */
export async function withFailureReport<Document extends { ended: string }>(
  flags: ClusterFlags & { output: string; reason?: string },
  io: Io,
  textOf: (document: Document, style: Style) => string,
  work: (reportAborted: (document: Document) => void) => Promise<Document>,
  keep?: (document: Document) => void,
): Promise<Document> {
  const print = (document: Document, error?: unknown): void => {
    if (flags.output !== 'json') return;
    const why =
      error === undefined
        ? {}
        : { error: messageOf(error), hint: error instanceof UserError ? error.hint : undefined };
    io.stdout.write(
      json(connected({ ...document, reason: flags.reason, ...why }, styleFor(flags, io, io.stdout))),
    );
  };
  let failed: Document | undefined;
  try {
    return await work((document) => {
      keep?.(document);
      io.stderr.write(textOf(document, styleFor(flags, io, io.stderr)));
      if (document.ended === 'failed') failed = document;
      else print(document);
    });
  } catch (error) {
    if (failed) print(failed, error);
    throw error;
  }
}
