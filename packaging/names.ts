import manifest from '../package.json' with { type: 'json' };

// Platforms use Go's OS and architecture names, because krew selects on those.

const STEM = `stuckctl-${manifest.version}-`;

export const executableName = (os: string): string => (os === 'windows' ? 'stuckctl.exe' : 'stuckctl');

export const archiveName = (os: string, arch: string): string => `${STEM}${os}-${arch}.tar.gz`;

export function platformOf(file: string): { os: string; arch: string } | undefined {
  const [, os, arch] =
    (file.startsWith(STEM) && /^(\w+)-(\w+)\.tar\.gz$/.exec(file.slice(STEM.length))) || [];
  return os && arch ? { os, arch } : undefined;
}
