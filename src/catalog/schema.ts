import { z } from 'zod';
import { risks } from '../model/risk.ts';
import { type CatalogEntry, losses, placements, type Setting } from './entry.ts';

const text = z.string().trim().min(1);
const word = text.regex(/^\S*$/, 'must not contain spaces');

/** YAML reads an unquoted `true` as a boolean, but label and annotation values are always strings. */
const metadataValue = z.union([z.string(), z.boolean().transform(String)], 'must be text; put it in quotes');

const SELECTORS = ['annotation', 'annotationPrefix', 'label', 'field'] as const;

// Use one object instead of a union, so that a mistake gives one error and not one per alternative.
const setting = z
  .strictObject({
    annotation: word.optional(),
    annotationPrefix: word.optional(),
    label: word.optional(),
    field: text.regex(/^[\w-]+(\.[\w-]+)*$/, 'must be a dotted path, such as spec.paused').optional(),
    value: z
      .union([z.string(), z.boolean()], 'must be true, false or text; put a number in quotes')
      .optional(),
  })
  .transform((input, context): Setting => {
    const { annotation, annotationPrefix, label, field, value } = input;
    const reject = (message: string): never => {
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    };
    if (SELECTORS.filter((key) => input[key] !== undefined).length <= 1) {
      const optional = value === undefined ? {} : { value: String(value) };
      if (annotation) return { annotation, ...optional };
      if (label) return { label, ...optional };
      if (field) return value === undefined ? reject('needs a value for its field') : { field, value };
      if (annotationPrefix) {
        return value === undefined ? { annotationPrefix } : reject('takes no value with annotationPrefix');
      }
    }
    return reject(`needs exactly one of ${SELECTORS.join(', ')}`);
  });

const blocker = z
  .strictObject({
    code: z.enum(['paused', 'deletion-protected']),
    setting,
    contains: text.optional(),
    except: z.array(word).optional(),
    note: text,
  })
  .refine((input) => input.contains === undefined || 'annotation' in input.setting, {
    path: ['contains'],
    message: 'only works with an annotation setting',
  })
  .refine((input) => input.except === undefined || 'annotationPrefix' in input.setting, {
    path: ['except'],
    message: 'only works with an annotationPrefix setting',
  });

const conditional = z.strictObject({
  setting,
  onlyIf: setting.optional(),
  unless: z.array(setting).optional(),
});

const release = conditional.extend({ effect: text, destroys: z.boolean().optional() });

const cleanup = z.strictObject({
  does: z.enum(['destroys', 'prunes']),
  what: text.regex(/(?<!\.)$/, 'must be a phrase with no full stop, such as "the database and its backups"'),
  keptBy: z.array(conditional).optional(),
});

export const entrySchema: z.ZodType<CatalogEntry> = z.strictObject({
  // A bare `*` would outrank the entries of Kubernetes' own finalizers.
  finalizer: word.regex(/^[^*]+\*?$|^$/, 'must be a name, or the start of one followed by *'),
  project: text,
  kinds: z
    .array(text.regex(/^[A-Z][A-Za-z0-9-]*$/, 'must be spelled as in a manifest, such as Widget'))
    .min(1)
    .optional(),
  controller: z.strictObject({
    description: text,
    runs: z.enum(placements),
    workloads: z.array(word).optional(),
    labels: z
      .record(z.string(), metadataValue)
      .refine((labels) => Object.keys(labels).length > 0, 'must not be empty, which would match every pod')
      .optional(),
    containers: z.array(word).optional(),
    addedByAnother: z.boolean().optional(),
    perCsiDriver: z.boolean().optional(),
    sweepSeconds: z.number().positive().optional(),
    namespaces: z.array(word).optional(),
    trigger: text.regex(/^\w[\w./-]*$/, 'must be the key of an annotation').optional(),
    skipsTerminatingCrd: z.boolean().optional(),
  }),
  cleansUp: text.optional(),
  cleanup: cleanup.optional(),
  loss: z.enum(losses),
  loses: text.optional(),
  blockers: z.array(blocker).optional(),
  harmless: z.array(setting).optional(),
  releases: z.array(release).optional(),
  advice: text.optional(),
  drain: z.strictObject({ heldBy: word, patienceSeconds: z.number() }).optional(),
  adviceRisk: z.enum(risks).optional(),
  sources: z.array(z.strictObject({ repository: word, path: word })).optional(),
});
