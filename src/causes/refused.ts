import { quotedRefusalsOf, type Refusal, refusalsOf, reportedRefusalsOf } from '../admission/refusals.ts';
import type { View } from '../snapshot/view.ts';
import type { Rule } from './cause.ts';
import type { Draft } from './finding.ts';

/** Returns the rules of an admission cause: refusals by the API server, and those quoted in a status or log. */
export function refusalRules(draft: (view: View, refusal: Refusal) => Draft | undefined): {
  refused: Rule & { examines: 'object' };
  reported: Rule & { examines: 'builtIn' };
  quoted: Rule & { examines: 'operator' };
} {
  return {
    refused: {
      examines: 'object',
      role: 'beside',
      find: ({ view, attempt }) => refusalsOf(view, attempt).map((refusal) => draft(view, refusal)),
    },
    reported: {
      examines: 'builtIn',
      role: 'otherwise',
      find: ({ view, object }) => reportedRefusalsOf(view, object).map((refusal) => draft(view, refusal)),
    },
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: ({ view, attempt, error }) =>
        quotedRefusalsOf(view, attempt, error).map((refusal) => {
          const found = draft(view, refusal);
          const messageOnly =
            refusal.by === 'conversion'
              ? refusal.type !== attempt.object.type
              : refusal.by === 'unreachable' && refusal.elsewhere;
          return found && { ...found, messageOnly };
        }),
    },
  };
}
