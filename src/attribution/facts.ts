import type { Evidence, Reasoning } from '../model/report.ts';
import { Types } from '../snapshot/types.ts';
import { count } from '../text/phrases.ts';
import { hintFor } from './candidate-search.ts';
import type { Candidate } from './candidates.ts';
import { isFieldManagerMismatch, TIE_CLASSES } from './identity.ts';
import { describeLease, isRenewing } from './leases.ts';
import type { Permissions } from './permissions.ts';
import type { TraceContext } from './timeline.ts';

export type Fact = Reasoning['candidates'][number]['evidence'][number];

type FactRule = [
  name: string,
  kind: Fact['class'],
  find: (candidate: Candidate, known: TraceContext) => Evidence | false | undefined,
];

const evidenceOf = (text: string, source: string): Evidence => ({ text, source });

const leaseFact =
  (renews: boolean): FactRule[2] =>
  ({ principal: { leases } }, { view }) =>
    leases[0] &&
    isRenewing(view, leases[0]) === renews &&
    evidenceOf(describeLease(view, leases[0]), view.label(leases[0]));

/** The facts about a candidate, other than its ties to the finalizer. */
const factRules: FactRule[] = [
  [
    'other-manager',
    'identity',
    (each, { inquiry }) =>
      isFieldManagerMismatch(inquiry, each) &&
      evidenceOf(
        `It writes as "${each.principal.managers[0]}", not as "${inquiry.manager}".`,
        'managedFields',
      ),
  ],
  [
    'rbac',
    'capability',
    ({ permissions }, { view }) =>
      evidenceOf(
        capabilityOf(permissions),
        permissions.through[0] ? view.label(permissions.through[0].binding) : 'RBAC',
      ),
  ],
  [
    'workload',
    'presence',
    (each) => each.health.state !== 'gone' && evidenceOf(`It ${presenceOf(each)}.`, 'pods'),
  ],
  [
    'no-pod',
    'departure',
    ({ health }) => health.state === 'gone' && evidenceOf('No pod uses this ServiceAccount.', 'pods'),
  ],
  ['lease-renews', 'presence', leaseFact(true)],
  ['lease-lapsed', 'departure', leaseFact(false)],
  [
    'shared-word',
    'hint',
    ({ principal }, { inquiry }) => {
      const word = hintFor(inquiry, principal);
      return (
        !!word && evidenceOf(`Its name shares "${word}" with the finalizer or the object's type.`, 'names')
      );
    },
  ],
];

/** Returns the facts that apply to a candidate, each with its name and class. */
export function factsOn(known: TraceContext, candidate: Candidate): Fact[] {
  return [
    ...[...candidate.ties].map(([fact, evidence]) => ({ class: TIE_CLASSES[fact], fact, ...evidence })),
    ...factRules.flatMap(([fact, kind, find]) => {
      const evidence = find(candidate, known);
      return evidence ? { class: kind, fact, ...evidence } : [];
    }),
  ];
}

function capabilityOf({ update, reconcile, namesResource, namesStatus, elsewhere }: Permissions): string {
  if (update === 'specific' && !namesResource && !namesStatus)
    return 'It has RBAC to update the object, through a wildcard for the API group.';
  if (update === 'specific')
    return `It has RBAC to update the object${reconcile ? ', and its status or finalizers' : ''}.`;
  if (update === 'wildcard')
    return 'It has RBAC to update the object, through a wildcard or a user-facing role.';
  return `It has no RBAC to update the object${elsewhere ? ', only objects in other namespaces' : ''}.`;
}

function presenceOf({ health, principal }: Candidate): string {
  if (health.state === 'down') return health.phrase;
  return principal.workload?.type === Types.cronJob
    ? 'runs on a schedule'
    : `has ${count(health.pods.length, 'ready pod')}`;
}
