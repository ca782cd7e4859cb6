import { basename } from 'node:path';
import { run } from './process.ts';

// Entry point of the single executable. krew links it as kubectl-stuck, and printed commands use that name.
void run(basename(process.argv0).startsWith('kubectl-') ? 'kubectl stuck' : 'stuckctl');
