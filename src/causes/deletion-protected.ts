import { showEvents, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { intentFindings } from './intent.ts';

export const deletionProtected = defineCause({
  code: 'deletion-protected',
  title: 'Protected from deletion',
  traits: { deliberate: true },
  rules: {
    setting: {
      examines: 'operator',
      role: 'beside',
      find: (pending) => intentFindings(pending, 'deletion-protected'),
    },
  },
  article: {
    title: 'Deletion protection is enabled',
    meaning:
      'An annotation or field forbids the controller to delete the resource that the object manages. The delete may be a mistake, but it cannot be canceled.',
    confirm: [
      {
        text: "Look for the protection in the object's annotations and spec, and for the refusal in its events.",
        commands: [showObject, showEvents],
      },
    ],
    fixes: [
      {
        risk: 'skip-cleanup',
        text: "To keep the resource, save the manifest and use the operator's retain or orphan setting, if any.",
        commands: ['stuckctl explain FINALIZER'],
      },
      {
        risk: 'data-loss',
        text: "Turn the protection off, with the owner's consent. The controller then destroys the resource.",
        commands: ['kubectl edit TYPE NAME -n NAMESPACE'],
      },
    ],
  },
});
