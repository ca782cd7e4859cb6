const KIB = 1024;
const MIB = 1024 * KIB;
const GIB = 1024 * MIB;

/**
 * docs/dumps.md states the main limits. Measured on generated dumps, with Node 20 on two shared AMD EPYC cores: a 1.1
 * GB must-gather with 4,200 pods takes 25 to 46 s and 350 MiB (94 s and 460 MiB if every log line names a terminating
 * object). One YAML List of 239 MiB takes 23 s and 1.6 GiB.
 */
export const Limits = {
  /** One file of objects, after decompression. It is parsed whole. */
  fileBytes: 256 * MIB,
  archiveBytes: 32 * GIB,
  files: 1_000_000,
  objects: 1_000_000,
  nesting: 200,
  /** How many characters YAML aliases may add to a file. */
  aliasGrowth: 16 * MIB,
  logTailBytes: 256 * KIB,
  /** How much to read from the end of a file that has the logs of all of a pod's containers. */
  markedLogBytes: 64 * MIB,
  /** The tails of all logs together, compressed. */
  logBytes: 256 * MIB,
} as const;

export function sizeText(bytes: number): string {
  return bytes >= GIB ? `${bytes / GIB} GiB` : `${bytes / MIB} MiB`;
}
