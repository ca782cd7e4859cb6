import { backendOf } from '../admission/backend.ts';
import type { Cascade } from '../safety/cascade.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import { instancesOf } from '../snapshot/content.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { ObjectHazard } from './hazard.ts';
import { describeDeletion } from './lineage.ts';

/** Returns the Services that a webhook configuration or an APIService sends requests to. */
export function servicesOf(view: View, frontend: KubeObject): KubeObject[] {
  const named = [
    ...allWebhooks(view).map(({ configuration, webhook }) => configuration === frontend && webhook.service),
    view.fetch(frontend)?.body?.apiService?.service,
  ];
  return named.flatMap((service) => (service && view.objects.get({ type: Types.service, ...service })) || []);
}

/** Finds the webhooks, conversion webhooks and APIServices that would lose their backend. */
export function backendHazards(view: View, cascade: Cascade): ObjectHazard[] {
  const { deletions } = cascade;
  const backends: string[] = [Types.service, Types.deployment, Types.statefulSet, Types.daemonSet];
  const touched = new Set(
    [...deletions.keys()].flatMap(({ type, namespace }) => (backends.includes(type) ? [namespace] : [])),
  );
  if (touched.size === 0) return [];

  const hazardFor = (
    frontend: KubeObject,
    service: Named | undefined,
    what: string,
    harm: string,
  ): ObjectHazard[] => {
    const object =
      service && touched.has(service.namespace)
        ? view.objects.get({ type: Types.service, ...service })
        : undefined;
    if (!object) return [];
    const { workloads } = backendOf(view, service);
    const needs = deletions.has(object)
      ? [object]
      : workloads.every((workload) => deletions.has(workload))
        ? workloads
        : [];
    if (needs.length === 0) return [];
    return [
      {
        code: 'outlives-backend',
        key: frontend.uid,
        confidence: 'confirmed',
        summary: `${what} would outlive its backend, and ${harm}.`,
        subject: view.nameOf(frontend),
        evidence: [
          { text: `The backend is ${view.label(object)}.`, source: view.label(frontend) },
          ...needs.map((each) => ({ text: describeDeletion(view, cascade, each), source: 'the delete' })),
        ],
        fixes: [],
        advice:
          frontend.type === Types.crd && !deletions.has(frontend)
            ? 'Keep the backend if you still need the CRD. If not, delete the CRD first.'
            : `Delete the ${view.nameOf(frontend).kind} first.`,
        object: frontend,
        first: frontend,
        needs,
      },
    ];
  };

  return [
    ...allWebhooks(view)
      .filter(
        ({ configuration, webhook }) =>
          webhook.failsClosed && webhook.match.rules.length > 0 && !deletions.has(configuration),
      )
      .flatMap(({ configuration, webhook }) =>
        hazardFor(
          configuration,
          webhook.service,
          view.label(configuration),
          'then reject every matching request',
        ),
      ),
    ...view
      .bodies(Types.apiService)
      .items.filter((apiService) => !deletions.has(apiService))
      .flatMap((apiService) =>
        hazardFor(
          apiService,
          apiService.body?.apiService?.service,
          view.label(apiService),
          'then no namespace could finish deleting',
        ),
      ),
    ...view.bodies(Types.crd).items.flatMap((crd) => {
      const facts = crd.body?.crd;
      // A CRD that is also being deleted still needs conversion for as long as it has instances.
      const converts =
        facts &&
        new Set([...facts.served, ...facts.stored]).size > 1 &&
        (!deletions.has(crd) || instancesOf(view, crd).length > 0);
      return converts
        ? hazardFor(
            crd,
            facts.conversion?.service,
            `The conversion webhook of ${crd.name}`,
            "the CRD's objects could then not be read or deleted",
          )
        : [];
    }),
  ];
}
