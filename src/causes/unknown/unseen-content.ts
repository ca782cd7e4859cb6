import { listAllCommand, listCommand } from '../../actions/fetch-commands.ts';
import { describeCatalogController } from '../../attribution/verdict-evidence.ts';
import { findCatalogEntry } from '../../catalog/catalog.ts';
import { remaindersIn } from '../../messages/kubernetes.ts';
import type { Command } from '../../model/command.ts';
import type { Evidence } from '../../model/report.ts';
import { conditionOf } from '../../snapshot/facts.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import { listOf } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { PendingBuiltInFinalizer } from '../subjects.ts';

/** Finds a namespace or CRD that waits for objects that were not read. The real cause shows once they are read. */
export function unseenContent(pending: PendingBuiltInFinalizer): Draft | undefined {
  if (pending.finalizer === Finalizers.namespace) return unreadNamespaceContent(pending);
  const { view, object, finalizer, waits } = pending;
  if (finalizer !== Finalizers.crd || waits.length > 0 || view.coverage(object.name) !== 'none')
    return undefined;
  const evidence = {
    text: 'A CRD is deleted only after its last instance. No instances were read.',
    source: 'coverage',
  };
  return unreadContentFinding(pending, 'its instances', [evidence], listCommand(view, [object.name]));
}

function unreadNamespaceContent(pending: PendingBuiltInFinalizer): Draft | undefined {
  const { view, object, waits } = pending;
  const isCutOff =
    view.snapshot.source.type === 'dump' && !object.body?.namespace && !object.body?.conditions;
  if (isCutOff && waits.length === 0) {
    const text =
      "A namespace is deleted only when empty. The dump lacks the namespace's spec and status, which show what remains.";
    return unreadContentFinding(
      pending,
      'its objects',
      [{ text, source: 'the dump' }],
      listAllCommand(object.name),
    );
  }
  const [content, remainingFinalizers] = ['NamespaceContentRemaining', 'NamespaceFinalizersRemaining'].map(
    (type) => {
      const condition = conditionOf(object, type);
      const message = condition?.status === 'True' ? (condition.message ?? '') : '';
      return {
        counted: remaindersIn(message),
        evidence: { text: `"${message}"`, source: `condition ${type}` },
      };
    },
  );
  if (!content || !remainingFinalizers || content.counted.length + remainingFinalizers.counted.length === 0)
    return undefined;
  const types = content.counted.filter(({ name }) => view.coverage(name, object.name) === 'none');
  const seen = view.memo(
    `finalizers in|${object.name}`,
    () => new Set(waits.flatMap(({ on }) => on.finalizers ?? [])),
  );
  const finalizers = remainingFinalizers.counted.map(({ name }) => name).filter((name) => !seen.has(name));
  // If the conditions list only finalizers, any unread type could have them.
  const untyped = content.counted.length === 0 && finalizers.length > 0 && view.snapshot.gaps.length > 0;
  if (types.length === 0 && !untyped) return undefined;

  const what = untyped ? 'objects' : listOf(types.map(({ name, amount }) => `${name} (${amount})`));
  const known = finalizers.slice(0, 3).flatMap((name): Evidence[] => {
    const entry = findCatalogEntry(view.catalog, name);
    return entry && entry.controller.runs !== 'unknown'
      ? [
          {
            text: `${name} is handled by ${describeCatalogController(entry)}.`,
            source: 'catalog',
          },
        ]
      : [];
  });
  return unreadContentFinding(
    pending,
    `${what}${finalizers.length > 0 ? ` with ${finalizers.length > 1 ? 'the finalizers' : 'the finalizer'} ${listOf(finalizers)}` : ''}`,
    [
      ...[content, remainingFinalizers].flatMap(({ counted, evidence }) =>
        counted.length > 0 ? evidence : [],
      ),
      ...known,
    ],
    untyped
      ? listAllCommand(object.name)
      : listCommand(
          view,
          types.map(({ name }) => name),
          object.name,
        ),
  );
}

function unreadContentFinding(
  { view, object }: PendingBuiltInFinalizer,
  what: string,
  evidence: Evidence[],
  command: Command,
): Draft {
  return {
    key: object.uid,
    confidence: 'possible',
    summary: `${view.label(object)} waits for ${what}, which stuckctl did not read.`,
    subject: view.nameOf(object),
    evidence,
    fixes: [
      {
        summary: 'Dump the remaining objects, and diagnose them to find the cause.',
        risk: 'repair',
        command,
      },
    ],
  };
}
