import { writeKubeconfig } from '../cluster/control-plane/kubeconfig.ts';
import { configMap, createNamespace } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { runOnHost } from '../cluster/node/host-process.ts';
import { createManaged, defineOperator } from '../cluster/operator/operator.ts';

const settingsRule = { apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'delete'] };

/** One copy of a real operator: Buckets in `<name>.example.com`, kept in `<name>`, run from `<name>-system`. */
export function defineProject(framework, name) {
  const type = customType(`${name}.example.com`, 'Bucket');
  const leaseName = framework.leaseName?.(type);
  const output = [];

  function launch(cluster, hostname, identity, print) {
    const server = { directory: cluster.directory, url: cluster.url, ca: cluster.authority.cert };
    // None of this is in the pod's spec, where the API group would give the answer away.
    const env = {
      API_GROUP: type.group,
      POD_NAMESPACE: operator.namespace,
      KUBECONFIG: writeKubeconfig(server, identity),
      HOME: cluster.directory,
      TMPDIR: cluster.directory,
    };
    const log = (line) => {
      output.push(line);
      print?.(line);
    };
    return runOnHost(hostname, [...framework.executable(), ...operator.container.args], { env, log });
  }

  const operator = defineOperator({
    namespace: `${name}-system`,
    name: framework.workload,
    command: framework.command,
    args: framework.args,
    rules: [...framework.rules(type), settingsRule],
    elects: leaseName !== undefined,
    leaseName,
    behaviour: (cluster) => ({
      launch: ({ pod, token, log }) => launch(cluster, pod.metadata.name, { token }, log),
    }),
  });

  return {
    name,
    type,
    operator,
    finalizer: framework.finalizer(type),
    /** The output of all the operator's processes, including those that have exited. */
    output,
    bucket: (bucketName, spec = {}) => type.named(bucketName, name, { spec }),
    /** The ConfigMap that the operator creates for a Bucket, and deletes in its cleanup. */
    settingsOf: ({ metadata }) => configMap(name, metadata.name),

    /** Runs the operator as its developer would, with an administrator's certificate and no workload. */
    async runOutside(cluster) {
      await createNamespace(cluster, operator.namespace);
      const admin = await cluster.authority.user('kubernetes-admin', ['system:masters']);
      const running = launch(cluster, 'laptop', admin);
      cluster.onStop(() => running.kill('SIGKILL'));
    },
    async provision(cluster, bucket) {
      await createNamespace(cluster, name);
      await createManaged(cluster, [bucket]);
      await cluster.waitFor(this.settingsOf(bucket));
    },
  };
}
