import { readdirSync, readFileSync } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { homedir, hostname, userInfo } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { describeSystemError } from '../files/system-error.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { stringifyExact } from '../model/exact-json.ts';
import { at, isRecord, type Json, numberAt, textAt } from '../model/json.ts';
import type { Liveness, Observation } from '../plan/policy.ts';
import { type Edit, saveBackup } from './backup.ts';

const FORMAT = 'stuckctl-journal';
/** Adding a field or a type of entry keeps the version. Any other change raises it. */
const VERSION = 1;

export function journalDirectory(env: NodeJS.ProcessEnv): string {
  const state =
    env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME)
      ? env.XDG_STATE_HOME
      : join(env.HOME || homedir(), '.local', 'state');
  return join(state, 'stuckctl', 'journal');
}

export interface Journal {
  path: string;
  /** The user that the API server authenticated, or else the local login name. */
  user?: string;
  /** Resolves once the entry is on disk. */
  append(entry: Json): Promise<void>;
  /** Saves the object in a folder next to the journal, and returns the file's path. */
  backUp(action: Edit, raw: unknown): Promise<string>;
  close(): Promise<void>;
}

/**
 * Creates a journal with one JSON document per line, so that a kill during a write loses only the last entry.
 *
 * The file is TIME-RUN.jsonl. Line 1 is the header: format, version, run, command, context, server, user, reason and,
 * if given, controllerStopped. Then come a `write` entry before each attempt (request, masked prior state, backup
 * path), a `saved` entry for each backup without a write, and one `end` entry with the steps, leaks and backups.
 */
export async function openJournal(
  directory: string,
  run: string,
  startedAt: string,
  headerFields: Json,
): Promise<Journal> {
  const path = join(directory, `${startedAt.replace(/[-:]|\.\d+/g, '')}-${run}.jsonl`);
  const failed = (error: unknown): never => {
    throw new UserError(
      `cannot write the journal ${path}: ${messageOf(error)}`,
      'Nothing is changed without a journal. Set XDG_STATE_HOME to a writable directory.',
    );
  };
  const file: FileHandle = await mkdir(directory, { recursive: true, mode: 0o700 })
    .then(() => open(path, 'ax', 0o600))
    .catch(failed);

  // Entries that arrive during a flush share the next flush, so that many writes need few syncs.
  let flushed = Promise.resolve();
  let pending: string[] | undefined;
  const append = (entry: Json): Promise<void> => {
    if (!pending) {
      const lines: string[] = [];
      pending = lines;
      flushed = flushed
        .finally(() => {
          pending = undefined;
        })
        .then(() =>
          file
            .appendFile(lines.join(''))
            .then(() => file.datasync())
            .catch(failed),
        );
    }
    pending.push(`${stringifyExact(entry)}\n`);
    return flushed;
  };
  await append({
    format: FORMAT,
    version: VERSION,
    run,
    startedAt,
    host: hostname(),
    login: login(),
    pid: process.pid,
    ...headerFields,
  });
  return {
    path,
    user: textAt(headerFields, 'user') ?? login(),
    append,
    backUp: (action, raw) => saveBackup(path.replace(/jsonl$/, 'backups'), action, raw),
    close: () => flushed.catch(() => undefined).then(() => file.close()),
  };
}

/** Returns the local login name, or undefined if the UID has none, as is common in a container. */
function login(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function linesOf(path: string): string[] {
  try {
    return new TextDecoder().decode(readFileSync(path)).split('\n');
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${describeSystemError(error)}`);
  }
}

/** Parses a journal. `damaged` counts the invalid lines, except a last line that was cut off by a kill. */
export function readJournal(path: string): { header: Json; entries: Json[]; damaged: number } {
  const lines = linesOf(path);
  if (!isRecord(parsed(lines.at(-1) ?? ''))) lines.pop();
  const [header, ...rest] = lines.filter((line) => line.trim() !== '').map(parsed);
  if (!isRecord(header) || header.format !== FORMAT) throw new UserError(`${path} is not a stuckctl journal`);
  if (header.version !== VERSION)
    throw new UserError(
      `${path} is a journal of format version ${header.version}`,
      'Upgrade stuckctl to read it.',
    );
  const entries = rest.filter(isRecord);
  return { header, entries, damaged: rest.length - entries.length };
}

export function observe(diagnosis: Diagnosis, directory: string): Observation {
  const runs = new Set(diagnosis.report.temporaryChanges.map(({ run }) => run));
  return { ...diagnosis, runs: new Map([...runs].map((run) => [run, livenessOf(directory, run)])) };
}

/** Returns whether a run is still active. Known only for local runs; others count as active until they expire. */
function livenessOf(directory: string, run: string): Liveness {
  try {
    const name = readdirSync(directory).find((each) => each.endsWith(`-${run}.jsonl`));
    if (!name) return 'unknown';
    const { header, entries } = readJournal(join(directory, name));
    if (at(entries.at(-1), 'type') === 'end') return at(entries.at(-1), 'leftBehind') ? 'dead' : 'finished';
    const pid = numberAt(header, 'pid');
    if (!pid || textAt(header, 'host') !== hostname()) return 'unknown';
    process.kill(pid, 0);
    return 'going';
  } catch (error) {
    return at(error, 'code') === 'ESRCH' ? 'dead' : 'unknown';
  }
}
