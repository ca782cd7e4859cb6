import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { configMap, createNamespace, manifest, withMetadata } from '../manifests/core.ts';
import { admissionRule } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'records';
const collector = 'system:serviceaccount:kube-system:generic-garbage-collector';

function guarded(name, expression, message) {
  const labels = { 'records.example.org/policy': name };
  const dependent = configMap(namespace, `${name}-entries`, { metadata: { labels } });
  const admission = (kind, spec) =>
    manifest('admissionregistration.k8s.io/v1', kind, undefined, name, { spec });
  const policy = admission('ValidatingAdmissionPolicy', {
    matchConstraints: {
      resourceRules: [admissionRule(dependent, ['DELETE'])],
      objectSelector: { matchLabels: labels },
    },
    validations: [{ expression, message }],
  });
  const binding = admission('ValidatingAdmissionPolicyBinding', {
    policyName: name,
    validationActions: ['Deny'],
  });
  return { name, owner: configMap(namespace, `${name}-index`), dependent, policy, binding };
}

const cases = [
  guarded('legal-hold', 'false', 'records under legal hold cannot be deleted'),
  // An admin's own dry run passes this policy. Only a dry run as the garbage collector shows the denial.
  guarded(
    'admins-only',
    "'system:masters' in request.userInfo.groups",
    'only administrators may delete records',
  ),
];
const bystander = configMap(namespace, 'drafts');

/** A policy denies the garbage collector's delete. The dependent stays live, and no event or condition says why. */
export const policyDeniesCollector = defineScenario({
  name: 'policy-denies-collector',
  minVersion: 30,
  async install(cluster) {
    await createNamespace(cluster, namespace);
    await cluster.apply(bystander);
    for (const { owner, dependent, policy, binding } of cases) {
      const ownerReferences = [ownerReference(await cluster.apply(owner))];
      await cluster.apply(policy, binding, withMetadata(dependent, { ownerReferences }));
      const dryRun = ['delete', 'configmap', dependent.metadata.name, '-n', namespace, '--dry-run=server'];
      await until('the policy to take effect', async () =>
        (await cluster.kubectl(...dryRun, `--as=${collector}`)).stderr.includes('denied request'),
      );
    }
    await collectorCaughtUp(cluster);
  },
  async trigger(cluster) {
    for (const { owner } of cases) await cluster.delete(owner, { propagationPolicy: 'Foreground' });
  },
  expected: cases.map(({ name, owner }) => ({
    code: 'admission-denied',
    objects: [owner],
    mentions: [name],
  })),
  twins: [bystander],
  targets: cases.map(({ owner }) => owner),
});
