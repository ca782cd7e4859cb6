import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** Where a container sees the machine's files. */
const host = '/.host';
/** These directories contain the machine's sockets and other programs' files, so a container has its own. */
const unshared = ['/tmp', '/run', '/var/run'];

const entryAt = (path) => lstatSync(path, { throwIfNoEntry: false });

/**
 * A container's root directory. The machine stands for the image: each entry is a link into it, except on the way
 * to a volume, so a volume can be at any path and is never written to the machine.
 */
export function createRootFilesystem(root, program) {
  const written = new Map();
  mkdirSync(join(root, host), { recursive: true });
  linkEntries('/');
  for (const path of unshared) ownDirectory(path, { empty: true });

  function linkEntries(path) {
    let names = [];
    try {
      names = readdirSync(path);
    } catch {
      // The machine has no such directory, or not for this user.
    }
    for (const name of names) link(join(path, name));
  }

  function link(path) {
    if (!entryAt(join(root, path))) symlinkSync(join(host, path), join(root, path));
  }

  function ownDirectory(path, { empty } = {}) {
    if (path === '/') return;
    ownDirectory(dirname(path));
    const existing = entryAt(join(root, path));
    if (existing?.isDirectory()) return;
    if (existing) rmSync(join(root, path));
    mkdirSync(join(root, path));
    if (existing && !empty) linkEntries(path);
  }

  /** The program and its surrounding files stay visible, even under /tmp or a volume. */
  function keepProgram(path = program) {
    if (path === '/') return true;
    if (!keepProgram(dirname(path))) return false;
    link(path);
    return entryAt(join(root, path)).isDirectory();
  }

  function write(path, content) {
    if (written.get(path) === content.toString('hex')) return;
    ownDirectory(dirname(path));
    // Renamed into place, since a program may reload a certificate at any moment.
    const staged = join(root, dirname(path), `..${basename(path)}`);
    writeFileSync(staged, content);
    renameSync(staged, join(root, path));
    written.set(path, content.toString('hex'));
  }

  return {
    /** Writes these `mountedFiles` to the volumes. */
    project(entries) {
      const wanted = new Map(entries.map(([path, content]) => [resolve('/', path), content]));
      // A volume that contains the mount point of another comes first.
      for (const path of [...wanted.keys()].sort()) {
        if (wanted.get(path) === undefined) ownDirectory(path, { empty: true });
        else write(path, Buffer.from(wanted.get(path)));
      }
      for (const path of written.keys()) {
        if (wanted.has(path)) continue;
        rmSync(join(root, path), { force: true });
        written.delete(path);
      }
      keepProgram();
    },
    /** The start of a command line that runs the rest under this root. The mount exists only for that process. */
    enter: (hostname) => [
      ...['unshare', '--mount', '--uts', 'sh', '-ec'],
      `hostname "$1"; mount --rbind / "$0${host}"; shift; exec unshare --root "$0" "$@"`,
      ...[root, hostname],
    ],
  };
}
