import { open } from 'node:fs/promises';

/** GitHub rejects a step summary that is larger than this. */
const MAX_SUMMARY_BYTES = 1024 * 1024;

/** Appends the Markdown report, truncated to the space that the step's earlier commands have left. */
export async function appendJobSummary(path: string, renderWithin: (bytes: number) => string): Promise<void> {
  const file = await open(path, 'a');
  try {
    const { size } = await file.stat();
    // The existing content may end in the middle of a line or an HTML block.
    const separator = size > 0 ? '\n\n' : '';
    const summary = renderWithin(MAX_SUMMARY_BYTES - size - separator.length);
    if (summary !== '') await file.appendFile(separator + summary);
  } finally {
    await file.close();
  }
}
