import { dirname, resolve } from 'node:path';
import { type Json, textAt } from '../model/json.ts';

/** One cluster, user or context of a kubeconfig. */
export interface Entry {
  name: string;
  fields: Json;
  /** Relative paths in the entry start from this file's directory. */
  file: string;
}

export function pathIn(entry: Entry, path: string): string {
  return resolve(dirname(entry.file), path);
}

/** Returns a setting as a string; undefined if empty, as in Go. YAML reads an unquoted name like 2024 as a number. */
export function settingOf(value: unknown): string | undefined {
  return typeof value === 'number' ? String(value) : textAt(value);
}
