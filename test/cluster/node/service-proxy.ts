import { isPodAddress } from './pod-addresses.ts';
import { dialDirectly, refused } from './tunnel.ts';

const services = { apiVersion: 'v1', kind: 'Service' };
const slices = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };

/** Dials for the API server, and stands in for kube-proxy: a ClusterIP leads to a ready endpoint. */
export async function dialInCluster(api, network, host, port) {
  if (isPodAddress(host)) return network.dial(host, port);
  const endpoint = host.startsWith('127.96.') && (await readyEndpoint(api, host, port));
  if (endpoint)
    return network.dial(endpoint.host, endpoint.port).catch(() => Promise.reject(refused(host, port)));
  // The kubelet and the stand-in webhooks listen on loopback, and never on a port that needs root.
  if (/^127(\.\d+){3}$/.test(host) && port >= 1024) return dialDirectly(host, port);
  throw refused(host, port);
}

async function readyEndpoint(api, clusterIP, port) {
  const service = (await api.list(services)).find(({ spec }) => spec.clusterIP === clusterIP);
  const exposed = service?.spec.ports?.find((each) => each.port === port);
  if (!exposed) return undefined;

  const { namespace, name } = service.metadata;
  for (const slice of await api.list(slices, {
    namespace,
    labelSelector: `kubernetes.io/service-name=${name}`,
  })) {
    const target = slice.ports?.find((each) => (each.name ?? '') === (exposed.name ?? ''));
    const host = slice.endpoints?.find(({ conditions }) => conditions.ready !== false)?.addresses[0];
    if (target && host && isPodAddress(host)) return { host, port: target.port };
  }
  return undefined;
}
