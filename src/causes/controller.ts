import { kubectl, podLogs } from '../actions/command.ts';
import { fetchCommand, findPodCommand } from '../actions/fetch-commands.ts';
import { forceFix, releaseFixes } from '../actions/finalizer-fixes.ts';
import type { Fix } from '../actions/fix.ts';
import type { Inquiry } from '../attribution/inquiry.ts';
import { isDistinctive } from '../attribution/names.ts';
import { describePrincipal } from '../attribution/principals.ts';
import { describeCatalogController } from '../attribution/verdict-evidence.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import { asEvidence, type Statement } from '../messages/statements.ts';
import type { Command } from '../model/command.ts';
import type { Confidence, ObjectName } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Draft } from './finding.ts';
import type { PendingFinalizer } from './subjects.ts';

export function nameOfController({ view, controller, attribution }: PendingFinalizer): string {
  if (controller) return describePrincipal(view, controller.principal);
  const known = describeUnseenController(attribution.inquiry);
  return known ? `The controller (${known})` : 'The controller';
}

/** Identifies the controller in a finding's key. Users save the hashed keys, so do not reword this. */
export function controllerKey({ view, controller, attribution: { inquiry } }: PendingFinalizer): string {
  if (controller) return describePrincipal(view, controller.principal);
  const { entry } = inquiry;
  const known = isIdentified(entry)
    ? `${entry.project}: ${entry.controller.description}`
    : describeUnseenController(inquiry);
  return known ? `Its controller (${known})` : 'Its controller';
}

const isIdentified = (entry: CatalogEntry | undefined): entry is CatalogEntry =>
  !!entry && entry.controller.runs !== 'unknown';

/** Describes a controller that stuckctl cannot see, using the catalog or managedFields. */
export function describeUnseenController({ entry, manager }: Inquiry): string | undefined {
  if (isIdentified(entry)) return describeCatalogController(entry);
  return manager && isDistinctive(manager) ? `field manager "${manager}"` : undefined;
}

export function controllerSubject({ view, controller, finalizer }: PendingFinalizer): ObjectName {
  if (!controller) return { kind: 'Finalizer', name: finalizer };
  return view.nameOf(
    controller.principal.workload ??
      controller.health.pods[0] ?? { type: Types.serviceAccount, ...controller.principal.account },
  );
}

export function lastResortFixes({ view, object, finalizer }: PendingFinalizer): Fix[] {
  return [...releaseFixes(view, object, finalizer), forceFix(view, object, finalizer)];
}

/** Returns a command that prints the controller's log, or else one that helps to find the controller. */
export function logCommand({ view, controller, object, attribution }: PendingFinalizer): Command {
  const source = controller?.health.pods[0];
  if (source) return podLogs(source);
  return findPodCommand(attribution.inquiry) ?? fetchCommand(view, object) ?? kubectl('describe', object);
}

/** Returns a finding for a failure that a running controller reports itself. */
export function controllerFailure(
  pending: PendingFinalizer,
  error: Statement,
  key: string,
  confidence: Confidence,
  summary: string,
  fix: Fix,
): Draft {
  return {
    key: `${controllerKey(pending)}|${key}`,
    confidence,
    summary,
    subject: controllerSubject(pending),
    evidence: [asEvidence(pending.view, error)],
    fixes: [fix, ...lastResortFixes(pending)],
  };
}

/** Strips names and IDs from a message, so that similar objects with the same failure or wait share a key. */
export function normalizeMessage({ name, namespace = '\0' }: KubeObject, { text }: Statement): string {
  return text
    .replaceAll(name, '')
    .replaceAll(namespace, '')
    .replace(/[\w-]*\d[\w-]*/g, '')
    .slice(0, 200);
}
