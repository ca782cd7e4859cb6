import { CORE_SCHEMA, type Schema, Type, type YAMLException } from 'js-yaml';

/** The core schema plus merge keys. The default schema has merge keys too, but turns timestamps into dates. */
export const SCHEMA: Schema = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' })],
});

/** Returns the parser's reason in brackets, or '' if it has the punctuation of a quote, which could be a secret. */
export function safeReason({ reason }: YAMLException): string {
  return /^[a-z ,;-]+$/.test(reason) ? ` (${reason})` : '';
}

/** Accepts any YAML tag, as kubectl and Helm do. */
export const MANIFEST_SCHEMA: Schema = SCHEMA.extend(
  (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
);
