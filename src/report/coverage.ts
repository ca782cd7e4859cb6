import { groupBy } from '../model/group-by.ts';
import type { Gap, Report } from '../model/report.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { count, listOf } from '../text/phrases.ts';
import { firstOf, section, sectionLines } from './section.ts';
import type { Style } from './style.ts';

const MAX_GAPS = 6;
const MAX_PERMISSIONS = 6;
/** The types whose stuck objects are most often overlooked, which are named first as examples. */
const OFTEN_STUCK: string[] = ['secrets', Types.namespace, Types.volume, Types.crd];
const CONTROLLER_TYPES = [
  Types.deployment,
  Types.pod,
  Types.lease,
  Types.role,
  Types.roleBinding,
  Types.clusterRole,
  Types.clusterRoleBinding,
];

/** Prints the gaps of a scan, in a few lines however many denials there were. */
export function coverageLines(report: Report, style: Style): string[] {
  const { gaps } = report.coverage;
  if (gaps.length === 0) return [];
  const isDenial = ({ reason, needs }: Gap): boolean => reason === 'forbidden' && needs !== undefined;
  const needs = new Set(gaps.filter(isDenial).flatMap((gap) => gap.needs ?? []));
  const others = [
    ...groupBy(
      gaps.filter((gap) => !isDenial(gap)),
      ({ reason, message }) => `${reason}|${message}`,
    ).values(),
  ];
  const failures = others.map(
    (alike) => `${listOf(alike.map(({ resource }) => resource))}: ${alike[0]?.message.slice(0, 200)}`,
  );
  const sections = [
    section('Forbidden', [unlistedText(report, typesNeeding('list', needs))]),
    section('Not read', firstOf(failures, MAX_GAPS)),
    section('Ask for', helpfulPermissions(report, needs)),
  ];
  return [style.chalk.bold.yellow('Not everything could be read'), ...sectionLines(sections, style)];
}

function typesNeeding(verb: string, needs: Set<string>): string[] {
  return [...needs].flatMap((need) => (need.startsWith(`${verb} `) ? need.slice(verb.length + 1) : []));
}

function short(type: string): string {
  return splitTypeKey(type).resource;
}

function unlistedText({ coverage, scope, source }: Report, unlisted: string[]): string | undefined {
  if (unlisted.length === 0) return undefined;
  const flag = scope.arguments.indexOf('-n');
  const namespace = flag < 0 ? "the context's namespace" : `namespace ${scope.arguments[flag + 1]}`;
  const types = count(unlisted.length, 'type');
  if (source.type === 'cluster') {
    if (coverage.typesRead === 0)
      return `You cannot list anything, cluster-wide or in ${namespace}. Name one of your namespaces with -n.`;
    // A type that counts as both read and forbidden was read in one namespace only.
    if (coverage.typesRead + unlisted.length > coverage.typesTotal)
      return `You cannot list ${types} cluster-wide. They were read only in ${namespace}, where allowed.`;
  }
  const examples = new Set([...OFTEN_STUCK.filter((type) => unlisted.includes(type)), ...unlisted]);
  return `You cannot list ${types}, so their stuck objects are not shown: ${listOf([...examples].map(short))}.`;
}

/** Lists the missing permissions that would improve this report, each with its purpose. */
function helpfulPermissions({ causes, objects }: Report, needs: Set<string>): (string | undefined)[] {
  const unsure = causes.some(({ confidence }) => confidence !== 'confirmed');
  const isAnyStuck = (...kinds: string[]): boolean =>
    objects.some(({ kind, state }) => state === 'stuck' && kinds.includes(kind));
  const list = (types: string[]): string[] => {
    const missing = types.filter((type) => needs.has(`list ${type}`)).map(short);
    return missing.length > 0 ? [`list ${missing.join(', ')}`] : [];
  };
  const among = (...permissions: string[]): string[] => permissions.filter((each) => needs.has(each));
  const on = (verb: string, types = typesNeeding(verb, needs)): string[] =>
    types.length > 0 ? [`${verb} ${listOf(types.map(short), MAX_PERMISSIONS)}`] : [];
  const unread = typesNeeding('get', needs).filter(
    (type) => type !== 'pods/log' && !needs.has(`list ${type}`),
  );

  const purposes: [relevant: boolean, purpose: string, permissions: string[]][] = [
    [unsure, 'find the controller', list(CONTROLLER_TYPES)],
    [unsure, "see the controller's errors", [...among('get pods/log'), ...list([Types.event])]],
    [unsure, "check the controller's RBAC", among('create subjectaccessreviews')],
    [unsure, 'see webhooks', list([Types.validatingWebhooks, Types.mutatingWebhooks])],
    [unsure, 'test admission with a dry run', [...on('patch'), ...on('delete')]],
    [isAnyStuck('PersistentVolumeClaim'), 'see whether a disk is at risk', list([Types.volume])],
    [isAnyStuck('Pod'), 'see whether a node is down', list([Types.node])],
    [true, 'read the objects', on('get', unread)],
  ];
  return purposes.map(([relevant, purpose, permissions]) =>
    relevant && permissions.length > 0 ? `${permissions.join('; ')} (to ${purpose})` : undefined,
  );
}
