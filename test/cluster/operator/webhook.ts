import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { groupOf, objectPath, pluralOf } from '../api/ref.ts';
import { base64 } from '../control-plane/kubeconfig.ts';
import { freePort } from '../control-plane/ports.ts';
import { createNamespace, deployment, manifest, service } from '../manifests/core.ts';
import { until } from '../wait.ts';

/**
 * A webhook Service that answers on its ClusterIP while `run` is running in some pod.
 * `answer(request)` gives the response of an admission or conversion review.
 */
export function webhookServer(namespace, name, selector, answer) {
  let listener = null;
  return {
    service: service(namespace, name),
    /** Creates the Service, and gives the `clientConfig` that leads to it. */
    async expose(cluster) {
      await createNamespace(cluster, namespace);
      // Not 443: that needs root, and clusters that run side by side may allocate the same ClusterIP.
      const port = await freePort();
      const ports = [{ name: 'https', port, targetPort: 9443 }];
      const { spec } = await cluster.apply(service(namespace, name, { selector, ports }));
      listener = {
        port,
        host: spec.clusterIP,
        ...(await cluster.authority.server(`${name}.${namespace}.svc`)),
      };
      return {
        caBundle: base64(cluster.authority.cert),
        service: { namespace, name, port, path: '/review' },
      };
    },
    run({ signal }) {
      const { port, host, cert, key } = listener;
      const server = createServer({ cert, key }, async (incoming, outgoing) => {
        const review = await json(incoming).catch(() => undefined);
        if (!review) return;
        const { apiVersion, kind, request } = review;
        outgoing.setHeader('content-type', 'application/json');
        outgoing.end(
          JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...answer(request) } }),
        );
      });
      // A new pod can start a moment before the old one releases the port.
      server.on('error', () => setTimeout(() => signal.aborted || server.listen(port, host), 500).unref());
      server.listen(port, host);
      // closeAllConnections() would miss one that is still in its TLS handshake, which then serves on.
      const sockets = new Set();
      server.on('connection', (socket) => sockets.add(socket));
      signal.addEventListener('abort', () => {
        server.close();
        for (const socket of sockets) socket.destroy();
      });
    },
  };
}

/** A webhook server with a Deployment of its own. `install` gives the `clientConfig`. */
export function webhookBackend(namespace, name, answer = allow) {
  const server = webhookServer(namespace, name, { app: name }, answer);
  const image = `registry.example/${namespace}/${name}:v2.0.1`;
  const workload = deployment(namespace, name, { container: { name: 'webhook', image } });
  return {
    service: server.service,
    deployment: workload,
    async install(cluster) {
      const clientConfig = await server.expose(cluster);
      cluster.kubelet.images.set(image, { run: server.run });
      await cluster.apply(workload);
      await cluster.waitFor(workload, ({ status }) => status.readyReplicas > 0);
      return clientConfig;
    },
    async uninstall(cluster) {
      await cluster.delete(server.service);
      await cluster.delete(workload, { propagationPolicy: 'Foreground' });
      await cluster.waitGone(workload);
    },
  };
}

export const allow = () => ({ allowed: true });
export const deny = (message) => ({ allowed: false, status: { code: 403, message } });
export const mutate = (patch) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: base64(JSON.stringify(patch)),
});

export const admissionRule = (type, operations) => ({
  apiGroups: [groupOf(type)],
  apiVersions: ['*'],
  resources: [pluralOf(type)],
  operations,
});

/** A `Validating` or `Mutating` configuration with one webhook on creates and updates of a type. */
export function webhookConfiguration(flavour, name, { type, labels, ...webhook }) {
  return manifest('admissionregistration.k8s.io/v1', `${flavour}WebhookConfiguration`, undefined, name, {
    webhooks: [
      {
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Fail',
        rules: [admissionRule(type, ['CREATE', 'UPDATE'])],
        ...(labels && { objectSelector: { matchLabels: labels } }),
        ...webhook,
      },
    ],
  });
}

/** Admission changes take effect a moment after they are written. Waits until a dry run shows `text`. */
export function admissionShows(
  cluster,
  object,
  text,
  patch = { metadata: { annotations: { probe: 'true' } } },
) {
  return until(`a dry run to show ${text}`, async () => {
    const outcome = await cluster
      .request('PATCH', `${objectPath(object)}?dryRun=All`, patch, 'application/merge-patch+json')
      .then(JSON.stringify, (error) => error.message);
    return outcome.includes(text);
  });
}
