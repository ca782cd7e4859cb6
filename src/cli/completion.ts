import type { Command } from 'commander';
import { builtInCatalog } from '../catalog/catalog.ts';
import { topicsIn } from '../explain/explain.ts';
import { bash } from './completion/bash.ts';
import { fish } from './completion/fish.ts';
import { completionSpecOf } from './completion/spec.ts';
import { zsh } from './completion/zsh.ts';

/** Returns a script that completes the commands, flags and choices of `program`. It never contacts a cluster. */
export function completionScript(shell: 'bash' | 'zsh' | 'fish', program: Command): string {
  const explain = topicsIn(builtInCatalog).filter((topic) => !topic.endsWith('*'));
  return { bash, zsh, fish }[shell](completionSpecOf(program, { explain }));
}
