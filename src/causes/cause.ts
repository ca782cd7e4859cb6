import type { Wait } from '../graph/wait.ts';
import type { CauseCode } from '../model/report.ts';
import type { CauseArticle } from './article.ts';
import type { Draft, Finding } from './finding.ts';
import type { Subjects } from './subjects.ts';

export interface Traits {
  /** The API server rejects writes to the object: from everyone, or possibly only from its controller. */
  refusesWrites?: 'all' | 'some';
  /** At `likely` or higher, the cause justifies removing the finalizer. */
  permitsRemoval?: boolean;
  /** A controller that is starting looks the same, so wait for the cause to clear after a repair. */
  mayPass?: boolean;
  /** Once the cause is `confirmed`, nothing else in the scan can be trusted. */
  taintsReads?: boolean;
  /** The cause names no culprit, so it ranks last among equals and yields to any cause that names one. */
  unexplained?: boolean;
  /** Operators often wait for other finalizers first, so do not report this cause next to a known one. */
  yieldsToOtherFinalizers?: boolean;
  /** The cause applies only once the object waits for nothing else. Until then its controller has no work. */
  onlyWhenDue?: boolean;
  /** Controllers report this when the API server rejects all writes. It is then not a separate cause. */
  symptom?: boolean;
  /** The cause stops a controller, so a repair resumes every deletion that the controller handles. */
  stopsController?: boolean;
  /** The cause may apply only to a live object, and clear once the object is terminating. */
  mayLiftOnDeletion?: boolean;
  /** The cause is intentional, so it is not a fault on a live object. */
  deliberate?: boolean;
}

/**
 * - `decides`: a finding skips all later rules.
 * - `beside`: later rules still run.
 * - `otherwise`: like `decides`, but runs only if nothing was found yet.
 * - `guess`: like `otherwise`, but yields to any terminating object that the subject seems to wait for.
 */
export type Role = 'decides' | 'beside' | 'otherwise' | 'guess';

type OneOrMany<T> = T | undefined | false | (T | undefined | false)[];

/** `earlier` has the findings of higher-ranked rules. Returning a Wait moves the diagnosis to another object. */
export type Rule = {
  [K in keyof Subjects]: {
    examines: K;
    role: Role;
    find: (subject: Subjects[K], earlier: Finding[]) => OneOrMany<Draft | Wait>;
  };
}[keyof Subjects];

/** A rule in the registry. Its findings have the code of its cause. */
export interface RankedRule<S> {
  role: Role;
  find: (subject: S, earlier: Finding[]) => OneOrMany<(Draft & Finding) | Wait>;
}

export interface CauseRecord<Rules = Record<string, RankedRule<never>>> {
  /** Scripts depend on cause codes. Never rename one. */
  code: CauseCode;
  /** The heading in a report. */
  title: string;
  /** The heading at confidence `possible`, if `title` would claim too much. */
  possibleTitle?: string;
  traits?: Traits;
  article: CauseArticle;
  rules: Rules;
}

type RankedRules<R extends Record<string, Rule>> = {
  [Name in keyof R]: RankedRule<Subjects[R[Name]['examines']]>;
};

export function toList<T>(value: OneOrMany<T>): T[] {
  if (!value) return [];
  return Array.isArray(value) ? value.filter((each): each is T => !!each) : [value];
}

export function defineCause<R extends Record<string, Rule>>(
  cause: CauseRecord<R>,
): CauseRecord<RankedRules<R>> {
  const rules = Object.entries(cause.rules).map(([name, { role, find }]): [string, RankedRule<never>] => [
    name,
    {
      role,
      find: (subject, earlier) =>
        toList(find(subject, earlier)).map((found) =>
          'on' in found ? found : Object.assign(found, { code: cause.code }),
        ),
    },
  ]);
  return { ...cause, rules: Object.fromEntries(rules) as RankedRules<R> };
}
