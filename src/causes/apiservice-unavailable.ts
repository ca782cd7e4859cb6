import { targetOf } from '../actions/action.ts';
import type { Fix } from '../actions/fix.ts';
import { manualDelete } from '../actions/fix.ts';
import { revertWarning, wakeNamespace } from '../actions/workload.ts';
import { failedApiIn } from '../messages/kubernetes.ts';
import type { Evidence } from '../model/report.ts';
import { conditionOf } from '../snapshot/facts.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { showBackend } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { outageOf } from './outage.ts';

export const apiserviceUnavailable = defineCause({
  code: 'apiservice-unavailable',
  title: 'Aggregated API is unavailable',
  rules: {
    discovery: {
      examines: 'builtIn',
      role: 'beside',
      find: ({ view, object, finalizer }) =>
        finalizer === Finalizers.namespace &&
        (object.deletionTimestamp ? failedDiscovery : unavailableApiServices)(view, object),
    },
  },
  article: {
    title: 'An aggregated API is down',
    meaning:
      'While an aggregated API such as metrics.k8s.io is down, no namespace can finish deleting, even one that never used that API. Other objects in the namespace are still deleted.',
    confirm: [
      {
        text: 'The namespace has the condition NamespaceDeletionDiscoveryFailure, which names the API.',
        commands: ["kubectl get namespace NAMESPACE -o jsonpath='{.status.conditions}'"],
      },
      {
        text: 'The APIService is not Available. Check its Service.',
        commands: ['kubectl get apiservices', ...showBackend],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Restore the backend. The namespace controller retries within about a minute.',
      },
      {
        risk: 'skip-cleanup',
        text: "If the backend no longer exists, delete the APIService. The backend's objects are orphaned.",
        commands: ['kubectl delete apiservice VERSION.GROUP'],
      },
    ],
  },
});

/** The namespace controller cannot verify that a namespace is empty while any API is down, even an unused one. */
function failedDiscovery(view: View, namespace: KubeObject): Draft[] {
  const failure = conditionOf(namespace, 'NamespaceDeletionDiscoveryFailure');
  if (failure?.status !== 'True') return [];
  const conditionEvidence: Evidence = { text: `"${failure.message}"`, source: `condition ${failure.type}` };
  const { items, coverage } = view.bodies(Types.apiService);
  if (coverage !== 'whole' && items.length === 0) {
    const name = failedApiIn(failure.message ?? '');
    const fixes: Fix[] = [
      {
        summary: 'Restore the backend of the APIService, or ask an admin to delete the APIService.',
        risk: 'repair',
      },
    ];
    return name
      ? [
          {
            key: name,
            confidence: 'likely',
            summary: `APIService ${name} is down, so no namespace can finish deleting.`,
            subject: { kind: 'APIService', name },
            evidence: [conditionEvidence],
            fixes,
          },
        ]
      : [];
  }
  return unavailableApiServices(view, namespace).map((finding) => ({
    ...finding,
    evidence: [...finding.evidence, conditionEvidence],
  }));
}

function unavailableApiServices(view: View, namespace: KubeObject): Draft[] {
  return view.bodies(Types.apiService).items.flatMap((apiService): Draft[] => {
    const available = conditionOf(apiService, 'Available');
    const service = apiService.body?.apiService?.service;
    if (!service || !available || available.status === 'True') return [];
    const outage = outageOf(view, service, 'the API');
    const remove: Fix = {
      summary: 'Delete the APIService.',
      risk: outage.gone ? 'skip-cleanup' : 'data-loss',
      loses: 'Removes the API from the whole cluster. Objects that its backend stored are orphaned.',
      actions: [
        { do: 'delete', target: targetOf(view, apiService), force: false },
        ...wakeNamespace(view, namespace),
      ],
      warning: revertWarning(view, apiService),
    };
    return [
      {
        key: outage.key ?? apiService.name,
        partOf: outage.partOf,
        part: view.label(apiService),
        confidence: 'confirmed',
        summary: `${view.label(apiService)} is down, so no namespace can finish deleting${outage.because}.`,
        subject: view.nameOf(apiService),
        evidence: [
          {
            text: `Available is ${available.status}: ${available.message ?? available.reason}`,
            source: view.label(apiService),
          },
          ...outage.evidence,
        ],
        // Never delete an APIService automatically while its backend still exists.
        fixes: [
          outage.restore,
          outage.gone ? remove : { ...remove, actions: undefined, ...manualDelete([apiService]) },
        ],
      },
    ];
  });
}
