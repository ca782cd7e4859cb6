import { UserError } from '../model/errors.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import { listOf } from '../text/phrases.ts';

/** A target as typed. Without a name it stands for every object of the type. */
export interface TargetWords {
  type: string;
  name?: string;
}

/** Parses kubectl's two forms: `TYPE/NAME ...`, or `TYPE[,TYPE] [NAME ...]`. */
export function parseTargets(words: string[]): TargetWords[] {
  const hint = 'Write targets as for kubectl: `pvc/data ns/shop`, or `namespace shop`.';
  const [first, ...names] = words;
  if (first === undefined) return [];
  const slashed = words.filter((word) => word.includes('/'));
  if (slashed.length > 0 && slashed.length < words.length)
    throw new UserError('the targets mix the forms TYPE/NAME and TYPE NAME', hint);
  const targets: TargetWords[] =
    slashed.length > 0
      ? words.map((word) => ({
          type: word.slice(0, word.indexOf('/')),
          name: word.slice(word.indexOf('/') + 1),
        }))
      : first
          .split(',')
          .flatMap((type) => (names.length > 0 ? names.map((name) => ({ type, name })) : { type }));
  const bad = targets.find(
    ({ type, name }) => /^(-|$)/.test(type) || (name !== undefined && /^\.{0,2}$|[/%]/.test(name)),
  );
  if (bad)
    throw new UserError(
      `"${bad.type}${bad.name === undefined ? '' : `/${bad.name}`}" is not a target`,
      `${hint} Give the namespace with -n.`,
    );
  return targets;
}

/** Takes a kind, singular, plural or short name, with or without `.group` or `.version.group`. */
export function resolveType<T extends ObjectType>(types: T[], word: string): T {
  const [name = '', ...rest] = word.toLowerCase().split('.');
  const group = rest.join('.');
  const unversioned = group.replace(/^v\d+((alpha|beta)\d+)?(\.|$)/, '');
  const inGroup = (type: T): boolean =>
    rest.length === 0 || type.group === group || type.group === unversioned;
  const byName = (type: T): boolean => [type.resource, type.singular, type.kind.toLowerCase()].includes(name);
  const named = types.filter(byName);
  const candidates = named.length > 0 ? named : types.filter((type) => type.shortNames.includes(name));
  const exact = candidates.filter(inGroup);
  const found = exact.length > 0 ? exact : candidates.filter((type) => type.group.startsWith(group));
  const [first] = found;
  // OpenShift also serves each Namespace as a Project, and a dump keeps only one of the two.
  if (
    first
      ? typeKey(first) === Types.project
      : /^projects?$/.test(name) && Types.project.startsWith(`projects.${group}`)
  )
    return resolveType(types, Types.namespace);
  if (!first) throw new UnknownType(word);
  // kubectl silently takes the first match. That is safe only for a built-in type, which always comes first.
  if (found.length > 1 && first.group.includes('.') && !first.group.endsWith('.k8s.io')) {
    throw new UserError(
      `"${word}" could be ${listOf(found.map(typeKey), 5).replace(' and ', ' or ')}`,
      `Name the group too, as in ${typeKey(first)}.`,
    );
  }
  return first;
}

export class UnknownType extends UserError {
  constructor(word: string) {
    super(
      `there is no resource type "${word}"`,
      '`kubectl api-resources` lists the types that the server has.',
    );
  }
}
