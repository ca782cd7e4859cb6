// Runs the demo on a pseudo-terminal, and saves the README's picture: npm run docs:picture
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { commandLine } from '../../src/text/shell.ts';
import { commandEnvironment, stuckctlBin } from '../cluster/command.ts';
import { root } from './pages.ts';
import { PICTURE, PICTURED_COMMAND, pictureOf } from './picture.ts';

const command = commandLine(process.execPath, stuckctlBin, ...PICTURED_COMMAND.split(' ').slice(1));
const { status, stdout } = spawnSync('script', ['-qec', `stty cols 80 rows 24; ${command}`, '/dev/null'], {
  env: commandEnvironment({ TERM: 'xterm' }),
  encoding: 'utf8',
});
if (status !== 0) throw new Error(`The demo exited with ${status}: ${stdout}`);
writeFileSync(`${root}${PICTURE}`, pictureOf(stdout));
