import { addClusterFlags, addCommonFlags, outputOption } from '../flags.ts';
import type { DeclarationContext } from './declaration-context.ts';

/** Declares snapshot and explain. */
export function declareReference({ program, io, examples, finish }: DeclarationContext): void {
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
    .summary('explain a cause, a finalizer or a term')
    .description(
      'Explain a cause or a finalizer, with the steps to confirm and fix it by hand, or define a term that the output uses. With no argument, list all topics.',
    )
    .argument('[topic...]', 'a cause code, a finalizer or a term')
    .addOption(outputOption(['text', 'json']));
  addCommonFlags(explain)
    .addHelpText(
      'after',
      examples(
        ['Explain a cause', '$0 explain rbac-gap'],
        ['Explain a finalizer', '$0 explain kubernetes.io/pvc-protection'],
        ['Define a term', '$0 explain skip-cleanup'],
      ),
    )
    .action(async (words: string[], flags) =>
      finish(await (await import('../explain.ts')).runExplain(words.join(' '), flags, io)),
    );
}
