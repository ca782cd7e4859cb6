import { groupOf } from '../snapshot/types.ts';
import { matchesTopic } from './topics.ts';

// Parsers for Kubernetes' own messages. Their status codes overlap, so only the text tells them apart.

export type QuotedRefusal =
  | { by: 'conversion'; group: string; kind: string }
  | { by: 'unreachable' | 'webhook'; name: string }
  | { by: 'policy'; name: string; binding: string | undefined }
  | { by: 'schema' };

export function failedConversionsIn(text: string): { group: string; kind: string }[] {
  const matches = text.matchAll(/conversion webhook for ([\w.-]+)\/\w+, Kind=(\w+)/g);
  return [...matches].map(([, group = '', kind = '']) => ({ group, kind }));
}

export function refusalIn(text: string): QuotedRefusal | undefined {
  if (!matchesTopic('admission', text)) return undefined;
  const [conversion] = failedConversionsIn(text);
  if (conversion) return { by: 'conversion', ...conversion };
  const [, unreachable, denying] =
    /failed calling webhook "([^"]+)"|admission webhook "([^"]+)" (?:denied|does not support)/.exec(text) ??
    [];
  if (unreachable) return { by: 'unreachable', name: unreachable };
  if (denying) return { by: 'webhook', name: denying };
  const [, name, binding] =
    /ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')?/.exec(text) ?? [];
  if (name) return { by: 'policy', name, binding };
  return text.includes('is invalid: ') ? { by: 'schema' } : undefined;
}

/** The namespace controller lists the failures of all types in one message. */
export function failuresIn(text: string): string[] {
  return text.split(
    /(?=conversion webhook for |failed calling webhook |admission webhook "|ValidatingAdmissionPolicy ')/,
  );
}

/** Returns the remaining types or finalizers, with their counts, from a namespace's condition. */
export function remaindersIn(text: string): { name: string; amount: number }[] {
  const matches = text.matchAll(/ ([A-Za-z0-9][\w./-]{0,320}?)\.? (?:has|in) (\d{1,9}) resource instances/g);
  return [...matches].map(([, name = '', amount]) => ({ name, amount: Number(amount) }));
}

/** Parses a create that was rejected by a terminating namespace or, if no namespace is returned, a terminating CRD. */
export function lateCreateIn(text: string): { namespace?: string } | undefined {
  // A rejected Event or Lease is not a cleanup step.
  if (/\b(events|leases[\w.]*)( "[^"]*")? is forbidden/.test(text)) return undefined;
  const namespace = /new content in namespace ([\w-]+) because it is being terminated/.exec(text)?.[1];
  if (namespace) return { namespace };
  return text.includes('create not allowed while custom resource definition is terminating') ? {} : undefined;
}

export function unservedKindIn(text: string): { kind: string; group: string } | undefined {
  const [, resource, ofGroup = ''] =
    /could not find the requested resource \(\w+ (\w+)\.([\w.-]+)/.exec(text) ?? [];
  if (resource) return { kind: resource, group: ofGroup };
  const [, kind, where, value = ''] =
    /no matches for kind "(\w+)" in (version|group) "([\w./-]*)"/.exec(text) ?? [];
  return kind ? { kind, group: where === 'group' ? value : groupOf(value) } : undefined;
}

/** Returns the name of the APIService in a discovery error. */
export function failedApiIn(text: string): string | undefined {
  const [, group, version] = /APIs: ([\w.-]+)\/(\w+)/.exec(text) ?? [];
  return group && `${version}.${group}`;
}

export function namespaceIn(text: string): string | undefined {
  return /in (?:the )?namespace "?([a-z0-9-]+)/.exec(text)?.[1];
}

/** Returns true for lines that the CSI provisioner logs only after the disk is deleted. It updates the PV last. */
export function saysDiskDeleted(text: string): boolean {
  return /^("|delete "[^"]+": |[\w.-]+=\S+: )?(volume deleted|failed to (delete|remove finalizer for) persistentvolume)\b|error syncing volume .*cannot delete resource "persistentvolumes"/i.test(
    text,
  );
}

/** Removes the rejected value, or the diff of the whole spec, that a validation error quotes. */
export function withoutValues(message: string): string {
  return (message.split('\n')[0] ?? '').replace(
    /((?:Invalid|Unsupported) value: )"(?:[^"\\]|\\.)*"/g,
    '$1(withheld)',
  );
}
