import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import which from 'which';
import { type Command, callsOf, invoke, type ProgramCall, withArguments } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { listAt, numberAt, textAt } from '../../model/json.ts';
import type { StoredRelease } from '../../plan/delete/state.ts';
import { mask } from '../../snapshot/mask.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import { helmFlagsOf, type Route } from '../../text/command.ts';
import { releaseManifests } from './helm-manifest.ts';

/** Runs the user's own `helm` against the cluster that stuckctl reads. */
export interface Helm {
  /** Returns the release, or undefined if Helm does not know it. Only object names are kept from the manifest. */
  find(release: Named): Promise<StoredRelease | undefined>;
  /** Runs the command, and resolves to Helm's error if it fails. Helm waits `timeout` milliseconds for each hook. */
  run(command: Command, timeout: number, signal: AbortSignal): Promise<string | undefined>;
}

export async function findHelm(env: NodeJS.ProcessEnv, connection: Route['connection']): Promise<Helm> {
  const program = await which('helm', { path: env.PATH, nothrow: true });
  if (!program)
    throw new UserError(
      '--release runs helm uninstall, and there is no helm on the PATH',
      'Nothing was deleted. Install Helm, or add its directory to PATH.',
    );
  // HELM_KUBECONTEXT, HELM_KUBEAPISERVER and similar variables would point Helm at a different cluster than stuckctl.
  const helmEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('HELM_KUBE')));
  const call = (command: Command, signal?: AbortSignal): Promise<{ stdout: string }> => {
    const args = callsOf(command).flatMap((each: ProgramCall) => each.args.map(String));
    return promisify(execFile)(program, [...args, ...helmFlagsOf(connection)], {
      env: helmEnv,
      signal,
      maxBuffer: Number.POSITIVE_INFINITY,
    });
  };
  const errorOf = (error: unknown): string => {
    const stderr = textAt(error, 'stderr') ?? '';
    return mask(
      (stderr.slice(Math.max(0, stderr.lastIndexOf('Error: '))).trim() || messageOf(error)).replace(
        /\s+/g,
        ' ',
      ),
    );
  };
  return {
    async find({ name, namespace }) {
      const helmOutput = (...words: string[]): Promise<string | undefined> =>
        call(invoke('helm', ...words, name, '-n', namespace)).then(
          ({ stdout }) => stdout,
          (error) => {
            if (errorOf(error).startsWith('Error: release: not found')) return undefined;
            throw new UserError(
              `helm cannot read release ${name}: ${errorOf(error)}`,
              'Check that `helm get manifest` works for this release.',
            );
          },
        );
      const [history, manifest = '', hooks = ''] = await Promise.all([
        helmOutput('history', '--max=1', '--output=json'),
        helmOutput('get', 'manifest'),
        helmOutput('get', 'hooks'),
      ]);
      if (history === undefined) return undefined;
      const [latest] = listAt(JSON.parse(history));
      // After --keep-history, an uninstall deletes only the records.
      const isInstalled = textAt(latest, 'status') !== 'uninstalled';
      return {
        revision: `${numberAt(latest, 'revision')} ${textAt(latest, 'updated')} ${digest(manifest)}`,
        manifests: isInstalled ? releaseManifests(manifest) : [],
        hasPreDeleteHook: /helm\.sh\/hook["']?:.*pre-delete/.test(hooks),
      };
    },
    run: (command, timeout, signal) =>
      call(withArguments(command, `--timeout=${Math.ceil(timeout / 1000)}s`), signal).then(
        () => undefined,
        errorOf,
      ),
  };
}
