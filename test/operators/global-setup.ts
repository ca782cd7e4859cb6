import { provideBinaries } from '../cluster/binaries.ts';
import { assertHostNamesWork } from '../cluster/node/host-process.ts';
import { frameworks } from './frameworks.ts';

/** Builds before the control plane starts, since a build blocks the process that runs the stand-in kubelet. */
export default function provideEverything() {
  assertHostNamesWork();
  provideBinaries();
  for (const framework of frameworks) framework.executable();
}
