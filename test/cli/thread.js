import { parentPort } from 'node:worker_threads';
import * as built from '../../dist/cli.js';
import { runInProcess } from './in-process.js';

parentPort.on('message', async ({ port, ...command }) =>
  port.postMessage(await runInProcess(built, command)),
);
