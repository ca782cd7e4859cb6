import { journalsIn, readRun } from '../apply/history.ts';
import { journalDirectory } from '../apply/journal.ts';
import { UserError } from '../model/errors.ts';
import type { RunHistoryEntry } from '../plan/run-summary.ts';
import { json } from '../report/formats.ts';
import { historyText, runText } from '../report/history.ts';
import { incidentNote } from '../report/incident-note.ts';
import { compareText } from '../snapshot/object-index.ts';
import { listOf } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { styleFor } from './session.ts';

export interface HistoryFlags {
  output: 'text' | 'json' | 'markdown';
}

export function runHistory(wanted: string | undefined, { output }: HistoryFlags, io: Io): ExitCode {
  const directory = journalDirectory(io.env);
  const runs =
    wanted === undefined || wanted === 'last'
      ? allRuns(directory, io).slice(0, wanted ? 1 : undefined)
      : [oneRun(directory, wanted, io)];
  const style = styleFor({}, io, io.stdout);
  if (output === 'json') io.stdout.write(json({ schemaVersion: 1, runs }));
  else if (runs.length === 0)
    io.stdout.write(
      `No run has changed anything from this machine.\nJournals are kept in ${printable(directory)}\n`,
    );
  else if (output === 'markdown') io.stdout.write(runs.map((run) => incidentNote(run)).join('\n'));
  else
    io.stdout.write(
      wanted === undefined ? historyText(runs, style) : runs.map((run) => runText(run, style)).join(),
    );
  return Exit.clean;
}

/** Reads every journal. An unreadable journal gives a warning, and does not hide the others. */
function allRuns(directory: string, io: Io): RunHistoryEntry[] {
  const runs = journalsIn(directory).flatMap(({ path }) => {
    try {
      return readRun(path);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      io.stderr.write(`warning: ${printable([`${error.message}.`, error.hint].join(' ').trim())}\n`);
      return [];
    }
  });
  return runs.sort((a, b) => compareText(b.startedAt ?? '', a.startedAt ?? ''));
}

function oneRun(directory: string, wanted: string, { program }: Io): RunHistoryEntry {
  const [match, ...others] = journalsIn(directory).filter(
    ({ run }) => wanted !== '' && run.startsWith(wanted),
  );
  if (!match)
    throw new UserError(`there is no run "${wanted}" in ${directory}`, `${program} history lists the runs.`);
  if (others.length > 0)
    throw new UserError(
      `"${wanted}" matches several runs`,
      `They are ${listOf([match, ...others].map(({ run }) => run))}.`,
    );
  return readRun(match.path);
}
