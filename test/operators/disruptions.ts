import { pluralOf } from '../cluster/api/ref.ts';
import { until } from '../cluster/wait.ts';

// Ways to disrupt a healthy operator before its Bucket is deleted.

export const signal =
  (name) =>
  async (cluster, { operator }) => {
    await cluster.kubelet.kill(operator.image, name);
    await operator.hasPod(cluster, 'CrashLoopBackOff');
  };

export async function scaleToZero(cluster, { operator }) {
  await cluster.patch(operator.deployment, { spec: { replicas: 0 } });
  await operator.stopped(cluster);
}

export async function addStandby(cluster, { operator, output }) {
  await cluster.patch(operator.deployment, { spec: { replicas: 2 } });
  const candidates = () => output.filter((line) => /attempting to acquire leader lease/i.test(line));
  await until('a second candidate for the Lease', () => candidates().length === 2);
}

/** Leaves the namespace, the CRD and the Lease, as `helm uninstall` does. */
export const uninstall = (cluster, { operator }) => operator.uninstall(cluster);

/** Takes verbs on a kind out of the operator's role, and waits until the server enforces that. */
export const revoke =
  (kind, verbs) =>
  async (cluster, { operator, name }) => {
    const resource = pluralOf({ kind });
    const applies = ({ resources }) => resources.includes(resource);
    const rules = operator.role.rules.map((rule) =>
      applies(rule) ? { ...rule, verbs: rule.verbs.filter((verb) => !verbs.includes(verb)) } : rule,
    );
    await cluster.patch(operator.role, { rules });

    const spec = {
      user: `system:serviceaccount:${operator.namespace}:${operator.serviceAccount.metadata.name}`,
      resourceAttributes: {
        namespace: name,
        group: rules.find(applies).apiGroups[0],
        resource,
        verb: verbs[0],
      },
    };
    await until(`${spec.user} to lose a permission`, async () => {
      const review = await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
        spec,
      });
      return !review.status.allowed;
    });
  };
