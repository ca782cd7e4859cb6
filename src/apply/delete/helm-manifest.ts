import { loadAll, YAMLException } from 'js-yaml';
import { itemsIn } from '../../dumps/items.ts';
import { MANIFEST_SCHEMA, safeReason } from '../../files/yaml.ts';
import { UserError } from '../../model/errors.ts';
import { at } from '../../model/json.ts';
import { KEEP } from '../../preflight/kept.ts';
import type { Manifest } from '../../preflight/target.ts';

function documentsIn(text: string): unknown[] {
  try {
    return loadAll(text, undefined, { schema: MANIFEST_SCHEMA, json: true });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new UserError(
      `cannot parse line ${error.mark.line + 1} of the release's manifest${safeReason(error)}`,
      'Run `stuckctl preflight --release`, which does not read the manifest, and follow the order that it prints.',
    );
  }
}

/** Parses the output of `helm get manifest`. Helm reads the resource policy from a List, not from its items. */
export function releaseManifests(text: string): Manifest[] {
  return documentsIn(text).flatMap((document) => {
    const policy = at(document, 'metadata', 'annotations', KEEP);
    const resourcePolicy = policy === undefined ? undefined : String(policy);
    return [...itemsIn(document)].flatMap((item) =>
      'problem' in item
        ? []
        : {
            apiVersion: item.apiVersion,
            kind: item.kind,
            namespace: item.namespace || undefined,
            name: item.name,
            resourcePolicy,
          },
    );
  });
}
