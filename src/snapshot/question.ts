import type { Answers } from './schema/snapshot.ts';

export interface ObjectRef {
  type: string;
  namespace?: string;
  name: string;
}

/** One permission, as written in an access review or a denial. `resource` may include a subresource. */
export interface Access {
  user: string;
  verb: string;
  group: string;
  resource: string;
  namespace?: string;
  name?: string;
}

/** Data that a rule needs in addition to the metadata scan. Rules ask, and src/collect fetches the answers. */
export type Question =
  | { ask: 'bodies'; type: string; namespace?: string; fieldSelector?: string }
  /** The labels, annotations and managedFields of live objects. No bodies are read, so this is safe for Secrets. */
  | { ask: 'details'; type: string; namespace?: string }
  /** The Events that the metadata scan skipped. */
  | { ask: 'events'; namespace?: string; fieldSelector?: string }
  | ({ ask: 'object' } & ObjectRef)
  | ({ ask: 'access' } & Access)
  /** `ended` or `previous` means that the container has stopped, so its last lines show why. */
  | { ask: 'logs'; namespace: string; pod: string; container: string; previous: boolean; ended?: boolean }
  /** Removes `finalizer` or the reference to `ownerUid`, or else deletes the object. */
  | ({ ask: 'dryRun'; finalizer?: string; ownerUid?: string; as?: string } & ObjectRef)
  | ({ ask: 'proof' } & ObjectRef)
  | { ask: 'ghosts'; type: string; namespace?: string }
  /** The counts of open watches on custom types, from every API server. */
  | { ask: 'watches' }
  /** The latest writes to a type's live objects, whose managedFields are not stored in a snapshot. */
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
      // Leave out `as`, so that a stored answer still matches after a better guess at the controller.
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
