import type { Report } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { Types } from '../snapshot/types.ts';
import { count, listOf } from './phrases.ts';
import { block, type Style } from './style.ts';

/** The types that causes are read from, as opposed to merely being scanned for stuck objects. */
const TELLING: string[] = [
  Types.deployment,
  Types.pod,
  Types.clusterRoleBinding,
  Types.clusterRole,
  Types.roleBinding,
  Types.role,
  Types.lease,
  Types.event,
  Types.validatingWebhooks,
  Types.mutatingWebhooks,
];
const MOST_GAPS = 6;

/** What could not be read, in a few lines however many denials there were. */
export function coverageLines({ coverage: { gaps }, causes }: Report, style: Style): string[] {
  if (gaps.length === 0) return [];
  const forbidden = gaps.filter(({ reason }) => reason === 'forbidden');
  const unlisted = [
    ...new Set(forbidden.filter(({ needs }) => needs?.startsWith('list ')).map(({ resource }) => resource)),
  ];
  const others = [
    ...groupBy(
      gaps.filter(({ reason }) => reason !== 'forbidden'),
      ({ reason, message }) => `${reason}|${message}`,
    ).values(),
  ];
  const short = (resource: string): string => resource.split('.')[0] ?? '';
  const telling = TELLING.filter((type) => unlisted.includes(type)).map(short);
  const rights = [
    ...(telling.length > 0 ? [`list ${telling.join(', ')}`] : []),
    ...new Set(forbidden.flatMap(({ needs }) => (needs && !needs.startsWith('list ') ? needs : []))),
  ];
  return [
    style.chalk.bold.yellow('Not everything could be read'),
    ...block(style, 'Forbidden', [
      unlisted.length > 0
        ? `${count(unlisted.length, 'type')} may not be listed across the cluster: ${listOf(unlisted.map(short), 4)}.`
        : undefined,
    ]),
    ...block(style, 'Not read', [
      ...others
        .slice(0, MOST_GAPS)
        .map(
          (alike) => `${listOf(alike.map(({ resource }) => resource))}: ${alike[0]?.message.slice(0, 200)}`,
        ),
      others.length > MOST_GAPS ? `And ${others.length - MOST_GAPS} more, which -o json lists.` : undefined,
    ]),
    ...block(style, 'Would help', [
      causes.length > 0 && rights.length > 0 ? `The rights to ${rights.slice(0, 6).join('; ')}.` : undefined,
    ]),
  ];
}
