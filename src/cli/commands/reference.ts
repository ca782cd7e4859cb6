import { addClusterFlags, addCommonFlags, outputOption } from '../flags.ts';
import type { Wiring } from './wiring.ts';

/** Declares snapshot and explain. */
export function declareReference({ program, io, examples, finish }: Wiring): void {
  const snapshot = program
    .command('snapshot')
    .summary('save a scan of the cluster, to diagnose later')
    .description(
      'Save a scan of the cluster for `diagnose --from`. A snapshot always covers the whole cluster, and contains no Secret or ConfigMap data.',
    )
    .argument('<file>', 'a .json or .json.gz file')
    .addOption(outputOption(['text', 'json']))
    .option('--no-probe', 'do not send dry-run requests');
  addClusterFlags(snapshot)
    .addHelpText('after', examples(['Save the evidence to read later', '$0 snapshot stuck.json.gz']))
    .action(async (file, flags) =>
      finish(await (await import('../snapshot.ts')).runSnapshot(file, flags, io)),
    );

  const explain = program
    .command('explain')
    .summary('say what a cause or a finalizer means')
    .description(
      'Say what a cause or a finalizer means, how to confirm it by hand, and how to fix it. With no argument, list them.',
    )
    .argument('[topic]', 'a cause code or a finalizer')
    .addOption(outputOption(['text', 'json']));
  addCommonFlags(explain)
    .addHelpText(
      'after',
      examples(
        ['A cause', '$0 explain rbac-gap'],
        ['A finalizer', '$0 explain kubernetes.io/pvc-protection'],
      ),
    )
    .action(async (topic, flags) =>
      finish(await (await import('../explain.ts')).runExplain(topic, flags, io)),
    );
}
