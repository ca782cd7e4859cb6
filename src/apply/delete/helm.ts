import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import which from 'which';
import { type Call, type Command, callsOf, invoke, withArguments } from '../../model/command.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { listAt, textAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import { helmFlagsOf, type Route } from '../../text/command.ts';

/** The user's own `helm`, on the cluster that stuckctl reads. */
export interface Helm {
  isInstalled(release: Named): Promise<boolean>;
  /** Resolves to Helm's error, if it fails. Helm waits for each hook for `timeout` milliseconds. */
  run(command: Command, timeout: number, signal: AbortSignal): Promise<string | undefined>;
}

export async function findHelm(env: NodeJS.ProcessEnv, connection: Route['connection']): Promise<Helm> {
  const program = await which('helm', { path: env.PATH, nothrow: true });
  if (!program)
    throw new UserError(
      '--release runs helm uninstall, and there is no helm on the PATH',
      'Nothing was deleted. Install Helm, or add its directory to PATH.',
    );
  // HELM_KUBECONTEXT, HELM_KUBEAPISERVER and their like would lead Helm, and only Helm, to another cluster.
  const own = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('HELM_KUBE')));
  const call = (command: Command, signal?: AbortSignal): Promise<{ stdout: string }> => {
    const args = callsOf(command).flatMap((each: Call) => each.args.map(String));
    return promisify(execFile)(program, [...args, ...helmFlagsOf(connection)], { env: own, signal });
  };
  const errorOf = (error: unknown): string => {
    const said = textAt(error, 'stderr') ?? '';
    return mask(
      (said.slice(Math.max(0, said.lastIndexOf('Error: '))).trim() || messageOf(error)).replace(/\s+/g, ' '),
    );
  };
  return {
    async isInstalled({ name, namespace }) {
      try {
        const { stdout } = await call(
          invoke('helm', 'history', name, '-n', namespace, '--max=1', '-o', 'json'),
        );
        return listAt(JSON.parse(stdout)).some((revision) => textAt(revision, 'status') !== 'uninstalled');
      } catch (error) {
        if (errorOf(error).endsWith('release: not found')) return false;
        throw new UserError(
          `helm cannot read release ${name}: ${errorOf(error)}`,
          'Nothing was deleted. Check that `helm history` works for it.',
        );
      }
    },
    run: (command, timeout, signal) =>
      call(withArguments(command, `--timeout=${Math.ceil(timeout / 1000)}s`), signal).then(
        () => undefined,
        errorOf,
      ),
  };
}
