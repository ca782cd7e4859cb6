import type { Answers } from './schema/snapshot.ts';

export interface ObjectRef {
  type: string;
  namespace?: string;
  name: string;
}

/** One right, as an access review or a denial spells it. `resource` may hold a subresource. */
export interface Access {
  user: string;
  verb: string;
  group: string;
  resource: string;
  namespace?: string;
  name?: string;
}

/** What a rule may want to know beyond the census. Rules ask, and the collector answers. */
export type Question =
  | { ask: 'bodies'; type: string; namespace?: string; fieldSelector?: string }
  /** The labels, annotations and managedFields of live objects, without their bodies. So it may be asked of Secrets. */
  | { ask: 'details'; type: string; namespace?: string }
  /** The Events that the census left out. */
  | { ask: 'events'; namespace?: string; fieldSelector?: string }
  | ({ ask: 'object' } & ObjectRef)
  | ({ ask: 'access' } & Access)
  /** With `ended`, as with `previous`, the container has stopped, and its last lines tell why. */
  | { ask: 'logs'; namespace: string; pod: string; container: string; previous: boolean; ended?: boolean }
  /** Removes `finalizer` or the reference to `ownerUid`, or else deletes the object. */
  | ({ ask: 'dryRun'; finalizer?: string; ownerUid?: string; as?: string } & ObjectRef)
  | ({ ask: 'proof' } & ObjectRef)
  | { ask: 'ghosts'; type: string; namespace?: string }
  /** The counts of open watches on custom types, from every API server. */
  | { ask: 'watches' }
  /** Who last wrote to the live objects of a type, whose managedFields a snapshot leaves out. */
  | { ask: 'writes'; type: string }
  | ({ ask: 'secondLook' } & ObjectRef);

export type QuestionOf<K extends Question['ask']> = Extract<Question, { ask: K }>;
export type AnswerTo<K extends Question['ask']> = Answers[K][string];

/** Keys are stored in snapshots, so changing one changes the file format. */
export function keyOf(question: Question): string {
  return [question.ask, ...partsOf(question)].map((part) => part ?? '').join('|');
}

function partsOf(question: Question): (string | undefined)[] {
  switch (question.ask) {
    case 'bodies':
      return [question.type, question.namespace, question.fieldSelector];
    case 'events':
      return [question.namespace, question.fieldSelector];
    case 'watches':
      return [];
    case 'writes':
      return [question.type];
    case 'details':
    case 'ghosts':
      return [question.type, question.namespace];
    case 'access':
      return [
        question.user,
        question.verb,
        question.group,
        question.resource,
        question.namespace,
        question.name,
      ];
    case 'logs':
      return [question.namespace, question.pod, question.container, question.previous ? 'previous' : ''];
    case 'dryRun':
      // Without `as`, so that a better guess at the controller does not orphan a stored answer.
      return [question.type, question.namespace, question.name, question.finalizer, question.ownerUid];
    default:
      return [question.type, question.namespace, question.name];
  }
}

export function noAnswers(): Answers {
  return {
    bodies: {},
    object: {},
    access: {},
    logs: {},
    dryRun: {},
    proof: {},
    ghosts: {},
    secondLook: {},
    watches: {},
    writes: {},
    details: {},
    events: {},
  };
}
