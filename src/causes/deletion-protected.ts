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
      find: (hold) => intentFindings(hold, 'deletion-protected'),
    },
  },
  article: {
    title: 'Someone protected it from deletion',
    meaning:
      'An annotation or field forbids deleting what the object manages, and the controller honours it. The delete itself may be the mistake, but it cannot be called off.',
    confirm: [
      {
        text: 'Look for the protection in the annotations and spec, and for the refusal in the events.',
        commands: [showObject, showEvents],
      },
    ],
    fixes: [
      {
        risk: 'skip-cleanup',
        text: "To keep the resource, save the manifest and use the project's own retain or orphan setting, if it has one.",
        commands: ['stuckctl explain FINALIZER'],
      },
      {
        risk: 'data-loss',
        text: 'Switch the protection off, with the consent of its owner. The controller then destroys the resource.',
        commands: ['kubectl edit TYPE NAME -n NAMESPACE'],
      },
    ],
  },
});
