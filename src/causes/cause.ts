import type { Wait } from '../graph/wait.ts';
import type { CauseCode } from '../model/report.ts';
import type { CauseArticle } from './article.ts';
import type { Draft, Finding } from './finding.ts';
import type { Subjects } from './subjects.ts';

export interface Traits {
  /** While it stands, the API server refuses writes to the object: everyone's, or perhaps only its controller's. */
  refusesWrites?: 'all' | 'some';
  /** At `likely` or better, it permits the removal of the finalizer. */
  permitsRemoval?: boolean;
  /** It is also how a controller looks while it starts, so it is worth waiting out after a repair. */
  mayPass?: boolean;
  /** Once `confirmed`, nothing else that was read can be trusted. */
  taintsReads?: boolean;
  /** It names no culprit, so it ranks last among equals, and yields to any cause that does. */
  unexplained?: boolean;
  /** Operators often wait for the other finalizers to go first, so beside a known cause it is no second one. */
  yieldsToOtherFinalizers?: boolean;
  /** It counts only once the object waits on nothing else, since until then its controller has nothing to do. */
  onlyWhenDue?: boolean;
  /** It is what a controller reports when the API server refuses all writes, and then no cause of its own. */
  symptom?: boolean;
  /** It keeps a controller from its work, so a repair sets that to work on every deletion that it answers for. */
  stopsController?: boolean;
  /** It may hold a live object only, and let go once that is being deleted. */
  mayLiftOnDeletion?: boolean;
  /** Someone asked for it, so on a live object it is no fault. */
  deliberate?: boolean;
}

/**
 * `decides`: if it finds something, no later rule is asked. `beside`: later rules are asked all the same.
 * `otherwise`: decides, but is asked only if nothing was found. `guess`: the same, and it also yields to any
 * terminating object that the subject seems to wait for.
 */
export type Role = 'decides' | 'beside' | 'otherwise' | 'guess';

type Some<T> = T | undefined | false | (T | undefined | false)[];

/** `earlier` is what higher-ranked rules have found. A wait sends the diagnosis on to another object. */
export type Rule = {
  [K in keyof Subjects]: {
    examines: K;
    role: Role;
    find: (subject: Subjects[K], earlier: Finding[]) => Some<Draft | Wait>;
  };
}[keyof Subjects];

/** A rule as the registry ranks it: its findings bear the code of its cause. */
export interface RankedRule<S> {
  role: Role;
  find: (subject: S, earlier: Finding[]) => Some<(Draft & Finding) | Wait>;
}

export interface CauseRecord<Rules = Record<string, RankedRule<never>>> {
  /** Scripts depend on it: never rename one. */
  code: CauseCode;
  /** The heading in a report. */
  title: string;
  traits?: Traits;
  article: CauseArticle;
  rules: Rules;
}

type RankedRules<R extends Record<string, Rule>> = {
  [Name in keyof R]: RankedRule<Subjects[R[Name]['examines']]>;
};

export function listed<T>(some: Some<T>): T[] {
  if (!some) return [];
  return Array.isArray(some) ? some.filter((each): each is T => !!each) : [some];
}

export function defineCause<R extends Record<string, Rule>>(
  cause: CauseRecord<R>,
): CauseRecord<RankedRules<R>> {
  const rules = Object.entries(cause.rules).map(([name, { role, find }]): [string, RankedRule<never>] => [
    name,
    {
      role,
      find: (subject, earlier) =>
        listed(find(subject, earlier)).map((found) =>
          'on' in found ? found : Object.assign(found, { code: cause.code }),
        ),
    },
  ]);
  return { ...cause, rules: Object.fromEntries(rules) as RankedRules<R> };
}
