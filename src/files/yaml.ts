import { CORE_SCHEMA, type Schema, Type, type YAMLException } from 'js-yaml';

/** With merge keys. The default schema has those too, but would turn timestamps into dates. */
export const SCHEMA: Schema = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' })],
});

/** The parser's reason in brackets, unless it may quote a secret: it sets off a quote with punctuation. */
export function safeReason({ reason }: YAMLException): string {
  return /^[a-z ,;-]+$/.test(reason) ? ` (${reason})` : '';
}

/** As lenient as kubectl and Helm, which take any tag. */
export const MANIFEST_SCHEMA: Schema = SCHEMA.extend(
  (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
);
