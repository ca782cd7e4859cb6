import { sampleProject } from '../cluster/operator/sample.ts';

/** The CRDs of every test. They are created before kube-controller-manager starts. */
export const crds = [];

export function project(name, options = {}) {
  const made = sampleProject(name, 'Unit', { elects: false, ...options });
  const others = (options.controllers ?? []).map(({ type }) => type.crd ?? []);
  crds.push(...made.crds, ...others.flat());
  return made;
}
