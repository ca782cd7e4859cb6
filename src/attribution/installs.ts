import type { Evidence } from '../model/report.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import { crdOf, installerOf } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { areRelatedDomains } from './names.ts';

/** Returns the labels that identify a component of the project. Skips versions, which only reflect upgrades. */
function partLabelsOf({ type }: Inquiry, object: KubeObject | undefined): [string, string][] {
  return Object.entries(object?.labels ?? {}).filter(
    ([key, value]) => areRelatedDomains(key.split('/')[0] ?? '', type.group) && !/^v?\d/.test(value),
  );
}

/** Tells whether an object was installed with the type's CRD or with other CRDs, by installer or project labels. */
export function compareInstalls(
  view: View,
  inquiry: Inquiry,
  object: KubeObject | undefined,
  byInstaller = true,
): 'together' | 'apart' | undefined {
  const crd = crdOf(view, inquiry);
  const marks = [
    ...(byInstaller ? [installerOf] : []),
    ...partLabelsOf(inquiry, crd).map(
      ([key]) =>
        (each: KubeObject | undefined) =>
          each?.labels?.[key],
    ),
  ].filter((markOf) => markOf(crd) && markOf(object));
  const differing = marks.filter((markOf) => markOf(crd) !== markOf(object));
  // CRDs often have their own Helm release, so a different value counts only if other CRDs have that value.
  if (
    differing.some((markOf) =>
      view.objects.select(Types.crd).some((other) => markOf(other) === markOf(object)),
    )
  )
    return 'apart';
  return marks.length > differing.length ? 'together' : undefined;
}

/** Finds a webhook for only this API group whose Service is missing, which suggests an uninstalled operator. */
export function orphanedWebhookOf(
  view: View,
  inquiry: Inquiry,
): { service: Named; evidence: Evidence } | undefined {
  const { native, foreign, type, typeKey } = inquiry;
  if (!native || foreign) return undefined;
  return view.memoFor(orphanedWebhookOf, typeKey, () => {
    const own = allWebhooks(view).filter(
      ({ webhook: { match } }) =>
        match.rules.every(({ groups }) => groups.every((group) => group === type.group)) &&
        match.rules.some(({ resources }) => resources.includes(type.resource) || resources.includes('*')),
    );
    const services = [
      ...own.map(({ webhook }) => webhook.service),
      ...[crdOf(view, inquiry)?.body?.crd?.conversion?.service].filter((each) => !!each),
    ];
    const [service] = services;
    if (!service || !services.every((each) => each && view.isAbsent({ type: Types.service, ...each })))
      return undefined;
    const text = `The webhook for ${type.kind} objects remains, but its Service ${qualifiedName(service)} does not exist.`;
    return { service, evidence: { text, source: own[0] ? view.label(own[0].configuration) : 'the CRD' } };
  });
}
